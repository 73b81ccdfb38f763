"""Backbones made of PyG's stock layers, and what such a backbone needs."""

import platform

import torch.nn.functional as F
from torch import Tensor, nn

from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.nn.backbones import Backbone
from graphood.nn.block import Dropout
from graphood.nn.layers import LinearLayer
from graphood.nn.norm import BatchNorm
from graphood.options import Count, DropRate, Probability, Several, Weight


def links(graph: Graph) -> Tensor:
    """The `edge_index` for a PyG layer, 2 x E. An edge that was dropped by a weight of 0 is gone."""
    return graph.edges.present().index


def require_pyg_layers(needer: str) -> None:
    """Tries to build one, so that the refusal ends with the first PyG that can."""
    from torch_geometric.nn import SimpleConv

    try:
        SimpleConv()
    except TypeError as error:
        cause = f"PyG cannot build them on Python {platform.python_version()}"
        raise GraphoodError(f"{needer} needs PyG's layers, and {cause}; use Python 3.14") from error


class GIN(Backbone, kind="gin"):
    """A linear map, `layers` times h <- MLP(h + the sum over neighbours), and a linear head (Xu et al., 2019)."""

    def __init__(
        self, num_features: int, num_classes: int, hidden: Count = 64, layers: Count = 2, dropout: DropRate = 0.0
    ) -> None:
        require_pyg_layers("backbone=gin")
        from torch_geometric.nn import GINConv

        super().__init__(num_features, width=hidden)
        self.into, self.out, self.dropout = (
            LinearLayer(num_features, hidden),
            nn.Linear(hidden, num_classes),
            Dropout(dropout),
        )
        mlps = (nn.Sequential(nn.ReLU(), nn.Linear(hidden, hidden)) for _ in range(layers))
        self.convs = nn.ModuleList(GINConv(mlp, train_eps=True) for mlp in mlps)

    def embed(self, graph: Graph) -> Tensor:
        hidden, edge_index = self.into(graph.x, graph.edges), links(graph)
        for conv in self.convs:
            hidden = conv(hidden, edge_index)
        return self.dropout(hidden.relu())

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        return self.out(hidden)


class GATv2(Backbone, kind="gatv2"):
    """Attention by a^T LeakyReLU(W h_i + V h_j) (Brody et al., 2022). `hidden` is the width of all heads together."""

    takes_samples = True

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
        require_pyg_layers("backbone=gatv2")
        from torch_geometric.nn import GATv2Conv

        if hidden % heads:
            raise GraphoodError(f"backbone.hidden={hidden} is not a multiple of backbone.heads={heads}")
        super().__init__(num_features, width=hidden)
        self.into = LinearLayer(num_features, hidden)  # PyG's layers take no sparse features
        self.convs = nn.ModuleList(GATv2Conv(hidden, hidden // heads, heads) for _ in range(layers - 1))
        self.norms = nn.ModuleList(BatchNorm(hidden) for _ in range(layers - 1) if batch_norm)
        self.out, self.dropout = GATv2Conv(hidden, num_classes), Dropout(dropout)

    def embed(self, graph: Graph) -> Tensor:
        hidden, edge_index = self.into(graph.x, graph.edges), links(graph)
        for number, conv in enumerate(self.convs):
            hidden = conv(hidden, edge_index)
            hidden = self.dropout(F.elu(self.norms[number](hidden, graph.edges.typical) if self.norms else hidden))
        return hidden

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        return self.out(hidden, links(graph))


class GCN2(Backbone, kind="gcn2"):
    """GCNII (Chen et al., 2020): h <- ((1 - alpha) S h + alpha h0) ((1 - b) I + b W), with b = log(theta / l + 1)."""

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        hidden: Count = 64,
        layers: Count = 4,
        alpha: Probability = 0.1,
        theta: Weight = 0.5,
        batch_norm: bool = True,
        dropout: DropRate = 0.0,
    ) -> None:
        require_pyg_layers("backbone=gcn2")
        from torch_geometric.nn import GCN2Conv

        super().__init__(num_features, width=hidden)
        self.into, self.norm = LinearLayer(num_features, hidden), BatchNorm(hidden) if batch_norm else nn.Identity()
        self.convs = nn.ModuleList(GCN2Conv(hidden, alpha, theta, number + 1) for number in range(layers))
        self.out, self.dropout = nn.Linear(hidden, num_classes), Dropout(dropout)

    def embed(self, graph: Graph) -> Tensor:
        edges = graph.edges.present()
        hidden = first = self.norm(self.into(graph.x, edges)).relu()
        for conv in self.convs:
            hidden = self.dropout(conv(hidden, first, edges.index, edges.weight).relu())
        return hidden

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        return self.out(hidden)
