"""Shifts that damage a copy of the source graph: all its nodes, or a share of them."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from graphood.data.dataset import UNKNOWN, Dataset, Nodes
from graphood.data.scenario import Scenario, Target, stream
from graphood.data.split import Splitter
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.options import Share


class Perturbation:
    """With `fraction` below 1, changed and unchanged nodes are compared on the same graph."""

    name: ClassVar[str]

    def __init__(self, fraction: Share = 1.0) -> None:
        self.fraction = fraction

    def change_all(self, graph: Graph, num_classes: int, rng: np.random.Generator) -> Graph:
        raise NotImplementedError

    def change_some(self, graph: Graph, nodes: Tensor, rng: np.random.Generator) -> Graph:
        raise NotImplementedError

    def __call__(self, dataset: Dataset, splitter: Splitter, seed: int) -> Scenario:
        source, num_classes = dataset.only_source, len(dataset.class_names)
        split = splitter.by_node([source], dataset.public_split, stream(seed, "split"))
        known = torch.cat([nodes.index for nodes in (*split.train, *split.validation, *split.calibration)])
        is_known = torch.isin(source.index, known)
        source = replace(source, y=source.y.masked_fill(is_known, UNKNOWN))  # no credit for nodes trained on

        def whole(purpose: str) -> Nodes:
            graph = self.change_all(source.graph, num_classes, stream(seed, f"{self.name} {purpose}"))
            return source.on(replace(graph, name=self.name))

        if self.fraction == 1:
            target = Target((whole("test"),), split.test)
        else:
            target = self._scattered(source[~is_known], stream(seed, f"{self.name} test"))
        return Scenario.of(dataset, split, {self.name: target}, exposure=[whole("exposure")])

    def _scattered(self, unseen: Nodes, rng: np.random.Generator) -> Target:
        count = max(1, round(self.fraction * unseen.graph.num_nodes))
        if count >= len(unseen):
            raise GraphoodError(
                f"shift.fraction={self.fraction} would change {count} nodes, but only {len(unseen)} lie outside"
                " the training and validation sets, and some must stay unchanged; use less, or 1"
            )
        unseen = unseen[torch.from_numpy(rng.permutation(len(unseen)))]
        graph = replace(self.change_some(unseen.graph, unseen.index[:count], rng), name=self.name)
        return Target((unseen[:count].on(graph),), (unseen[count:].on(graph),))
