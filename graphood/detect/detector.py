"""The interface of a detector."""

from torch import Tensor

from graphood.data.scenario import Development
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.part import Part


class Detector(Part):
    """Keep what `fit` learns in buffers or parameters, so that `model.ckpt` holds it."""

    reason = "unlike the training data"  # shown beside a flagged node

    def fit(self, backbone: Backbone, development: Development) -> None:
        """Called once the backbone is trained, in evaluation mode and without gradients."""

    def score(self, forward: Forward) -> Tensor:
        """One number a node. Higher means more out-of-distribution."""
        raise NotImplementedError
