"""The interface of a detector."""

from typing import NamedTuple

import torch
from torch import Tensor

from graphood.data.scenario import Development
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.part import Part


class Assessment(NamedTuple):
    """A detector's N scores, and their reasons."""

    score: Tensor
    reasons: tuple[str, ...]
    shares: Tensor  # N x reasons: each one's share of a node's score
    shifted: bool | None = None  # whether the graph as a whole has shifted, where the detector can tell
    level: Tensor | float = 0.0  # what that has added to every score


class Detector(Part):
    """Keep what `fit` learns in buffers or parameters, so that `model.ckpt` holds it."""

    reason = "unlike the training data"  # shown beside a flagged node

    def fit(self, backbone: Backbone, development: Development) -> None:
        """Called once the backbone is trained, in evaluation mode and without gradients."""

    def score(self, forward: Forward) -> Tensor:
        """One number a node. Higher means more out-of-distribution."""
        raise NotImplementedError

    def assess(self, forward: Forward) -> Assessment:
        """The scores and their reasons. Only a detector with several reasons needs its own."""
        score = self.score(forward)
        return Assessment(score, (self.reason,), torch.ones_like(score)[:, None])
