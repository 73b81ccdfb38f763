"""One source graph, and a target for each of several kinds of damage."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch import Tensor

from graphood.data.dataset import Dataset, Nodes
from graphood.data.scenario import Scenario, Target, stream, targets_of
from graphood.data.shifts.edge_faults import EDGE_FAULTS, Fault
from graphood.data.shifts.feature_faults import FEATURE_FAULTS, change_rows
from graphood.data.shifts.perturbation import Perturbation, without_known_labels
from graphood.data.shifts.populations import POPULATIONS
from graphood.data.split import Split, Splitter
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.options import Names, Share

FAULTS: dict[str, Fault] = {
    "none": lambda graph, nodes, rng: graph,
    **{name: partial(change_rows, fault) for name, fault in FEATURE_FAULTS.items()},
    **EDGE_FAULTS,
}


class Damage(Perturbation):
    """One kind of change to a graph."""

    def __init__(self, name: str, fraction: float) -> None:
        super().__init__(fraction)
        self.name = name

    def change_some(self, graph: Graph, nodes: Tensor, rng: np.random.Generator) -> Graph:
        return FAULTS[self.name](graph, nodes, rng)


@dataclass
class CovariateShift:
    """A kind is a fault, a population, or `population+fault`. Each draw of a population is a target."""

    kinds: Names
    fraction: Share = 1.0

    def __post_init__(self) -> None:
        for kind in self.kinds:
            population, fault = _parts(kind)
            if kind not in FAULTS and (population not in POPULATIONS or fault not in FAULTS):
                raise GraphoodError(f"shift.kinds has {kind}, which is not one of {', '.join(FAULTS | POPULATIONS)}")
            if kind not in FAULTS and self.fraction < 1:
                raise GraphoodError(
                    f"shift.fraction={self.fraction} does not apply to {kind}; leave it out of shift.kinds"
                )

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        source = dataset.only_source
        split = splitter.by_node([source], dataset.public_split, stream(seed, "split"))
        makers: dict[str, Callable[[], Target]] = {}
        for kind in self.kinds:
            if kind in FAULTS:
                makers[kind] = partial(Damage(kind, self.fraction).target, dataset, split, seed)
            else:
                names = [nodes.graph.name for nodes in _draws(kind, source, split, seed)]
                makers |= {name: partial(_drawn, name, kind, source, split, seed) for name in names}
        return Scenario.of(dataset, split, targets_of(makers, source.graph), exposure=())


def _parts(kind: str) -> tuple[str, str]:
    population, plus, fault = kind.partition("+")
    return population, fault if plus else "none"


def _drawn(name: str, kind: str, source: Nodes, split: Split, seed: int) -> Target:
    """The draws share one stream of random numbers, so the earlier ones are made again."""
    return Target((next(n for n in _draws(kind, source, split, seed) if n.graph.name == name),), split.test)


def _draws(kind: str, source: Nodes, split: Split, seed: int) -> Iterator[Nodes]:
    (population, fault), rng = _parts(kind), stream(seed, f"{kind} test")
    unseen = without_known_labels(source, split)
    for number, keep in enumerate(POPULATIONS[population](source, rng), 1):
        nodes = unseen.induced(keep, f"{kind} {number}")
        yield nodes.on(FAULTS[fault](nodes.graph, nodes.index, rng))
