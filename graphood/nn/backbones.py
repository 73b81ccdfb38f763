"""The node classifiers. Each is `embed` then `head`, over layers that can be run singly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar, cast

import torch
from torch import Tensor, nn

from graphood.graph import Edges, Features, Graph
from graphood.nn.layers import GATLayer, GCNLayer, Layer, LinearLayer, MixHopLayer, SAGELayer, TransformerLayer
from graphood.nn.part import Part
from graphood.options import Count, DropRate, Rate, Several


class Block(nn.Module):
    """A hidden layer: message passing, normalisation, activation, dropout."""

    def __init__(self, layer: Layer, activation: nn.Module, batch_norm: bool, dropout: float) -> None:
        super().__init__()
        self.layer = layer
        self.norm = nn.BatchNorm1d(layer.width) if batch_norm else nn.Identity()
        self.activation = activation
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Features, edges: Edges) -> Tensor:
        return self.from_projection(x @ self.layer.weight, edges)

    def from_projection(self, z: Tensor, edges: Edges) -> Tensor:
        """From features that the layer's linear map was already applied to."""
        return self.finish(self.layer.propagate(z, edges))

    def finish(self, messages: Tensor) -> Tensor:
        """Everything after `layer.propagate`."""
        return self.dropout(self.activation(self.normalised(messages)))

    def normalised(self, messages: Tensor) -> Tensor:
        """What the activation reads."""
        return self.norm(messages + self.layer.bias)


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

    def embed_affine(self, graph: Graph, scale: Tensor, offset: Tensor) -> Tensor:
        """`embed` of the features `x * scale + offset`, which are never formed, so sparse ones stay sparse."""
        weight = self.first.layer.weight
        projected = graph.x @ (scale[:, None] * weight) + offset @ weight
        return self.resume(self.first.from_projection(projected, graph.edges), graph.edges)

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


class Convolutional(Backbone):
    layer_type: ClassVar[type[GCNLayer | SAGELayer]]

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        hidden: Count = 64,
        layers: Several = 2,
        batch_norm: bool = True,
        dropout: DropRate = 0.0,
    ) -> None:
        inner, last = partial(self.layer_type, width=hidden), partial(self.layer_type, width=num_classes)
        super().__init__(num_features, inner, last, nn.ReLU(), layers, batch_norm, dropout)


class GCN(Convolutional, kind="gcn"):
    layer_type = GCNLayer


class SAGE(Convolutional, kind="sage"):
    layer_type = SAGELayer


class Attentional(Backbone):
    """`hidden` is the width of all heads together. The last layer has one head."""

    layer_type: ClassVar[type[GATLayer | TransformerLayer]]
    activation_type: ClassVar[type[nn.Module]]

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
        inner = partial(self.layer_type, width=hidden, heads=heads)
        last = partial(self.layer_type, width=num_classes, heads=1)
        super().__init__(num_features, inner, last, self.activation_type(), layers, batch_norm, dropout)


class GAT(Attentional, kind="gat"):
    layer_type, activation_type = GATLayer, nn.ELU


class Transformer(Attentional, kind="transformer"):
    layer_type, activation_type = TransformerLayer, nn.ReLU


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


class GPR(Backbone, kind="gpr"):
    """logits = sum_k g_k S^k MLP(X), with g learned (Chien et al., 2021). `embed` leaves out the last linear map."""

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        hidden: Count = 64,
        hops: Count = 10,
        teleport: Rate = 0.1,
        dropout: DropRate = 0.0,
    ) -> None:
        inner, last = partial(LinearLayer, width=hidden), partial(LinearLayer, width=num_classes)
        super().__init__(num_features, inner, last, nn.ReLU(), layers=2, batch_norm=False, dropout=dropout)
        shares = [teleport * (1 - teleport) ** hop for hop in range(hops)]
        self.hop_weights = nn.Parameter(torch.tensor([*shares, (1 - teleport) ** hops]))

    def resume(self, hidden: Tensor, edges: Edges) -> Tensor:
        first, *others = self.hop_weights
        operator, total = edges.symmetric(), first * hidden
        for weight in others:
            hidden = operator @ hidden
            total = total.addcmul(hidden, weight)
        return total

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        reach = self.resume(hidden.new_ones(len(hidden), 1), graph.edges)  # the bias is propagated too
        return hidden @ self.last.weight + reach * self.last.bias
