"""`report.html`: one page that needs no other file and runs no script."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphood.report.formats import template
from graphood.report.text import TextTable, cell

TOP, BINS = 25, 48


@dataclass
class Section:
    """What the page says of one graph."""

    name: str
    verdict: dict[str, Any]
    nodes: int
    flagged: int
    top: list[dict[str, Any]]
    reasons: dict[str, int]  # the commonest
    histogram: dict[str, Any]

    @classmethod
    def of(cls, name: str, verdict: dict[str, Any], nodes: pd.DataFrame, clean: np.ndarray) -> Section:
        """`nodes` is as in scores.csv, and `clean` has the calibration nodes' scores."""
        flagged = nodes[nodes["flagged"] == 1]
        counts = flagged["reason"].value_counts().loc[lambda counts: counts > 0]
        # The value is taken out of the reasons that name one.
        general = counts.index.astype(str).str.replace(
            r"(?s), .*, is unlike any value", " is unlike any value", regex=True
        )
        reasons = counts.groupby(general).sum().nlargest(8).to_dict()
        histogram = _histogram(nodes["score"].to_numpy(float), flagged["score"].to_numpy(float), clean.astype(float))
        top = flagged.nlargest(TOP, "score").to_dict("records")
        return cls(name, verdict, len(nodes), len(flagged), top, reasons, histogram)


def _histogram(scores: np.ndarray, flagged: np.ndarray, clean: np.ndarray) -> dict[str, Any]:
    """Heights are shares of the tallest bar. The outer bars hold all that lies beyond them."""
    both = (np.quantile(values, [0.002, 0.97]) for values in (scores, clean))
    low, high = (extreme(ends) for extreme, ends in zip((min, max), zip(*both, strict=True), strict=True))
    edges = np.linspace(low, high + 0.3 * (high - low) + 1e-6 * (1 + abs(high)), BINS + 1)

    def shares(values: np.ndarray, total: int) -> np.ndarray:
        return np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / total

    bars = {
        "all": shares(scores, len(scores)),
        "flagged": shares(flagged, len(scores)),
        "clean": shares(clean, len(clean)),
    }
    tallest = max(heights.max() for heights in bars.values())
    return {name: heights / tallest for name, heights in bars.items()} | {"ticks": edges[:: BINS // 4]}


def render(title: str, tables: Sequence[TextTable], notes: Sequence[str], sections: Sequence[Section]) -> str:
    return template("page.html").render(title=title, tables=tables, notes=notes, sections=sections, cell=cell)
