"""What a source yields: graphs with their labels, before any split or shift."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from graphood.errors import GraphoodError
from graphood.graph import Graph

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Nodes:
    """Some nodes of a graph, and the labels of those nodes alone. A label may be `UNKNOWN`."""

    graph: Graph
    index: Tensor
    y: Tensor

    @classmethod
    def of(cls, graph: Graph, y: np.ndarray | Tensor) -> "Nodes":
        """All nodes of the graph."""
        if y.shape != (graph.num_nodes,):
            raise GraphoodError(f"{graph.name} has {graph.num_nodes} nodes and {len(y)} labels")
        return cls(graph, torch.arange(graph.num_nodes), torch.as_tensor(y, dtype=torch.int64))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, which: Tensor | slice) -> "Nodes":
        return Nodes(self.graph, self.index[which], self.y[which])

    def on(self, graph: Graph) -> "Nodes":
        """The same nodes, on a changed copy of their graph."""
        return replace(self, graph=graph)

    def labelled(self) -> "Nodes":
        return self[self.y != UNKNOWN]

    def without_labels(self) -> "Nodes":
        return replace(self, y=torch.full_like(self.y, UNKNOWN))

    def to(self, device: torch.device) -> "Nodes":
        return Nodes(self.graph.to(device), self.index.to(device), self.y.to(device))


@dataclass(frozen=True)
class Periods:
    """Inclusive [first, last] spans of time."""

    source: list[int]
    validation: list[int]
    targets: list[list[int]]


@dataclass(frozen=True, eq=False)
class Dataset:
    """`sources` are trained on. Only a data set of several domains has `validation` and `targets`."""

    sources: tuple[Nodes, ...]
    class_names: tuple[str, ...]
    metric: str = "accuracy"
    validation: tuple[Nodes, ...] = ()
    targets: tuple[Nodes, ...] = ()
    public_split: dict[str, Tensor] = field(default_factory=dict)  # train, validation and test nodes
    time: Tensor | None = None  # of each node
    periods: Periods | None = None

    @classmethod
    def of(cls, graph: Graph, y: np.ndarray | Tensor) -> "Dataset":
        """One graph, whose classes are named by their numbers."""
        return cls((Nodes.of(graph, y),), tuple(str(label) for label in range(int(y.max()) + 1)))

    @property
    def only_source(self) -> Nodes:
        if len(self.sources) > 1:
            names = ", ".join(nodes.graph.name for nodes in self.sources)
            raise GraphoodError(f"this shift changes one graph, and dataset.source has several: {names}")
        return self.sources[0]


class Source(Protocol):
    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset: ...
