"""The directions in which features vary smoothly over a graph."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from graphood.graph import Graph
from graphood.graph.features import entrywise
from graphood.graph.sparse import SparseMatrix

ITERATIONS, SPARE = 4, 16  # of the power method, and the directions that it carries beyond the rank
SAMPLE = 50_000  # rows


def sampled_hop(graph: Graph) -> SparseMatrix:
    """S; or of a large graph, enough of its rows to show the leading directions."""
    if not graph.is_large:
        return graph.edges.symmetric()
    return graph.edges.symmetric().take_rows(torch.arange(0, graph.num_nodes, 1 + graph.num_nodes // SAMPLE))


class Subspace(nn.Module):
    """z = ((x - mean) * weight) V, with V the leading right singular vectors of S S ((X - mean) * weight).

    A column's weight is its variance to the power -1/4, so that rare columns count without drowning the rest.
    A direction's length is the root of its correlation between neighbours, so that mere noise counts little.
    """

    mean: Tensor
    weight: Tensor
    directions: Tensor

    def __init__(self, rank: int) -> None:
        super().__init__()
        self.rank = rank
        for name in ("mean", "weight", "directions"):
            self.register_buffer(name, torch.empty(0))

    def fit(self, graphs: Sequence[Graph], masks: Sequence[Tensor], rng: torch.Generator) -> None:
        """Only the features of the nodes in each graph's mask are read."""
        parts = [(graph, mask[:, None].float()) for graph, mask in zip(graphs, masks, strict=True)]
        count = max(1, sum(int(mask.sum()) for mask in masks))
        self.mean = torch.stack([graph.x.T @ mask for graph, mask in parts]).sum(0).squeeze(1) / count
        squares = torch.stack([entrywise(torch.square, graph.x).T @ mask for graph, mask in parts]).sum(0).squeeze(1)
        variance = (squares / count - self.mean**2).clamp(min=0)
        self.weight = (variance + 0.1 * variance.mean() + 1e-30) ** -0.25

        width, seconds = len(self.mean), {graph: sampled_hop(graph) for graph in graphs}
        self.directions = torch.randn(width, min(width, self.rank + SPARE), generator=rng).to(self.mean.device)
        for _ in range(ITERATIONS):
            self.directions = torch.linalg.qr(self._gram_product(parts, seconds)).Q
        rotation = torch.linalg.eigh(self.directions.T @ self._gram_product(parts, seconds)).eigenvectors
        self.directions = self.directions @ rotation[:, -self.rank :]
        self.directions = self.directions * self._smoothness(parts).clamp(min=1e-3).sqrt()

    def forward(self, graph: Graph) -> Tensor:
        weighted = self.weight[:, None] * self.directions
        return (graph.x @ weighted).sub_(self.mean @ weighted)

    def _gram_product(self, parts: Sequence[tuple[Graph, Tensor]], seconds: dict[Graph, SparseMatrix]) -> Tensor:
        """B^T B V, for B the matrix to factorise, which is never formed."""
        total = torch.zeros_like(self.directions)
        for graph, mask in parts:
            first, second = graph.edges.symmetric(), seconds[graph]
            back = (first.T @ (second.T @ (second @ (first @ self(graph).mul_(mask))))).mul_(mask)
            total += self.weight[:, None] * (graph.x.T @ back - self.mean[:, None] * back.sum(0))
        return total

    def _smoothness(self, parts: Sequence[tuple[Graph, Tensor]]) -> Tensor:
        """Each direction's correlation between neighbours."""
        latents = ((self(graph).mul_(mask), graph.edges.mean()) for graph, mask in parts)
        sums = [torch.stack([(mean @ z).mul_(z).sum(dim=0), z.square().sum(dim=0)]) for z, mean in latents]
        shared, own = torch.stack(sums).sum(dim=0)
        return shared / (own + 1e-30)


class Whitening(nn.Module):
    """Gives rows a mean of 0 and a covariance of I. `floor` is added to each variance first."""

    mean: Tensor
    matrix: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.empty(0))
        self.register_buffer("matrix", torch.empty(0))

    def fit(self, rows: Tensor, floor: float) -> None:
        self.mean = rows.mean(dim=0)
        centred = rows - self.mean
        variances, axes = torch.linalg.eigh(centred.T @ centred / len(rows))
        self.matrix = axes * (variances.clamp(min=0) + floor).rsqrt()

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) @ self.matrix
