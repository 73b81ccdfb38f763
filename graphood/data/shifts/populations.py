"""Biased samples of a graph's nodes. Each function yields a mask for each of a few draws."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.random import Generator
from scipy.sparse.csgraph import breadth_first_order
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.graph import Graph

Population = Callable[[Nodes, Generator], Iterator[Tensor]]


def proportion(nodes: Nodes, rng: Generator) -> Iterator[Tensor]:
    """In a random half of the classes, keep each node with chance 0.1."""
    y = nodes.y.numpy()
    classes = np.unique(y[y >= 0])
    for _ in range(3):
        thinned = np.isin(y, rng.choice(classes, len(classes) // 2, replace=False))
        yield torch.from_numpy(~thinned | (rng.random(len(y)) < 0.1))


def ball(nodes: Nodes, rng: Generator) -> Iterator[Tensor]:
    return (_search(nodes.graph, 300, rng) for _ in range(3))


def region(nodes: Nodes, rng: Generator) -> Iterator[Tensor]:
    return (_search(nodes.graph, max(1, round(0.4 * len(nodes))), rng) for _ in range(2))


def _search(graph: Graph, count: int, rng: Generator) -> Tensor:
    """The first `count` nodes of a breadth-first search from a random node, which restarts when it runs out."""
    adjacency, found = graph.edges.adjacency().to_scipy(), np.zeros(graph.num_nodes, dtype=bool)
    while (missing := min(count, graph.num_nodes) - found.sum()) > 0:
        start = rng.choice(np.flatnonzero(~found))
        found[breadth_first_order(adjacency, start, directed=False, return_predecessors=False)[:missing]] = True
    return torch.from_numpy(found)


POPULATIONS: dict[str, Population] = {population.__name__: population for population in (proportion, ball, region)}
