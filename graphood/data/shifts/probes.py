"""Synthetic shifts for judging a detector without test data."""

from functools import partial

import torch

from graphood.data.dataset import Nodes
from graphood.data.scenario import Deferred, Development, Target, Test, stream
from graphood.data.shifts.covariate import Damage
from graphood.data.shifts.feature import FeatureShift
from graphood.data.shifts.perturbation import Perturbation
from graphood.data.shifts.structure import StructureShift

PLANTED = 0.05  # the share of nodes that get a fault


def probes(development: Development, seed: int) -> Test:
    """Validation nodes against a structure and a feature shift of the first source.

    They are drawn apart from any shift under test, and hold no test data, so a sweep may choose by them.
    """
    graph, num_classes = development.train[0].graph, len(development.class_names)

    def probe(shift: Perturbation) -> Target:
        changed = shift.change_all(graph, num_classes, stream(seed, f"{shift.name} probe"))
        return Target((Nodes.unlabelled(changed),), development.validation)

    makers = {shift.name: partial(probe, shift) for shift in (StructureShift(), FeatureShift())}
    return Test(development.validation, Deferred(makers))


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

    def target(name: str) -> Target:
        return faults[name].scattered(others, stream(seed, name))

    return Test((), Deferred({name: partial(target, name) for name in faults}))
