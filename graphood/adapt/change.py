"""What a classifier's predictions looked like in training, and how far those on another graph differ."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

# From so much beyond chance, a graph counts as fully changed: in the class shares, and in the mean confidence.
SHARES, CONFIDENCE = 0.06, 0.04
SLACK = 0.015  # held-out predictions come from fewer labels, and so differ a little
ERRORS_A_MOVE = 0.35  # of the predictions that move to other classes, the share that is taken for hidden errors


@dataclass
class Usual:
    """Of the predictions that did not see their label. `model.ckpt` stores the fields by name."""

    count: int
    temperature: float  # the factor that calibrates the logits
    shares: Tensor  # the mean probability of each class
    confidence: float  # and of the likeliest
    homophily: float  # of the labels along edges, above chance
    agreement: float  # and of the predictions
    refit_cost: float | None = None  # the accuracy that refit surely loses; None if the edges do not allow it

    def chances(self, logits: Tensor) -> Tensor:
        return (self.temperature * logits).softmax(dim=1)


@dataclass(frozen=True)
class Change:
    """Each is what chance does not explain."""

    moved: float  # the share of predictions that went to other classes
    doubt: float  # the fall in confidence

    @classmethod
    def of(cls, chances: Tensor, usual: Usual) -> Self:
        noise, top = (1 / len(chances) + 1 / usual.count) ** 0.5, chances.amax(dim=1)
        spread = chances.std(dim=0, correction=0).cpu().maximum(0.5 * (usual.shares * (1 - usual.shares)).sqrt())
        moved = ((chances.mean(dim=0).cpu() - usual.shares).abs() - torch.pi / 2 * noise * spread).clamp(min=0)
        doubt = usual.confidence - top.mean() - 2 * noise * top.std(correction=0).clamp(min=0.1) - SLACK
        return cls(float(moved.sum()) / 2, max(0.0, float(doubt)))

    @property
    def size(self) -> float:
        """From 0, for a graph like the source, to 1."""
        return min(1.0, max(self.moved / SHARES, self.doubt / CONFIDENCE))

    @property
    def hidden_errors(self) -> float:
        """The share of nodes that are wrong with no loss of confidence, as those of a new class are."""
        return ERRORS_A_MOVE * self.moved
