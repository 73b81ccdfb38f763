"""Our backbones as they are usually written: PyG's layers, dense features and an edge list."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import APPNP, GATConv, GCNConv, MixHopConv, SAGEConv, TransformerConv

from graphood.data.dataset import Nodes
from graphood.nn.pyg import require_pyg_layers

WIDTH, HEADS = 64, 8


class Stock(nn.Module):
    def __init__(self, name: str, features: int, classes: int) -> None:
        super().__init__()
        require_pyg_layers("this benchmark")
        layers: dict[str, Callable[[], tuple[nn.Module, int, nn.Module]]] = {
            "gcn": lambda: (GCNConv(features, WIDTH), WIDTH, GCNConv(WIDTH, classes)),
            "sage": lambda: (SAGEConv(features, WIDTH), WIDTH, SAGEConv(WIDTH, classes)),
            "gat": lambda: (GATConv(features, WIDTH // HEADS, HEADS), WIDTH, GATConv(WIDTH, classes)),
            "transformer": lambda: (
                TransformerConv(features, WIDTH // HEADS, HEADS),
                WIDTH,
                TransformerConv(WIDTH, classes),
            ),
            "mixhop": lambda: (MixHopConv(features, WIDTH), 3 * WIDTH, MixHopConv(3 * WIDTH, classes)),
            "gpr": lambda: (
                nn.Sequential(nn.Linear(features, WIDTH), nn.ReLU(), nn.Linear(WIDTH, classes)),
                1,
                APPNP(10, 0.1),
            ),
        }
        self.first, width, self.last = layers[name]()
        self.norm, self.classes = nn.BatchNorm1d(width), classes

    def forward(self, x: Tensor, index: Tensor) -> Tensor:
        if isinstance(self.last, APPNP):  # GPR with fixed hop weights, which is less work
            return self.last(self.first(x), index)
        logits = self.last(self.norm(self.first(x, index)).relu(), index)
        return logits.unflatten(1, (-1, self.classes)).sum(dim=1) if isinstance(self.last, MixHopConv) else logits


def training_step(network: nn.Module, logits: Callable[[], Tensor], train: Nodes) -> Callable[[], None]:
    optimizer = torch.optim.Adam(network.parameters(), fused=True)

    def step() -> None:
        optimizer.zero_grad()
        F.cross_entropy(logits()[train.index], train.y).backward()
        optimizer.step()

    step()
    return step


def stock_step(name: str, train: Nodes, classes: int) -> Callable[[], None]:
    network, data = Stock(name, train.graph.num_features, classes), train.graph.to_pyg()
    return training_step(network, lambda: network(data.x, data.edge_index), train)
