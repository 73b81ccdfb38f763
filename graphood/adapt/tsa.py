"""TSA (github.com/Graph-COM/TSA): edges reweighted until each class's neighbours are mixed as in the source."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.adapt.adapter import Adapted, Adapter, Fit
from graphood.adapt.summary import Summary
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.nn.backbones import Backbone
from graphood.nn.classes import entropy
from graphood.nn.convex import picked
from graphood.nn.functional import frozen
from graphood.nn.layers import GCNLayer
from graphood.options import Count, Share, Weight


@dataclass
class Tsa(Adapter):
    """With T3A (Iwasawa and Matsuo, 2021) to move the decision boundary. `conf/adapter/tsa.yaml` has the settings."""

    supports: Count
    align_below: Share
    learn_below: Share
    lr: Weight

    def check(self, backbone: Backbone) -> None:
        if not backbone.reads_edge_weights:
            raise GraphoodError("adapter=tsa reweights edges, and this backbone reads no edge weights")

    def footprint(self, backbone: Backbone, graph: Graph) -> int:
        return backbone.footprint(graph)

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        if summary.links is None:
            raise GraphoodError("adapter=tsa needs a model of this release; train it again")
        with frozen(backbone):
            logits = self._by_prototypes(backbone, graph)
            if len(graph.edges):
                doubt = entropy(logits) / math.log(logits.shape[1])
                weight = aligned(graph, logits.softmax(dim=1), doubt <= self.align_below, summary.links)
                weight = self._rescaled(backbone, graph, weight, logits.argmax(dim=1), doubt < self.learn_below)
                logits = self._by_prototypes(backbone, graph.on(graph.edges.reweighted(weight)))
        return Adapted(logits, "reweighted")

    def _by_prototypes(self, backbone: Backbone, graph: Graph) -> Tensor:
        """A class's prototype is the mean direction of the nodes that are surest of it."""
        hidden = backbone.embed(graph)
        logits = backbone.head(hidden, graph)
        if isinstance(getattr(backbone, "last", None), GCNLayer):
            hidden = graph.edges.symmetric() @ hidden
        of_class = F.one_hot(logits.argmax(dim=1), logits.shape[1]).bool()
        sureness, nodes = torch.where(of_class, -entropy(logits)[:, None], -torch.inf).topk(
            min(self.supports, len(logits)), dim=0
        )
        prototypes = (F.normalize(hidden)[nodes] * sureness.isfinite()[..., None]).sum(dim=0)
        return hidden @ F.normalize(prototypes).T

    def _rescaled(self, backbone: Backbone, graph: Graph, weight: Tensor, labels: Tensor, sure: Tensor) -> Tensor:
        """Neighbours count for more or less, by the receiver's degree. Adam's one step is the gradient's sign."""
        degree = graph.edges.adjacency().row_sums().log1p()
        degree = (degree / degree.max().clamp(min=1e-9))[graph.edges.index[1]]

        def scaled(knobs: Tensor) -> Tensor:
            return weight * (0.5 + knobs[0] + (knobs[1] * degree + knobs[2]).sigmoid()).clamp(min=0)

        with torch.enable_grad():
            knobs = weight.new_zeros(3).requires_grad_()
            logits = backbone(graph.on(graph.edges.reweighted(scaled(knobs))))
            (gradient,) = torch.autograd.grad(-picked(logits.log_softmax(dim=1), labels)[sure].sum(), knobs)
        return scaled(-self.lr * gradient.sign())


def aligned(graph: Graph, chances: Tensor, sure: Tensor, source: Tensor) -> Tensor:
    """Edge weights p_source(j | i) / p_target(j | i), for a receiver of class i. Each node keeps its degree."""
    (senders, receivers), classes, edges = graph.edges.index, chances.argmax(dim=1), graph.edges
    target = chances.T @ (edges.adjacency() @ chances)
    ratio = F.normalize(source.to(target) + 1e-3, p=1) / F.normalize(target + 1e-3, p=1)
    weight = edges.weights * torch.where(
        sure[senders] & sure[receivers], ratio[classes[receivers], classes[senders]], 1
    )
    degree = weight.new_zeros(graph.num_nodes).index_add(0, receivers, weight)
    return weight * (edges.adjacency().row_sums() / degree.clamp(min=1e-12))[receivers]
