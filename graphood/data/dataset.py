"""What a source yields: graphs with their labels, before any split or shift."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from operator import eq
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphood.data.tables.schema import Schema
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.options import Span

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class Nodes:
    """Some nodes of a graph, and the labels of those nodes alone. A label may be `UNKNOWN`."""

    graph: Graph
    index: Tensor
    y: Tensor

    @classmethod
    def of(cls, graph: Graph, y: np.ndarray | Tensor) -> Nodes:
        """All nodes of the graph."""
        if y.shape != (graph.num_nodes,):
            raise GraphoodError(f"{graph.name} has {graph.num_nodes} nodes and {len(y)} labels")
        return cls(graph, torch.arange(graph.num_nodes), torch.as_tensor(y, dtype=torch.int64))

    @classmethod
    def unlabelled(cls, graph: Graph) -> Nodes:
        return cls.of(graph, torch.full((graph.num_nodes,), UNKNOWN))

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, which: Tensor | slice) -> Nodes:
        return Nodes(self.graph, self.index[which], self.y[which])

    def on(self, graph: Graph) -> Nodes:
        """The same nodes, on a changed copy of their graph."""
        return replace(self, graph=graph)

    def induced(self, keep: Tensor, name: str) -> Nodes:
        """Of all a graph's nodes, those of a mask, as a graph of their own."""
        return Nodes.of(self.graph.subgraph(keep, name), self.y[keep])

    def joined(self, other: Nodes) -> Nodes:
        return Nodes(self.graph, torch.cat([self.index, other.index]), torch.cat([self.y, other.y]))

    @property
    def covered(self) -> Tensor | slice:
        """Those that a watched model has a prediction for."""
        return slice(None) if self.graph.given is None else ~self.graph.given[self.index.cpu(), 0].isnan()

    def labelled(self) -> Nodes:
        return self[self.y != UNKNOWN]

    def without_labels(self, which: Tensor | None = None) -> Nodes:
        """Without those of a mask, or without any."""
        return replace(
            self, y=torch.full_like(self.y, UNKNOWN) if which is None else self.y.masked_fill(which, UNKNOWN)
        )

    def to(self, device: torch.device) -> Nodes:
        return Nodes(self.graph.to(device), self.index.to(device), self.y.to(device))


@dataclass(frozen=True)
class Periods:
    """With `snapshots`, each time step is a graph of its own."""

    source: Span
    validation: Span | None
    targets: list[Span]
    snapshots: bool = False
    names: list[str] | None = None  # of the time steps, if not their numbers

    def __post_init__(self) -> None:
        ends = [end for span in (self.source, self.validation, *self.targets) for end in span or ()]
        if not self.targets or ends != sorted(ends) or any(map(eq, ends[1::2], ends[2::2], strict=False)):
            raise GraphoodError(f"dataset.periods must follow one another, with at least one target, and are {ends}")

    def name(self, span: list[int]) -> str:
        if self.names:
            return " to ".join(dict.fromkeys(self.names[end] for end in span))
        return "-".join(dict.fromkeys(map(str, span)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """`sources` are trained on. Only a data set of several domains has `validation` and `targets`."""

    sources: tuple[Nodes, ...]
    class_names: tuple[str, ...]
    metric: str = "accuracy"
    validation: tuple[Nodes, ...] = ()
    targets: Mapping[str, tuple[Nodes, ...]] = field(default_factory=dict)
    public_split: dict[str, Tensor] = field(default_factory=dict)  # train, validation and test nodes
    time: Tensor | None = None  # of each node
    periods: Periods | None = None
    domains: Mapping[str, Tensor] = field(default_factory=dict)  # masks of one graph's nodes, the source's first
    schema: Schema | None = None  # of a user's tables
    new_classes: tuple[str, ...] = ()  # that its labels name, and a model does not know
    answers: pd.DataFrame | None = None  # the ids and classes of those that joined its labels
    dropped_edges: int = 0
    notes: tuple[str, ...] = ()  # shown beside the results

    @classmethod
    def of(cls, graph: Graph, y: np.ndarray | Tensor) -> Dataset:
        """One graph, whose classes are named by their numbers."""
        return cls((Nodes.of(graph, y),), tuple(str(label) for label in range(int(y.max()) + 1)))

    @property
    def all_class_names(self) -> list[str]:
        labels = (nodes.y for group in (self.sources, *self.targets.values()) for nodes in group)
        names = [*self.class_names, *self.new_classes]
        return [*names, *map(str, range(len(names), max((int(y.max()) + 1 for y in labels), default=0)))]

    @property
    def only_source(self) -> Nodes:
        if len(self.sources) > 1:
            names = ", ".join(nodes.graph.name for nodes in self.sources)
            raise GraphoodError(f"this shift changes one graph, and dataset.source has several: {names}")
        return self.sources[0]


class Source(Protocol):
    """Anything that loads a `Dataset`."""

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset: ...
