"""What a graph's own features and edges say about which nodes belong together."""

from weakref import WeakKeyDictionary

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.graph.features import WIDE, Features, column_sums, unit_rows
from graphood.graph.sparse import SparseMatrix
from graphood.nn.subspace import sampled_hop

RANK, STEPS = 96, 8
LARGE_RANK, LARGE_STEPS = 24, 3  # on a large graph
PENALTY = 1e-4  # of the ridge regression, for each node

_kept: WeakKeyDictionary[Graph, Structure] = WeakKeyDictionary()


class Structure:
    """Z = [unit(z) / 2, unit(PPR z), 1], with z the centred features in their smoothest directions."""

    def __init__(self, graph: Graph) -> None:
        self.edges: Edges = graph.edges
        self.steps = LARGE_STEPS if graph.is_large else STEPS
        z = _smoothest(graph)
        self.z = torch.cat([F.normalize(z).div_(2), F.normalize(self.spread(z, 0.85)), z.new_ones(len(z), 1)], dim=1)
        gram = self.z.T @ self.z
        gram.diagonal().add_(PENALTY * len(z) + 0.1)
        self.inverse = gram.inverse()
        self.leverage = (self.z @ self.inverse).mul_(self.z).sum(dim=1, keepdim=True).clamp(max=0.99)

    @staticmethod
    def of(graph: Graph) -> Structure:
        """Built once for a graph."""
        if graph not in _kept:
            _kept[graph] = Structure(graph)
        return _kept[graph]

    def spread(self, values: Tensor, alpha: float) -> Tensor:
        """Personalised PageRank: some steps of Q <- (1 - alpha) Q0 + alpha S Q."""
        spread = values
        for _ in range(self.steps):
            spread = (self.edges.symmetric() @ spread).lerp_(values, 1 - alpha)
        return spread

    def regress(self, values: Tensor) -> Tensor:
        """Each node's values as a ridge regression on Z gives them, with that node left out."""
        fitted = self.z @ (self.inverse @ (self.z.T @ values))
        return (fitted - self.leverage * values) / (1 - self.leverage)


def _smoothest(graph: Graph) -> Tensor:
    """The leading singular directions of S S X, by the power method. Of a large graph, of some rows of S X."""
    x, rng = _weighted(graph.x), torch.Generator().manual_seed(0)
    mean, hops = column_sums(x, torch.positive) / graph.num_nodes, [sampled_hop(graph)] * (1 if graph.is_large else 2)
    rank = min(LARGE_RANK if graph.is_large else RANK, graph.num_features, max(2, graph.num_nodes // 4))
    directions = torch.randn(graph.num_features, rank, generator=rng, device="cpu").to(graph.device)
    for _ in range(2):
        back = (x @ directions).sub_(mean @ directions)
        for hop in (*hops, *(hop.T for hop in hops)):
            back = hop @ back
        directions = torch.linalg.qr(x.T @ back - mean[:, None] * back.sum(dim=0)).Q
    return (x @ directions).sub_(mean @ directions)


def _weighted(x: Features) -> Features:
    """Of many sparse columns the rare ones count for more, and a long text for no more than a short one."""
    if not isinstance(x, SparseMatrix) or x.shape[1] <= WIDE:
        return x
    mean, square = (column_sums(x, function) / x.shape[0] for function in (torch.positive, torch.square))
    variance = (square - mean**2).clamp(min=0)
    return unit_rows(x.scale_columns((variance + 1e-4 * variance.mean() + 1e-30) ** -0.25))
