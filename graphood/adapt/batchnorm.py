"""BatchNorm with the target graph's statistics."""

from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import nn

from graphood.adapt.adapter import Adapted, Adapter, Fit
from graphood.adapt.summary import Summary
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.nn.backbones import Backbone


@dataclass
class Renormalise(Adapter):
    """Each BatchNorm takes the mean and variance of the target graph's nodes."""

    def check(self, backbone: Backbone) -> None:
        if not norms(backbone):
            raise GraphoodError("this adapter changes BatchNorm, and the backbone has none")

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        backbone = deepcopy(backbone).eval()
        use_own_statistics(backbone, graph)
        with torch.no_grad():
            return Adapted(backbone(graph), "renormalised")


def norms(backbone: Backbone) -> list[nn.BatchNorm1d]:
    return [module for module in backbone.modules() if isinstance(module, nn.BatchNorm1d)]


def use_own_statistics(backbone: Backbone, graph: Graph) -> None:
    for norm in norms(backbone):
        norm.train(graph.num_nodes > 1)  # one node has none
