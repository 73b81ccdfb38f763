"""ODIN (Liang et al., 2018): the softmax at a temperature, after a step that makes the prediction more confident."""

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.detect.detector import Detector
from graphood.detect.msp import doubt
from graphood.nn.backbones import Forward
from graphood.options import Positive, Weight

ROWS = 1024  # of the features' gradient at a time, which is dense even where they are sparse


class Odin(Detector, kind="odin"):
    """MSP of logits / T, after moving each feature by a step in the sign of its gradient."""

    reason = "no class is likely, even after a push towards one"

    def __init__(self, temperature: Positive, step: Weight) -> None:
        super().__init__()
        self.temperature, self.step = temperature, step

    def score(self, forward: Forward) -> Tensor:
        backbone, graph = forward.backbone, forward.graph

        def logits(projected: Tensor) -> Tensor:
            return backbone.predict_projected(projected, graph) / self.temperature

        projected = backbone.project(graph.x).detach()
        with torch.enable_grad():
            before = logits(projected.requires_grad_())
            (gradient,) = torch.autograd.grad(F.cross_entropy(before, before.argmax(dim=1), reduction="sum"), projected)
        push = torch.cat([backbone.project(backbone.project_back(rows).sign()) for rows in gradient.split(ROWS)])
        return doubt(logits(projected.detach() - self.step * push))
