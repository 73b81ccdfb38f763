"""`report.html`: one page that needs no other file and runs no script."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from graphood.report.table import Table, cell

TOP, BINS = 25, 48


@dataclass
class Section:
    """What the page says of one graph."""

    name: str
    verdict: dict[str, Any]
    nodes: pd.DataFrame  # as in scores.csv
    clean: np.ndarray  # the calibration nodes' scores

    @property
    def flagged(self) -> pd.DataFrame:
        return self.nodes[self.nodes["flagged"] == 1]

    @property
    def top(self) -> list[dict[str, Any]]:
        return self.flagged.nlargest(TOP, "score").to_dict("records")

    @property
    def reasons(self) -> dict[str, int]:
        """The commonest, with the value taken out of those that name one."""
        general = self.flagged["reason"].str.replace(
            r"(?s), .*, is unlike any value", " is unlike any value", regex=True
        )
        return general.value_counts().head(8).to_dict()

    @property
    def histogram(self) -> dict[str, Any]:
        """Heights are shares of the tallest bar. The outer bars hold all that lies beyond them."""
        scores = self.nodes["score"].to_numpy(float)
        both = (np.quantile(values, [0.002, 0.97]) for values in (scores, self.clean))
        low, high = (extreme(ends) for extreme, ends in zip((min, max), zip(*both, strict=True), strict=True))
        edges = np.linspace(low, high + 0.3 * (high - low) + 1e-6, BINS + 1)

        def shares(values: np.ndarray, total: int) -> np.ndarray:
            return np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / total

        bars = {
            "all": shares(scores, len(scores)),
            "flagged": shares(self.flagged["score"].to_numpy(float), len(scores)),
            "clean": shares(self.clean.astype(float), len(self.clean)),
        }
        tallest = max(heights.max() for heights in bars.values())
        return {name: heights / tallest for name, heights in bars.items()} | {"ticks": edges[:: BINS // 4]}


def render(title: str, tables: Sequence[Table], notes: Sequence[str], sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    environment.filters["cell"] = cell
    return environment.get_template("page.html").render(title=title, tables=tables, notes=notes, sections=sections)
