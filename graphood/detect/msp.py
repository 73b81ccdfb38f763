"""The maximum softmax probability (Hendrycks and Gimpel, 2017)."""

import torch
from torch import Tensor

from graphood.detect.detector import Detector
from graphood.nn.backbones import Forward


class Msp(Detector, kind="msp"):
    """The lower the largest class probability, the higher the score."""

    reason = "no class is likely"

    def score(self, forward: Forward) -> Tensor:
        return doubt(forward.logits)


def doubt(logits: Tensor) -> Tensor:
    """log((1 - p) / p), for the largest probability p. It ranks as -p does, and confident nodes do not tie at 1."""
    largest, which = logits.max(dim=1, keepdim=True)
    return (logits - largest).scatter(1, which, -torch.inf).logsumexp(dim=1)
