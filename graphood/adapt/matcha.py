"""Matcha (Bao et al., 2025): GPR's hop weights, moved until the predicted classes form tight clusters."""

from copy import deepcopy
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor

from graphood.adapt.adapter import Adapted, Adapter, Fit
from graphood.adapt.summary import Summary
from graphood.errors import GraphoodError
from graphood.fit.stepwise import Stepwise, in_full_precision, means
from graphood.graph import Graph
from graphood.nn.backbones import GPR, Backbone
from graphood.nn.functional import frozen
from graphood.options import Count, Positive


@dataclass
class Matcha(Adapter):
    """Lowers the latents' variance within predicted classes, as a share of their whole variance."""

    lr: Positive
    steps: Count

    def check(self, backbone: Backbone) -> None:
        if not isinstance(backbone, GPR):
            raise GraphoodError("adapter=matcha changes hop weights, so it needs backbone=gpr")

    def footprint(self, backbone: Backbone, graph: Graph) -> int:
        return 8 * len(cast(GPR, backbone).hop_weights) * graph.num_nodes * backbone.width

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        module = MatchaModule(self, cast(GPR, backbone))
        fit(module, graph)
        with frozen(module.to(graph.device)):
            return Adapted(module.backbone(graph), f"{self.steps} steps")


class MatchaModule(Stepwise):
    """Takes all its steps on the hop weights in one round."""

    def __init__(self, settings: Matcha, backbone: GPR) -> None:
        super().__init__(rounds=1)
        self.settings, self.backbone = settings, deepcopy(backbone).eval().requires_grad_(False)

    def configure_optimizers(self) -> torch.optim.SGD:
        return torch.optim.SGD([self.backbone.hop_weights.requires_grad_()], self.settings.lr)

    @in_full_precision
    def training_step(self, graph: Graph) -> None:
        backbone, steps = self.backbone, []
        powers = [backbone.first(graph.x, graph.edges)]
        for _ in backbone.hop_weights[1:]:
            powers.append(graph.edges.symmetric() @ powers[-1])
        hops = torch.stack(powers)
        for _ in range(self.settings.steps):
            hidden = torch.tensordot(backbone.hop_weights, hops, dims=1)
            with torch.no_grad():
                beliefs = backbone.head(hidden, graph).softmax(dim=1)
            steps.append({"adapt/scatter": self.descend(self.optimizers(), scatter(hidden, beliefs))})
        self.end_round(means(steps))


def scatter(hidden: Tensor, beliefs: Tensor) -> Tensor:
    """The share of the latents' variance that lies within the soft classes."""
    centred = hidden - hidden.mean(dim=0)
    between = ((beliefs.T @ centred).square().sum(dim=1) / beliefs.sum(dim=0).clamp(min=1e-9)).sum()
    return 1 - between / centred.square().sum().clamp(min=1e-12)
