"""Sampling the neighbourhoods of some nodes, with nothing but NumPy."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.graph.features import take_rows


class Neighbours:
    """Draws small graphs from a large one, in time that does not depend on its size."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.adjacency = graph, graph.edges.adjacency().to(torch.device("cpu"))
        self.degrees = self.adjacency.row_sums().numpy()
        self.places = np.full(graph.num_nodes, -1)  # of each node in the sample that is being drawn

    def sample(
        self, seeds: Tensor, fanouts: Sequence[int], typical: int, rng: np.random.Generator
    ) -> tuple[Graph, Tensor]:
        """A graph around the `seeds`, and their places in it. Each hop keeps at most its fanout of a node's edges.

        Its first `typical` nodes are drawn from the whole graph, and join at the last hop. They show what is usual,
        which the seeds' surroundings do not. Every node keeps its degree: the kept edges weigh for the others, and
        a node beyond the last hop has one heavy loop.
        """
        size, waiting = self.graph.num_nodes, seeds.cpu().numpy()
        drawn = rng.choice(size, min(typical, size), replace=False)
        expanded, edges = [], []
        for hop, fanout in enumerate(fanouts, 1):
            expanded.append(self._unseen(np.concatenate([waiting, drawn]) if hop == len(fanouts) else waiting))
            edges.append(self._edges_into(expanded[-1], fanout, rng))
            waiting = edges[-1][0]
        outer = self._unseen(waiting)
        edges.append((outer, outer, self.degrees[outer] + 1))
        senders, receivers, weight = map(np.concatenate, zip(*edges, strict=True))

        others = np.concatenate([*expanded, outer])
        self.places[drawn] = -1
        nodes = np.concatenate([drawn, others[self.places[others] >= 0]])
        self.places[nodes] = np.arange(len(nodes))
        index, found = self.places[np.stack([senders, receivers])], self.places[seeds.cpu().numpy()]
        self.places[nodes] = -1
        links = Edges(torch.from_numpy(index), len(nodes), torch.from_numpy(weight).float(), typical=len(drawn))
        x = take_rows(self.graph.x, torch.from_numpy(nodes).to(self.graph.device))
        return Graph(x, links.to(self.graph.device), self.graph.name), torch.from_numpy(found)

    def _unseen(self, nodes: np.ndarray) -> np.ndarray:
        """Those that are not yet in the sample, once each. They then are."""
        nodes = nodes[self.places[nodes] < 0]
        self.places[nodes] = np.arange(len(nodes))
        return nodes[self.places[nodes] == np.arange(len(nodes))]

    def _edges_into(self, nodes: np.ndarray, fanout: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Each edge's sender, receiver and weight."""
        # No view of a tensor is kept: sending one to another process moves its memory.
        starts, senders = self.adjacency.pattern.crow.numpy(), self.adjacency.pattern.col.numpy()
        sizes = starts[nodes + 1] - starts[nodes]
        kept = sizes.clip(max=fanout)
        owners = np.arange(len(nodes)).repeat(kept)
        turns = np.arange(len(owners)) - (kept.cumsum() - kept)[owners]
        # Even strides from a random start: no edge comes twice, and all are equally likely.
        offsets = (turns * sizes[owners] + rng.integers(sizes.clip(min=1))[owners]) // kept[owners]
        entries = starts[nodes][owners] + offsets
        weight = self.adjacency.values.numpy()[entries]
        scale = self.degrees[nodes] / np.bincount(owners, weight, len(nodes)).clip(min=1e-30)
        return senders[entries], nodes[owners], weight * scale[owners]
