"""Synthetic shifts for judging a detector without test data."""

from collections.abc import Iterator

import torch

from graphood.data.dataset import Nodes
from graphood.data.scenario import Development, Test, stream
from graphood.data.shifts.covariate import Damage
from graphood.data.shifts.feature import FeatureShift
from graphood.data.shifts.structure import StructureShift
from graphood.graph import Graph

PLANTED = 0.05  # the share of nodes that get a fault


def probes(development: Development, seed: int) -> Iterator[tuple[str, Graph]]:
    """A structure and a feature shift of the first source, drawn apart from any shift under test."""
    graph, num_classes = development.train[0].graph, len(development.class_names)
    for shift in (StructureShift(), FeatureShift()):
        yield shift.name, shift.change_all(graph, num_classes, stream(seed, f"{shift.name} probe"))


def planted(development: Development, seed: int) -> Test:
    """Faults in a few nodes of copies of the first source. Training nodes stay out of the comparison."""
    train = development.train[0]
    everyone = Nodes.unlabelled(train.graph)
    others = everyone[~torch.isin(everyone.index, train.index)]
    if len(others) <= max(1, round(PLANTED * len(everyone))):
        return Test((), {})
    faults = {
        "swapped features": Damage("swap", PLANTED),
        "wrong units": Damage("units", PLANTED),
        "rewired edges": StructureShift(PLANTED),
        "spam edges": Damage("spam", PLANTED),
    }
    return Test((), {name: fault.scattered(others, stream(seed, name)) for name, fault in faults.items()})
