"""Dividing labelled nodes into training, validation, calibration and test nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.errors import GraphoodError
from graphood.options import Rate

# A node's part, as a model remembers it. Spare labels test the backbone, and teach the committee's other members.
NEW, TRAIN, VALIDATION, CALIBRATION, SPARE, FORGOTTEN = range(-1, 5)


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
    validation graphs trains on all nodes of its sources and validates on those. With `by_id`, nodes are put in the
    order of a hash of their ids, so that another label moves few others.
    """

    earlier: Callable[[Nodes], Tensor] | None = None  # gives the parts that nodes keep from an earlier model

    def __init__(
        self,
        train: Rate = 0.5,
        validation: Rate = 0.4,
        calibration: Rate = 0.7,
        public: bool = True,
        whole_graphs: bool = False,
        by_id: bool = True,
    ) -> None:
        if train + validation > 1:
            raise GraphoodError(f"split.train={train} and split.validation={validation} add up to more than 1")
        self.train, self.validation, self.calibration, self.public = train, validation, calibration, public
        self.whole_graphs, self.by_id = whole_graphs, by_id

    def by_node(self, sources: Sequence[Nodes], public: dict[str, Tensor], rng: np.random.Generator) -> Split:
        labelled, kept = [nodes.labelled() for nodes in sources], list[list[Nodes]]()
        if self.earlier and not (public and self.public):
            parts = [self.earlier(nodes) for nodes in labelled]
            kept = [[n[own == part] for n, own in zip(labelled, parts, strict=True)] for part in range(SPARE + 1)]
            labelled = [n[(own == NEW) | (own == FORGOTTEN)] for n, own in zip(labelled, parts, strict=True)]
        train, validation, test = zip(*(self._divide(nodes, public, rng) for nodes in labelled), strict=True)
        groups = [train, *self._set_calibration_aside(validation, rng), test]
        return self._checked(
            [[*map(Nodes.joined, *pair, strict=True)] for pair in zip(kept, groups, strict=False)] or groups
        )

    def by_graph(self, sources: Sequence[Nodes], validation: Sequence[Nodes], rng: np.random.Generator) -> Split:
        train, validation = ([nodes.labelled() for nodes in group] for group in (sources, validation))
        return self._checked([train, *self._set_calibration_aside(validation, rng), ()])

    def _divide(self, nodes: Nodes, public: dict[str, Tensor], rng: np.random.Generator) -> list[Nodes]:
        parts = {name: nodes[torch.isin(nodes.index, index)] for name, index in public.items() if self.public}
        if len(parts.get("validation", ())):
            return [parts[name] for name in ("train", "validation", "test")]
        if parts:  # only the test nodes are fixed, and the others are shared out
            nodes = self._shuffled(parts.get("train", nodes[~torch.isin(nodes.index, public["test"])]), rng)
            first = round(self.train / (self.train + self.validation) * len(nodes))
            return [nodes[:first], nodes[first:], parts["test"]]
        nodes = self._shuffled(nodes, rng)
        first, second = round(self.train * len(nodes)), round((self.train + self.validation) * len(nodes))
        return [nodes[:first], nodes[first:second], nodes[second:]]

    def _set_calibration_aside(self, validation: Sequence[Nodes], rng: np.random.Generator) -> list[list[Nodes]]:
        cuts = [(self._shuffled(nodes, rng), int(self.calibration * len(nodes))) for nodes in validation]
        return [[nodes[cut:] for nodes, cut in cuts], [nodes[:cut] for nodes, cut in cuts]]

    def _checked(self, groups: Sequence[Sequence[Nodes]]) -> Split:
        for name, group in zip(("train", "validation", "calibration"), groups, strict=False):
            if not any(len(nodes) for nodes in group):
                raise GraphoodError(f"too few labelled nodes: split.{name}={getattr(self, name)} leaves none")
        return Split(*(tuple(nodes for nodes in group if len(nodes)) for group in groups))

    def _shuffled(self, nodes: Nodes, rng: np.random.Generator) -> Nodes:
        if self.by_id:
            return nodes[lots(nodes.graph.node_ids[nodes.index.numpy()], int(rng.integers(2**63))).argsort()]
        return nodes[torch.from_numpy(rng.permutation(len(nodes)))]


def lots(ids: np.ndarray, salt: int) -> Tensor:
    """A random whole number for each id, whichever other ids there are."""
    salted = pd.util.hash_array(ids, categorize=False) ^ np.uint64(salt)
    return torch.from_numpy(pd.util.hash_array(salted).view(np.int64))
