"""A data set under a shift, in two parts: what fitting may see, and what it may not."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from graphood.data.dataset import Dataset, Nodes
from graphood.data.split import Split, Splitter
from graphood.graph import Graph


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Random numbers for one purpose, which no other draw can disturb."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


@dataclass(frozen=True, eq=False)
class Development:
    """All that a method gets. Each tuple has one entry a graph. Calibration nodes choose nothing."""

    train: tuple[Nodes, ...]
    validation: tuple[Nodes, ...]
    calibration: tuple[Nodes, ...]
    exposure: tuple[Nodes, ...]
    class_names: tuple[str, ...]
    metric: str

    @property
    def num_features(self) -> int:
        return self.train[0].graph.num_features

    def to(self, device: torch.device) -> Development:
        return self._each(lambda nodes: nodes.to(device))

    def changed(self, change: Callable[[Graph], Graph]) -> Development:
        """The same nodes on changed graphs. Those that shared a graph still do."""
        once = cache(change)
        return self._each(lambda nodes: nodes.on(once(nodes.graph)))

    def _each(self, change: Callable[[Nodes], Nodes]) -> Development:
        groups = (self.train, self.validation, self.calibration, self.exposure)
        train, validation, calibration, exposure = (tuple(map(change, group)) for group in groups)
        return Development(train, validation, calibration, exposure, self.class_names, self.metric)


@dataclass(frozen=True, eq=False)
class Target:
    """Shifted nodes, on one graph or several, and the in-distribution nodes to tell them from."""

    outliers: tuple[Nodes, ...]
    inliers: tuple[Nodes, ...]


@dataclass(eq=False)
class Deferred(Mapping[str, Target]):
    """Targets that are built each time they are asked for, so that only one large graph is in memory at a time."""

    makers: Mapping[str, Callable[[], Target]]

    def __getitem__(self, name: str) -> Target:
        return self.makers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self.makers)

    def __len__(self) -> int:
        return len(self.makers)


def targets_of(makers: Mapping[str, Callable[[], Target]], source: Graph) -> Mapping[str, Target]:
    """Those of a small source are built at once."""
    return Deferred(makers) if source.is_large else dict(Deferred(makers))


@dataclass(frozen=True, eq=False)
class Test:
    """The sources' held-out nodes, and the named targets."""

    held_out: tuple[Nodes, ...]
    targets: Mapping[str, Target]

    def without(self, known: Callable[[Nodes], Tensor], taught: Callable[[Nodes], Tensor]) -> Test:
        """Give a model from another run no credit for the nodes that it was fitted on, or for labels that it saw."""
        targets = Deferred({name: partial(self._target_without, known, taught, name) for name in self.targets})
        return Test(tuple(nodes.without_labels(taught(nodes))[~known(nodes)] for nodes in self.held_out), targets)

    def _target_without(self, known: Callable[[Nodes], Tensor], taught: Callable[[Nodes], Tensor], name: str) -> Target:
        target = self.targets[name]
        outliers = (nodes.without_labels(taught(nodes)) for nodes in target.outliers)
        return Target(tuple(outliers), tuple(nodes[~known(nodes)] for nodes in target.inliers))


@dataclass(frozen=True, eq=False)
class Scenario:
    """What fitting may see, and what tests it."""

    development: Development
    test: Test
    spare: tuple[Nodes, ...] = ()  # labels that no target needs, so that a committee may learn from them

    @classmethod
    def of(cls, dataset: Dataset, split: Split, targets: Mapping[str, Target], exposure: Sequence[Nodes]) -> Scenario:
        development = Development(
            split.train,
            split.validation,
            split.calibration,
            tuple(nodes.without_labels() for nodes in exposure if len(nodes)),
            dataset.class_names,
            dataset.metric,
        )
        return cls(development, Test(split.test, targets))


class Shift(Protocol):
    """Splits a data set, and makes its shifted targets."""

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario: ...
