"""Sampling the neighbourhoods of some nodes, with nothing but NumPy."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from graphood.graph import Edges, Graph, take_rows


class Neighbours:
    """Draws small graphs from a large one, in time that does not depend on its size."""

    def __init__(self, graph: Graph) -> None:
        adjacency = graph.edges.adjacency()
        self.graph, self.degrees = graph, adjacency.row_sums().cpu().numpy()
        self.starts, self.senders = adjacency.pattern.crow.cpu().numpy(), adjacency.pattern.col.cpu().numpy()
        self.weights = None if graph.edges.weight is None else adjacency.values.cpu().numpy()
        self.places = np.full(graph.num_nodes, -1)  # of each node in the sample that is being drawn

    def sample(self, seeds: Tensor, fanouts: Sequence[int], rng: np.random.Generator) -> Graph:
        """A graph whose first nodes are the distinct `seeds`. Each hop keeps at most its fanout of a node's edges.

        Every node keeps its degree: the kept edges weigh for the others, and a node of the last hop has one heavy loop.
        """
        hops, index, weights, count = [seeds.cpu().numpy()], [], [], 0
        self.places[hops[0]] = np.arange(len(hops[0]))
        for fanout in fanouts:
            senders, owners, weight = self._edges_into(hops[-1], fanout, rng)
            first, count = count, count + len(hops[-1])
            hops.append(np.unique(senders[self.places[senders] < 0]))
            self.places[hops[-1]] = count + np.arange(len(hops[-1]))
            index.append(np.stack([self.places[senders], first + owners]))
            weights.append(weight)
        index.append(np.tile(self.places[hops[-1]], (2, 1)))
        weights.append(self.degrees[hops[-1]] + 1)
        nodes = np.concatenate(hops)
        self.places[nodes] = -1
        weight = torch.from_numpy(np.concatenate(weights)).float()
        edges = Edges(torch.from_numpy(np.concatenate(index, axis=1)), len(nodes), weight, inner=count)
        x = take_rows(self.graph.x, torch.from_numpy(nodes).to(self.graph.device))
        return Graph(x, edges.to(self.graph.device), self.graph.name)

    def _edges_into(self, nodes: np.ndarray, fanout: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Each edge's sender, its receiver's position in `nodes`, and its weight."""
        sizes = self.starts[nodes + 1] - self.starts[nodes]
        kept = sizes.clip(max=fanout)
        owners = np.arange(len(nodes)).repeat(kept)
        turns = np.arange(len(owners)) - (kept.cumsum() - kept)[owners]
        # Even strides from a random start: no edge comes twice, and all are equally likely.
        offsets = (turns * sizes[owners] + rng.integers(sizes.clip(min=1))[owners]) // kept[owners]
        entries = self.starts[nodes][owners] + offsets
        weight = np.ones(len(owners)) if self.weights is None else self.weights[entries]
        scale = self.degrees[nodes] / np.bincount(owners, weight, len(nodes)).clip(min=1e-30)
        return self.senders[entries], owners, weight * scale[owners]
