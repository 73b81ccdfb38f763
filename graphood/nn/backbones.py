"""The node classifiers. Each is `embed` and then `head`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, ClassVar, cast

import torch
from torch import Tensor, nn

from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.nn.block import Block
from graphood.nn.layers import GATLayer, GCNLayer, Layer, LinearLayer, MixHopLayer, SAGELayer, TransformerLayer
from graphood.nn.part import Part
from graphood.nn.settled import once
from graphood.options import Count, DropRate, Rate, Several


class Backbone(Part):
    """A node classifier: `embed` gives N x `width` latents, and `head` turns those into N x classes logits.

    Pass `width`, and write both from any layers, such as PyG's. Or name graphood's layers: `layers - 1` blocks of
    `hidden_layer(inputs)`, then `last_layer(inputs)`. Those begin with a linear map, so sparse features stay sparse
    under an adapter's changes.
    """

    reads_edge_weights = takes_samples = True

    def __init__(
        self,
        num_features: int,
        hidden_layer: Callable[[int], Layer] | None = None,
        last_layer: Callable[[int], Layer] | None = None,
        activation: nn.Module | None = None,
        layers: int = 2,
        batch_norm: bool = True,
        dropout: float = 0.0,
        *,
        width: int | None = None,
    ) -> None:
        super().__init__()
        self.num_features, self.width = num_features, width or num_features
        self.is_layered = hidden_layer is not None
        if hidden_layer is None or last_layer is None:
            # Other layers may count a sample's loops as edges, or a weight of 0 as 1. A subclass may know better.
            subclasses = type(self).__mro__[: type(self).__mro__.index(Backbone)]
            declared = {name for kind in subclasses for name in vars(kind)}
            vars(self).update(dict.fromkeys({"reads_edge_weights", "takes_samples"} - declared, False))
            return
        self.blocks = nn.ModuleList()
        for _ in range(layers - 1):
            layer = hidden_layer(self.width)
            self.blocks.append(Block(layer, activation or nn.ReLU(), batch_norm, dropout))
            self.width = layer.width
        self.last = last_layer(self.width)

    def forward(self, graph: Graph) -> Tensor:
        return Forward(self, graph).logits

    def predict(self, forward: Forward) -> Tensor:
        return self.head(forward.hidden, forward.graph)

    def embed(self, graph: Graph) -> Tensor:
        """The latents, N x width: what the last layer reads."""
        return self.resume(self.first(graph.x, graph.edges), graph.edges)

    def project(self, x: Any) -> Tensor:
        """The first linear map, or the identity if it is not known. A change to the features can be mapped alone."""
        return x @ self.first.layer.weight if self.is_layered else x.to_dense()

    def project_back(self, gradient: Tensor) -> Tensor:
        """From a gradient with respect to `project(x)` to one with respect to x."""
        return gradient @ self.first.layer.weight.T if self.is_layered else gradient

    def begin(self, projected: Tensor, graph: Graph) -> Tensor:
        """The earliest hidden layer that can be read, with `projected` in place of the graph's own features."""
        if self.is_layered:
            return self.first.from_projection(projected, graph.edges)
        edges = graph.edges if self.reads_edge_weights else graph.edges.present()
        return self.embed(replace(graph, x=projected, edges=edges))

    def embed_projected(self, projected: Tensor, graph: Graph) -> Tensor:
        return self.resume(self.begin(projected, graph), graph.edges)

    def predict_projected(self, projected: Tensor, graph: Graph) -> Tensor:
        return self.head(self.embed_projected(projected, graph), graph)

    def embed_affine(self, graph: Graph, scale: Tensor, offset: Tensor) -> Tensor:
        """`embed` of the features `x * scale + offset`, which graphood's layers never form."""
        if not self.is_layered:
            return self.embed_projected(self.project(graph.x) * scale + offset, graph)
        weight = self.first.layer.weight
        return self.embed_projected((graph.x @ (scale[:, None] * weight)).add_(offset @ weight), graph)

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        """The logits, N x classes."""
        return self.last(hidden, graph.edges)

    def footprint(self, graph: Graph) -> int:
        """About how many bytes a training step on the whole graph holds."""
        if not self.is_layered:  # PyG's layers hold a few messages an edge
            return 4 * (graph.num_nodes * (self.num_features + 12 * self.width) + 4 * len(graph.edges) * self.width)
        layers = [module for module in self.modules() if isinstance(module, Layer)]
        of_nodes = sum(2 * layer.weight.shape[1] + 3 * layer.width for layer in layers) * graph.num_nodes
        return 4 * (of_nodes + (8 + sum(layer.numbers_an_edge for layer in layers)) * len(graph.edges))

    @property
    def first(self) -> Block:
        return cast(Block, self.blocks[0])

    def resume(self, hidden: Tensor, edges: Edges) -> Tensor:
        """From what `begin` gives to the latents."""
        for block in list(self.blocks)[1:] if self.is_layered else ():
            hidden = block(hidden, edges)
        return hidden


@dataclass(frozen=True, eq=False)
class Forward:
    """One pass of a backbone over a graph, shared by all who read it."""

    backbone: Backbone
    graph: Graph
    messages: Tensor | None = None  # the first layer's, if they are known

    @cached_property
    def hidden(self) -> Tensor:
        if self.messages is None:
            return self.backbone.embed(self.graph)
        return self.backbone.resume(self.first(), self.graph.edges)

    def first(self) -> Tensor:
        """The first block's output."""
        block, graph = self.backbone.first, self.graph
        return (
            block(graph.x, graph.edges) if self.messages is None else block.finish(self.messages, graph.edges.typical)
        )

    @cached_property
    def logits(self) -> Tensor:
        logits = once(self.backbone, self.graph, partial(self.backbone.predict, self))
        if self.graph.is_large and not torch.is_grad_enabled():
            vars(self).pop("hidden", None)  # most readers want only the logits, and the latents are far larger
        return logits


class Convolutional(Backbone):
    """`layers - 1` blocks of width `hidden` with BatchNorm and ReLU, and a last layer to the classes."""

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
    """Each layer is D^-1/2 (A + I) D^-1/2 H W + b (Kipf and Welling, 2017)."""

    layer_type = GCNLayer


class SAGE(Convolutional, kind="sage"):
    """Each layer is H W1 + D^-1 A H W2 + b (Hamilton et al., 2017)."""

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
    """Each head weighs neighbours by softmax_j LeakyReLU(a^T [W h_i, W h_j]) (Velickovic et al., 2018)."""

    layer_type, activation_type = GATLayer, nn.ELU


class Transformer(Attentional, kind="transformer"):
    """Each head weighs neighbours by softmax_j (q_i^T k_j / sqrt(d)) (Shi et al., 2021)."""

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

    def predict(self, forward: Forward) -> Tensor:
        """The same logits, by propagating a column a class in place of the latents."""
        return self.resume(self.last(forward.first(), forward.graph.edges), forward.graph.edges)
