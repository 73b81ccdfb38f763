"""The edits to a graph that GTrans and GraphCTA learn: an offset to each feature, and a chance to delete each link."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.nn.backbones import Backbone

LEAST = 1e-7  # where both start


class Edits(nn.Module):
    """The two directions of a link are deleted together. At most `ratio` of the links may go."""

    link: Tensor  # of each edge

    def __init__(self, graph: Graph, ratio: float) -> None:
        super().__init__()
        low, high = graph.edges.index.aminmax(dim=0)
        links, link = (low * graph.num_nodes + high).unique(return_inverse=True)
        self.register_buffer("link", link)
        self.budget = int(ratio * len(links))
        self.offset = nn.Parameter(torch.full(graph.x.shape, LEAST, device=graph.device))
        self.chances = nn.Parameter(torch.full(links.shape, LEAST, device=graph.device))

    @staticmethod
    def footprint(backbone: Backbone, graph: Graph) -> int:
        """The offset, its gradient and Adam's two moments are dense."""
        return 16 * graph.num_nodes * graph.num_features + 3 * backbone.footprint(graph)

    def edges(self, edges: Edges, chances: Tensor | None = None) -> Edges:
        """With the given chances, or else with the present ones, which then get no gradient."""
        if not self.budget:
            return edges
        chances = self.chances.detach() if chances is None else chances
        return edges.reweighted(edges.weights * (1 - chances.index_select(0, self.link)))

    def step_edges(self, edges: Edges, loss: Callable[[Edges], Tensor], lr: float) -> None:
        """The first step of a fresh Adam, and then the nearest chances whose sum fits the budget."""
        if not self.budget:
            return
        (gradient,) = torch.autograd.grad(loss(self.edges(edges, self.chances)), self.chances)
        self.chances.data = within_budget(self.chances.detach() - lr * gradient / (gradient.abs() + 1e-8), self.budget)

    @torch.no_grad()
    def decide(self, edges: Edges, loss: Callable[[Edges], Tensor], trials: int) -> Edges:
        """Of the likeliest links and of some draws by the chances, the deletions with the least loss."""
        if not self.budget:
            return edges
        chances = self.chances.where(self.chances > LEAST, 0)
        likeliest = torch.zeros_like(chances).index_fill(0, chances.topk(self.budget).indices, 1) * (chances > 0)
        draws = [likeliest, *(chances.bernoulli() for _ in range(trials - 1))]
        return min(
            (self.edges(edges, draw) for draw in draws if draw.sum() <= self.budget), key=lambda e: float(loss(e))
        )


def within_budget(chances: Tensor, budget: int) -> Tensor:
    """clamp(chances - m), with the least m >= 0 whose sum fits, by bisection."""
    low, high = chances.new_zeros(()), chances.max().clamp(min=0)
    for _ in range(24):
        middle = (low + high) / 2
        over = (chances - middle).clamp_(0, 1).sum() > budget
        low, high = middle.where(over, low), high.where(over, middle)
    return (chances - high).clamp(LEAST, 1 - LEAST)


def describe(before: Edges, after: Edges) -> str:
    return f"moved the features, and deleted {int((after.weights < before.weights).sum())} edges"
