"""Synthetic shifts for judging a detector without test data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import torch

from graphood.data.dataset import Nodes
from graphood.data.scenario import Deferred, Development, Target, Test, stream
from graphood.data.shifts.covariate import Damage
from graphood.data.shifts.feature import FeatureShift
from graphood.data.shifts.perturbation import Perturbation
from graphood.data.shifts.structure import StructureShift

PLANTED = 0.05  # the share of nodes that get a fault
MOST_SOUND = 500_000  # nodes to compare them with; more would only take longer to sort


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

    if train.graph.is_large:
        return Test((), _in_one_copy(faults, others, seed))

    def target(name: str) -> Target:
        return faults[name].scattered(others, stream(seed, name))

    return Test((), Deferred({name: partial(target, name) for name in faults}))


def _in_one_copy(faults: Mapping[str, Perturbation], nodes: Nodes, seed: int) -> dict[str, Target]:
    """The faults share out the changed nodes, so that a large graph is scored once and not for each."""
    nodes = nodes[torch.from_numpy(stream(seed, "planted").permutation(len(nodes)))]
    graph, count = nodes.graph, max(1, round(PLANTED * nodes.graph.num_nodes) // len(faults))
    changed = {name: nodes[at * count : (at + 1) * count] for at, name in enumerate(faults)}
    for name, fault in faults.items():
        graph = fault.change_some(graph, changed[name].index, stream(seed, name))
    graph, unchanged = replace(graph, name="planted"), nodes[len(faults) * count :][:MOST_SOUND]
    return {name: Target((own.on(graph),), (unchanged.on(graph),)) for name, own in changed.items()}
