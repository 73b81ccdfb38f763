"""Each column that moved, before and now, as bars in its own units."""

from typing import Any

import numpy as np
import torch

from graphood.data.tables.quantities import Age, Date
from graphood.graph.features import column_sums
from graphood.model.examination import Examination
from graphood.trust.checks import shown

MOST, BINS, VALUES = 8, 20, 6  # columns; bars of numbers; and of a category


def causes(examined: Examination) -> list[dict[str, Any]]:
    """A column's name, what was found, and where it can be drawn, the two rows of bars and their labels."""
    found: dict[str, list[str]] = {}
    for check in examined.checks:
        if check.column and not check.passed:
            found.setdefault(check.column, []).append(check.text)
    for moved in examined.verdict["moved_columns"]:
        found.setdefault(moved["column"], [f"{moved['column']}: {moved['how']}"])
    return [{"column": name, "texts": texts, **_bars(examined, name)} for name, texts in [*found.items()][:MOST]]


def _bars(examined: Examination, name: str) -> dict[str, Any]:
    schema, now = examined.model.schema, examined.graph.glimpses
    if not schema or not schema.glimpses or not now:
        return {}
    columns = schema.encoding.columns
    at = [column.name for column in columns].index(name)
    if name in now.values:
        start = sum(column.width for column in columns[:at])
        means = examined.model.summary.column_means, column_sums(examined.graph.x, torch.positive) / now.rows
        old, new = (one[start : start + columns[at].width].numpy() for one in means)
        shown_values = np.argsort(-np.abs(new - old))[:VALUES]
        return {"shares": [(now.values[name][value], old[value], new[value]) for value in shown_values]}
    both = np.stack([one.quantiles[at].double().numpy() for one in (schema.glimpses, now)])
    blanks = [float(one.blanks[at]) for one in (schema.glimpses, now)]
    if np.isnan(both).any():
        return {"shares": [("(blank)", *blanks)]} if max(blanks) else {}
    low, high, dated = both[:, 1].min(), both[:, -2].max(), isinstance(columns[at], Age | Date)
    by_factors = not dated and low > 0 and high > 200 * low
    edges = np.geomspace(low, high, BINS + 1) if by_factors else np.linspace(low, high + (high == low), BINS + 1)
    counts = [np.histogram(one.clip(edges[0], edges[-1]), edges)[0] / len(one) for one in both]
    bars = np.array([[*(own * (1 - blank)), 0, blank] for own, blank in zip(counts, blanks, strict=True)])
    ticks = [shown(edge, dated) for edge in edges[:: BINS // 2]]
    return {"before": bars[0] / bars.max(), "now": bars[1] / bars.max(), "ticks": ticks, "blanks": max(blanks) > 0}
