"""Shifts that damage a copy of the source graph: all its nodes, or a share of them."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from graphood.data.dataset import UNKNOWN, Dataset, Nodes
from graphood.data.scenario import Scenario, Target, stream, targets_of
from graphood.data.split import Split, Splitter
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.options import Share


class Perturbation:
    """With `fraction` below 1, changed and unchanged nodes are compared on the same graph."""

    name: str

    def __init__(self, fraction: Share = 1.0) -> None:
        self.fraction = fraction

    def change_all(self, graph: Graph, num_classes: int, rng: np.random.Generator) -> Graph:
        return self.change_some(graph, torch.arange(graph.num_nodes), rng)

    def change_some(self, graph: Graph, nodes: Tensor, rng: np.random.Generator) -> Graph:
        raise NotImplementedError

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        split = splitter.by_node([dataset.only_source], dataset.public_split, stream(seed, "split"))
        exposure = self._whole(dataset, split, stream(seed, f"{self.name} exposure"))
        targets = targets_of({self.name: partial(self.target, dataset, split, seed)}, dataset.only_source.graph)
        return Scenario.of(dataset, split, targets, [exposure])

    def target(self, dataset: Dataset, split: Split, seed: int) -> Target:
        source, rng = dataset.only_source, stream(seed, f"{self.name} test")
        if self.fraction == 1:
            return Target((self._whole(dataset, split, rng),), split.test)
        return self.scattered(source[~_is_known(source, split)], rng)

    def _whole(self, dataset: Dataset, split: Split, rng: np.random.Generator) -> Nodes:
        source = without_known_labels(dataset.only_source, split)
        return source.on(replace(self.change_all(source.graph, len(dataset.class_names), rng), name=self.name))

    def scattered(self, unseen: Nodes, rng: np.random.Generator) -> Target:
        count = max(1, round(self.fraction * unseen.graph.num_nodes))
        if count >= len(unseen):
            raise GraphoodError(
                f"shift.fraction={self.fraction} would change {count} nodes, but only {len(unseen)} lie outside"
                " the training and validation sets, and some must stay unchanged; use less, or 1"
            )
        unseen = unseen[torch.from_numpy(rng.permutation(len(unseen)))]
        graph = replace(self.change_some(unseen.graph, unseen.index[:count], rng), name=self.name)
        return Target((unseen[:count].on(graph),), (unseen[count:].on(graph),))


def without_known_labels(source: Nodes, split: Split) -> Nodes:
    """So that a model gets no credit for the nodes that it was fitted on."""
    return replace(source, y=source.y.masked_fill(_is_known(source, split), UNKNOWN))


def _is_known(source: Nodes, split: Split) -> Tensor:
    known = [nodes.index for nodes in (*split.train, *split.validation, *split.calibration)]
    return torch.isin(source.index, torch.cat(known))
