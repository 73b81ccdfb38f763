"""The chance that a prediction is wrong, and the classes that may be right."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.nn.convex import minimise

FEWEST = 15  # held-out predictions; fewer calibrate nothing
MOST_KEPT = 10_000


@dataclass
class Risk:
    """Fitted on predictions that did not see their label. `model.ckpt` stores the fields by name."""

    accuracy: float  # of those predictions
    own: Tensor  # slopes and an intercept: from the log odds of the predicted class to those of being right
    refitted: Tensor | None  # the same, from refit's probability
    true_chances: Tensor  # that were given to the true classes, in order

    @staticmethod
    def kept(true_chances: Tensor) -> Tensor:
        ordered = true_chances.cpu().sort().values
        return ordered[:: 1 + len(ordered) // MOST_KEPT].clone()


def fit_odds(signals: Tensor, right: Tensor) -> Tensor:
    """A logistic regression with slopes above 0. With few labels it stays near the signals' mean."""

    def line(logs: Tensor, intercept: Tensor) -> Tensor:
        return torch.cat([logs.exp() / len(logs), intercept])

    def loss(logs: Tensor, intercept: Tensor) -> Tensor:
        misfit = F.binary_cross_entropy_with_logits(
            odds(signals, line(logs, intercept)), right.float(), reduction="sum"
        )
        return (misfit + logs.square().sum() + intercept.square().sum()) / len(right)

    return line(*minimise(loss, [signals.new_zeros(signals.shape[1]), signals.new_zeros(1)], steps=15)).cpu()


def odds(signals: Tensor, line: Tensor) -> Tensor:
    line = line.to(signals.device)
    return signals @ line[:-1] + line[-1]


def levelled(odds_right: Tensor, among: Tensor, mean: float) -> Tensor:
    """The chances of being right, moved together until their mean over the mask `among` is `mean`."""
    some, low, high = odds_right[among], -20.0, 20.0
    for _ in range(24):
        middle = (low + high) / 2
        low, high = (middle, high) if (some + middle).sigmoid().mean() < mean else (low, middle)
    return (odds_right + low).sigmoid()


def candidates(chances: Tensor, true_chances: Tensor, coverage: float) -> Tensor:
    """A mask, nodes x classes: split conformal sets (Sadinle et al., 2019), which also hold the likeliest class."""
    missed = math.floor((1 - coverage) * (len(true_chances) + 1) + 1e-9)
    least = float(true_chances.kthvalue(missed).values) if missed else 0.0
    return chances >= chances.amax(dim=1, keepdim=True).clamp(max=least)
