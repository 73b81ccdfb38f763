"""What GOAT's section 4.5 tries in place of LROG. It gives no formulas, so these follow the methods that it cites.

Each gives an offset E to the features for each view, starts at zero, and need only be multiplied by a weight.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphood.graph.edges import Edges
from graphood.graph.features import Features
from graphood.nn.layers import fan_in
from graphood.nn.lrog import LowRank


@dataclass
class Scaled:
    """Stands for an offset whose product with W is X (scale * W)."""

    x: Features
    scale: Tensor

    def __matmul__(self, weight: Tensor) -> Tensor:
        return self.x @ (self.scale * weight)


Offset = LowRank | Scaled | Tensor


class Prompt(nn.Module):
    """Gives an N x d offset for each view, from one learned array."""

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.learned = nn.Parameter(torch.zeros(shape))

    def forward(self, x: Features, views: list[Edges]) -> list[Offset]:
        return [self.offset(x, view) for view in views]

    def offset(self, x: Features, edges: Edges) -> Offset:
        raise NotImplementedError


class NodeWise(Prompt):
    """A free N x d matrix."""

    def offset(self, x: Features, edges: Edges) -> Offset:
        return self.learned


class Universal(Prompt):
    """One vector for all nodes (Fang et al., 2024)."""

    def offset(self, x: Features, edges: Edges) -> Offset:
        return LowRank(self.learned.new_ones(x.shape[0], 1), self.learned)


class Dictionary(Prompt):
    """A mixture of a few vectors, chosen by the node's features (Fang et al., 2024)."""

    def __init__(self, entries: int, features: int) -> None:
        super().__init__(entries, features)
        self.chooser = nn.Parameter(fan_in(features, entries))

    def offset(self, x: Features, edges: Edges) -> Offset:
        return LowRank((x @ self.chooser).softmax(dim=1), self.learned)


class Subgraph(Dictionary):
    """The mixture is chosen by a GCN layer (Lee et al., 2024)."""

    def offset(self, x: Features, edges: Edges) -> Offset:
        scores = edges.symmetric() @ (x @ self.chooser + self.learned.sum(dim=0) @ self.chooser)
        return LowRank(scores.softmax(dim=1), self.learned)


class Scaling(Prompt):
    """A factor for each of the first layer's weights, or, with one row, for each column of its output."""

    def offset(self, x: Features, edges: Edges) -> Offset:
        return Scaled(x, self.learned)
