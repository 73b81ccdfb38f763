"""Synthetic shifts for judging a detector without test data."""

from collections.abc import Iterator

from graphood.data.scenario import Development, stream
from graphood.data.shifts.feature import FeatureShift
from graphood.data.shifts.structure import StructureShift
from graphood.graph import Graph


def probes(development: Development, seed: int) -> Iterator[tuple[str, Graph]]:
    """A structure and a feature shift of the first source, drawn apart from any shift under test."""
    graph, num_classes = development.train[0].graph, len(development.class_names)
    for shift in (StructureShift(), FeatureShift()):
        yield shift.name, shift.change_all(graph, num_classes, stream(seed, f"{shift.name} probe"))
