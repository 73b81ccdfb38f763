"""The energy score (Liu et al., 2020)."""

from torch import Tensor

from graphood.detect.detector import Detector
from graphood.nn.backbones import Forward
from graphood.nn.functional import energy


class Energy(Detector, kind="energy"):
    """score = -log sum_c exp(logit_c)."""

    reason = "high energy: no class fits well"

    def score(self, forward: Forward) -> Tensor:
        return energy(forward.logits)
