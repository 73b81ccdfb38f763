"""A user's table, cut by time or by domain."""

from itertools import pairwise

import numpy as np
import pandas as pd
import torch

from graphood.data.dataset import UNKNOWN, Dataset, Periods
from graphood.data.tables.dates import days, looks_dated
from graphood.data.tables.numbers import numbers
from graphood.data.tables.table import Cells
from graphood.data.tables.words import plain
from graphood.errors import GraphoodError

MOST_DOMAINS = 100
SOURCE_SHARE = 0.7  # of the nodes, by time


def by_domain(
    cells: Cells, order: np.ndarray, y: np.ndarray, source: str | None, targets: list[str]
) -> tuple[Dataset, np.ndarray]:
    cells.refuse(cells.text.is_null(), "is not a domain")
    texts, places = cells.distinct()
    merged, distinct = pd.factorize(np.array([*map(plain, texts)], dtype=object))
    names, places = distinct.tolist(), merged[places]
    if not 1 < len(names) <= MOST_DOMAINS:
        raise GraphoodError(f"dataset.domain={cells.name} must have 2 to {MOST_DOMAINS} values, and has {len(names)}")
    members = {name: places[order] == names.index(name) for name in sorted(names)}
    source = source or max(members, key=lambda name: (y[members[name]] != UNKNOWN).sum())
    targets = targets or [name for name in members if name != source]
    if wrong := [name for name in (source, *targets) if name not in members] + [source] * (source in targets):
        raise GraphoodError(
            f"dataset.source and dataset.targets are apart, among {', '.join(members)}; {wrong[0]} is not"
        )
    domains = {name: torch.from_numpy(members[name]) for name in (source, *targets)}
    return Dataset((), (), domains=domains), members[source]


def by_time(cells: Cells, order: np.ndarray, count: int) -> tuple[Dataset, np.ndarray]:
    """The earliest nodes are the source, and the others make `count` periods of about equal size."""
    values = days(cells) if looks_dated(cells) else numbers(cells)
    cells.refuse(np.isnan(values), "is not a time")
    _, rows, time = np.unique(values, return_index=True, return_inverse=True)
    if len(rows) < 2:
        raise GraphoodError(f"dataset.time={cells.name} has only one value")
    ends = np.quantile(time, np.linspace(SOURCE_SHARE, 1, count + 1), method="lower").astype(int).tolist()
    ends = sorted({min(ends[0], len(rows) - 2), *ends[1:]})
    targets = [[before + 1, last] for before, last in pairwise(ends)]
    periods = Periods([0, ends[0]], None, targets, names=cells.text.take(rows).to_pylist())
    return Dataset((), (), time=torch.from_numpy(time[order]), periods=periods), time[order] <= ends[0]
