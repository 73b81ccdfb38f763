"""Data sets that are several named graphs."""

from collections.abc import Callable, Collection, Sequence

from graphood.data.dataset import Dataset, Nodes
from graphood.errors import GraphoodError


def by_domain(
    load: Callable[[str], Nodes],
    known: Collection[str],
    source: str | Sequence[str],
    validation: Sequence[str],
    targets: Sequence[str],
    class_names: tuple[str, ...],
    metric: str,
) -> Dataset:
    """Give each named graph its role. No graph may have two: that would leak test labels."""
    roles = {"source": [source] if isinstance(source, str) else source, "validation": validation, "targets": targets}
    taken: dict[str, str] = {}
    for role, names in roles.items():
        for name in names:
            if name not in known:
                raise GraphoodError(f"dataset.{role}={name} is not one of {', '.join(known)}")
            if name in taken:
                raise GraphoodError(f"dataset.{role}={name} is already in dataset.{taken[name]}")
            taken[name] = role
    sources, validation_graphs, target_graphs = (tuple(map(load, names)) for names in roles.values())
    return Dataset(sources, class_names, metric, validation_graphs, {n.graph.name: (n,) for n in target_graphs})
