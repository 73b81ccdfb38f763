"""Ways in which nodes' edges go wrong. An edge and its reverse come and go together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from graphood.graph import Graph
from graphood.graph.edges import Edges

Fault = Callable[[Graph, Tensor, Generator], Graph]
RING = 8  # nodes


def drop(graph: Graph, nodes: Tensor, rng: Generator) -> Graph:
    """Remove each edge of the nodes with chance 0.5."""
    ends = graph.edges.index.sort(dim=0).values
    pairs, pair = (ends[0] * graph.num_nodes + ends[1]).unique(return_inverse=True)
    unlucky = torch.from_numpy(rng.random(len(pairs)) < 0.5)[pair]
    return _without(graph, unlucky & graph.edges.ends_among(nodes).any(dim=0))


def rewire(graph: Graph, nodes: Tensor, rng: Generator) -> Graph:
    """`drop`, and add as many edges from the nodes to random ones."""
    dropped = drop(graph, nodes, rng)
    count = (len(graph.edges) - len(dropped.edges)) // 2
    return _with(dropped, rng.choice(nodes.numpy(), count), rng.integers(graph.num_nodes, size=count))


def spam(graph: Graph, nodes: Tensor, rng: Generator) -> Graph:
    """Each node links to as many more random nodes as the mean node has neighbours."""
    senders = nodes.numpy().repeat(max(1, round(len(graph.edges) / graph.num_nodes)))
    return _with(graph, senders, rng.integers(graph.num_nodes, size=len(senders)))


def cut(graph: Graph, nodes: Tensor, rng: Generator) -> Graph:
    """The nodes lose all their edges."""
    return _without(graph, graph.edges.ends_among(nodes).any(dim=0))


def ring(graph: Graph, nodes: Tensor, rng: Generator) -> Graph:
    """Collusion: the nodes form cliques of eight."""
    members = np.resize(rng.permutation(nodes.numpy()), (-(-len(nodes) // RING), RING))
    first, second = np.triu_indices(RING, 1)
    return _with(graph, members[:, first].ravel(), members[:, second].ravel())


def _without(graph: Graph, gone: Tensor) -> Graph:
    return graph.on(graph.edges.without(gone))


def _with(graph: Graph, senders: np.ndarray, receivers: np.ndarray) -> Graph:
    edges, added = graph.edges, Edges(torch.from_numpy(np.stack([senders, receivers])), graph.num_nodes).undirected()
    weight = None if edges.weight is None else torch.cat([edges.weight, edges.weight.median().expand(len(added))])
    return replace(graph, edges=Edges(torch.cat([edges.index, added.index], dim=1), graph.num_nodes, weight))


EDGE_FAULTS: dict[str, Fault] = {fault.__name__: fault for fault in (drop, rewire, spam, cut, ring)}
