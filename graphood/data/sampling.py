"""Where training draws its batches. A whole graph is the case of one batch."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import torch

from graphood.data.dataset import Nodes
from graphood.data.neighbours import Neighbours
from graphood.data.scenario import Development, stream
from graphood.graph import Graph
from graphood.options import Counts, Several


class Batches:
    """An endless stream of training batches, and the development data that they come from.

    A training step receives the stream and takes what it needs, because a GNN step can cost less than
    one turn of Lightning's loop.
    """

    validation_interval = 1  # epochs

    def __init__(self, development: Development) -> None:
        self.development = development
        self.per_epoch, self.taken = len(development.train), 0

    def take(self, count: int) -> Iterator[Nodes]:
        for _ in range(count):
            self.taken += 1
            yield self._next("train", self.taken - 1)

    def exposure(self) -> Nodes:
        """Exposure nodes to go with the batch that was last taken."""
        return self._next("exposure", self.taken - 1)

    def on(self, device: torch.device, rank: int, ranks: int) -> Self:
        """Makes this the stream of one of `ranks` processes."""
        self.development = self.development.to(device)
        return self

    def _next(self, group: str, number: int) -> Nodes:
        graphs = getattr(self.development, group)
        return graphs[number % len(graphs)]


@dataclass
class Sampling:
    """`conf/common.yaml` explains the settings."""

    mode: Literal["auto", "whole", "neighbours"] = "auto"
    batch_size: Several = 512
    fanouts: Counts = field(default_factory=lambda: [10, 10])

    def applies(self, development: Development, takes_samples: bool, processes: int) -> bool:
        wanted = processes > 1 or any(nodes.graph.is_large for nodes in development.train)
        return takes_samples and (self.mode == "neighbours" or (self.mode == "auto" and wanted))

    def batches(self, development: Development, takes_samples: bool, processes: int, seed: int) -> Batches:
        sampled = self.applies(development, takes_samples, processes)
        return SampledBatches(development, self, seed) if sampled else Batches(development)


class SampledBatches(Batches):
    """Neighbourhoods of random nodes. `development` is one fixed sample of each part, so no round reads a whole graph.

    A batch depends only on the seed and its number. Processes share out its nodes.
    """

    validation_interval = 10

    def __init__(self, development: Development, sampling: Sampling, seed: int) -> None:
        self.whole, self.sampling, self.seed = development, sampling, seed
        self.device, self.rank, self.ranks = torch.device("cpu"), 0, 1
        self._samplers: dict[Graph, Neighbours] = {}
        rng = stream(seed, "fixed samples")
        samples: Any = {
            group: tuple(self._around(self._some(nodes, rng), rng) for nodes in getattr(development, group))
            for group in ("train", "validation", "exposure")
        }
        super().__init__(replace(development, calibration=(), **samples))

    def on(self, device: torch.device, rank: int, ranks: int) -> Self:
        self.device, self.rank, self.ranks = device, rank, ranks
        return super().on(device, rank, ranks)

    def _next(self, group: str, number: int) -> Nodes:
        graphs, rng = getattr(self.whole, group), stream(self.seed, f"{group} batch {number}")
        nodes = self._some(graphs[number % len(graphs)], rng)
        if len(nodes) >= 2 * self.ranks:  # BatchNorm needs two nodes in each process
            nodes = nodes[self.rank :: self.ranks]
        return self._around(nodes, rng).to(self.device)

    def _some(self, nodes: Nodes, rng: np.random.Generator) -> Nodes:
        return nodes[torch.from_numpy(rng.choice(len(nodes), min(len(nodes), self.sampling.batch_size), replace=False))]

    def _around(self, nodes: Nodes, rng: np.random.Generator) -> Nodes:
        if nodes.graph not in self._samplers:
            self._samplers[nodes.graph] = Neighbours(nodes.graph)
        sampling = self.sampling
        return Nodes(
            *self._samplers[nodes.graph].sample(nodes.index, sampling.fanouts, sampling.batch_size, rng), nodes.y
        )
