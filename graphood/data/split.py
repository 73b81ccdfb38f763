"""Dividing labelled nodes into training, validation, calibration and test nodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.errors import GraphoodError
from graphood.options import Rate


@dataclass(frozen=True, eq=False)
class Split:
    """Each tuple has one entry a graph."""

    train: tuple[Nodes, ...]
    validation: tuple[Nodes, ...]
    calibration: tuple[Nodes, ...]
    test: tuple[Nodes, ...]


class Splitter:
    """`train` and `validation` are shares of the labelled nodes; `calibration` is a share of the latter.

    With `public`, a data set's own split is used where it has one. With `whole_graphs`, a shift that has
    validation graphs trains on all nodes of its sources and validates on those.
    """

    def __init__(
        self,
        train: Rate = 0.5,
        validation: Rate = 0.4,
        calibration: Rate = 0.7,
        public: bool = True,
        whole_graphs: bool = False,
    ) -> None:
        if train + validation > 1:
            raise GraphoodError(f"split.train={train} and split.validation={validation} add up to more than 1")
        self.train, self.validation, self.calibration, self.public = train, validation, calibration, public
        self.whole_graphs = whole_graphs

    def by_node(self, sources: Sequence[Nodes], public: dict[str, Tensor], rng: np.random.Generator) -> Split:
        train, validation, test = zip(*(self._divide(nodes.labelled(), public, rng) for nodes in sources), strict=True)
        return self._set_calibration_aside(train, validation, test, rng)

    def by_graph(self, sources: Sequence[Nodes], validation: Sequence[Nodes], rng: np.random.Generator) -> Split:
        train, validation = ([nodes.labelled() for nodes in group] for group in (sources, validation))
        return self._set_calibration_aside(train, validation, (), rng)

    def _divide(self, nodes: Nodes, public: dict[str, Tensor], rng: np.random.Generator) -> list[Nodes]:
        parts = {name: nodes[torch.isin(nodes.index, index)] for name, index in public.items() if self.public}
        if len(parts.get("validation", ())):
            return [parts[name] for name in ("train", "validation", "test")]
        if parts:  # only the test nodes are fixed, and the others are shared out
            nodes = _shuffled(parts.get("train", nodes[~torch.isin(nodes.index, public["test"])]), rng)
            first = round(self.train / (self.train + self.validation) * len(nodes))
            return [nodes[:first], nodes[first:], parts["test"]]
        nodes = _shuffled(nodes, rng)
        first, second = round(self.train * len(nodes)), round((self.train + self.validation) * len(nodes))
        return [nodes[:first], nodes[first:second], nodes[second:]]

    def _set_calibration_aside(
        self, train: Sequence[Nodes], validation: Sequence[Nodes], test: Sequence[Nodes], rng: np.random.Generator
    ) -> Split:
        cuts = [(_shuffled(nodes, rng), int(self.calibration * len(nodes))) for nodes in validation]
        groups = {
            "train": train,
            "validation": [nodes[cut:] for nodes, cut in cuts],
            "calibration": [nodes[:cut] for nodes, cut in cuts],
        }
        for name, group in groups.items():
            if not any(len(nodes) for nodes in group):
                raise GraphoodError(f"too few labelled nodes: split.{name}={getattr(self, name)} leaves none")
        return Split(*(tuple(nodes for nodes in group if len(nodes)) for group in (*groups.values(), test)))


def _shuffled(nodes: Nodes, rng: np.random.Generator) -> Nodes:
    return nodes[torch.from_numpy(rng.permutation(len(nodes)))]
