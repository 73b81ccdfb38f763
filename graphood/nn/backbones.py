"""The node classifiers. Each is `embed` then `head`, over layers that can be run singly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast

from torch import Tensor, nn

from graphood.graph import Edges, Features, Graph
from graphood.nn.layers import GATLayer, GCNLayer, Layer, MixHopLayer
from graphood.nn.part import Part
from graphood.options import Count, DropRate, Several


class Block(nn.Module):
    """A hidden layer: message passing, normalisation, activation, dropout."""

    def __init__(self, layer: Layer, activation: nn.Module, batch_norm: bool, dropout: float) -> None:
        super().__init__()
        self.layer = layer
        self.norm = nn.BatchNorm1d(layer.width) if batch_norm else nn.Identity()
        self.activation = activation
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Features, edges: Edges) -> Tensor:
        return self.finish(self.layer.propagate(x @ self.layer.weight, edges))

    def finish(self, messages: Tensor) -> Tensor:
        """Everything after `layer.propagate`."""
        return self.dropout(self.activation(self.norm(messages + self.layer.bias)))


class Backbone(Part):
    """`layers - 1` blocks of `hidden_layer(inputs)`, then `last_layer(inputs)` to the logits."""

    def __init__(
        self,
        num_features: int,
        hidden_layer: Callable[[int], Layer],
        last_layer: Callable[[int], Layer],
        activation: nn.Module,
        layers: int,
        batch_norm: bool,
        dropout: float,
    ) -> None:
        super().__init__()
        self.num_features = self.width = num_features
        self.blocks = nn.ModuleList()
        for _ in range(layers - 1):
            layer = hidden_layer(self.width)
            self.blocks.append(Block(layer, activation, batch_norm, dropout))
            self.width = layer.width
        self.last = last_layer(self.width)

    def forward(self, graph: Graph) -> Tensor:
        return self.head(self.embed(graph), graph)

    def embed(self, graph: Graph) -> Tensor:
        """The latents, N x width: what the last layer reads."""
        return self.resume(self.first(graph.x, graph.edges), graph.edges)

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        """The logits, N x classes."""
        return self.last(hidden, graph.edges)

    @property
    def first(self) -> Block:
        return cast(Block, self.blocks[0])

    def resume(self, hidden: Tensor, edges: Edges) -> Tensor:
        """From the first block's output to the latents."""
        for block in list(self.blocks)[1:]:
            hidden = block(hidden, edges)
        return hidden


@dataclass(frozen=True, eq=False)
class Forward:
    """One pass of a backbone over a graph, shared by all who read it."""

    backbone: Backbone
    graph: Graph

    @cached_property
    def hidden(self) -> Tensor:
        return self.backbone.embed(self.graph)

    @cached_property
    def logits(self) -> Tensor:
        return self.backbone.head(self.hidden, self.graph)


class GCN(Backbone, kind="gcn"):
    def __init__(
        self,
        num_features: int,
        num_classes: int,
        hidden: Count = 64,
        layers: Several = 2,
        batch_norm: bool = True,
        dropout: DropRate = 0.0,
    ) -> None:
        inner, last = partial(GCNLayer, width=hidden), partial(GCNLayer, width=num_classes)
        super().__init__(num_features, inner, last, nn.ReLU(), layers, batch_norm, dropout)


class GAT(Backbone, kind="gat"):
    """`hidden` is the width of all heads together. The last layer has one head."""

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        hidden: Count = 64,
        heads: Count = 8,
        layers: Several = 2,
        batch_norm: bool = True,
        dropout: DropRate = 0.0,
    ) -> None:
        inner = partial(GATLayer, width=hidden, heads=heads)
        last = partial(GATLayer, width=num_classes, heads=1)
        super().__init__(num_features, inner, last, nn.ELU(), layers, batch_norm, dropout)


class MixHop(Backbone, kind="mixhop"):
    """`hidden` is the width of each power of the operator."""

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        hidden: Count = 64,
        hops: Count = 2,
        layers: Several = 2,
        batch_norm: bool = True,
        dropout: DropRate = 0.0,
    ) -> None:
        inner = partial(MixHopLayer, width=hidden, hops=hops, concat=True)
        last = partial(MixHopLayer, width=num_classes, hops=hops, concat=False)
        super().__init__(num_features, inner, last, nn.ReLU(), layers, batch_norm, dropout)
