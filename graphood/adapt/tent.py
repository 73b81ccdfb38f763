"""Tent (Wang et al., 2021): confident predictions, by BatchNorm's scale and shift alone."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Literal

import torch

from graphood.adapt.adapter import Adapted, Fit
from graphood.adapt.batchnorm import Renormalise, norms, use_own_statistics
from graphood.adapt.summary import Summary
from graphood.fit.stepwise import Stepwise, in_full_precision, means
from graphood.graph import Graph
from graphood.nn.backbones import Backbone
from graphood.nn.classes import entropy
from graphood.options import Count, Positive


@dataclass
class Tent(Renormalise):
    """Lowers the mean entropy of the predictions, -sum_c p_c log p_c."""

    lr: Positive
    steps: Count
    statistics: Literal["target", "source"]

    def footprint(self, backbone: Backbone, graph: Graph) -> int:
        return backbone.footprint(graph)

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        module = TentModule(self, backbone)
        if self.statistics == "target":
            use_own_statistics(module.backbone, graph)
        fit(module, graph)
        with torch.no_grad():
            return Adapted(module.backbone.to(graph.device)(graph), f"{self.steps} steps")


class TentModule(Stepwise):
    """Takes all its steps on BatchNorm's scale and shift in one round."""

    def __init__(self, settings: Tent, backbone: Backbone) -> None:
        super().__init__(rounds=1)
        self.settings, self.backbone = settings, deepcopy(backbone).eval().requires_grad_(False)

    def configure_optimizers(self) -> torch.optim.Adam:
        weights = [weight for norm in norms(self.backbone) for weight in norm.requires_grad_().parameters()]
        return torch.optim.Adam(weights, self.settings.lr, fused=True)

    @in_full_precision
    def training_step(self, graph: Graph) -> None:
        projected, steps = self.backbone.project(graph.x), []
        for _ in range(self.settings.steps):
            loss = entropy(self.backbone.predict_projected(projected, graph)).mean()
            steps.append({"adapt/entropy": self.descend(self.optimizers(), loss)})
        self.end_round(means(steps))
