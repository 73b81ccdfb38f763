"""A few figures of each column, in its own units, by which two tables can be compared."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from graphood.data.tables.columns import Column, Encoded
from graphood.data.tables.qualities import BLANK, Category, Text
from graphood.data.tables.quantities import Age, Date, Number
from graphood.data.tables.table import Cells
from graphood.data.tables.words import hashed_values

QUANTILES, SAMPLE = 201, 10_000
LEVELS = np.linspace(0, 1, QUANTILES)
NONE = np.full(QUANTILES, np.nan)


@dataclass
class Glimpses:
    """A row for each of an encoding's columns."""

    rows: int
    blanks: Tensor  # the share of blank cells
    novel: Tensor  # and of those that hold no common value, no known word, or the date "no end"
    quantiles: Tensor  # of numbers, and of dates in days; else NaN
    values: dict[str, list[str]] = field(default_factory=dict)  # a category's common ones, as an export writes them


class Glimpsing:
    """Collects `Glimpses` of some rows of a table, a column at a time."""

    def __init__(self, rows: np.ndarray) -> None:
        self.count, self.sample = len(rows), rows[:: 1 + len(rows) // SAMPLE]
        self.shares, self.quantiles = list[tuple[float, float]](), list[np.ndarray]()
        self.values: dict[str, list[str]] = {}

    def add(self, column: Column, values: np.ndarray, block: Encoded) -> None:
        blank, quantiles, novel = block.blank[self.sample], NONE, 0.0
        if isinstance(column, Number | Age | Date):
            filled = values[self.sample]
            novel = 0.0 if isinstance(column, Number) else np.isinf(filled).mean()
            if len(filled := np.sort(filled[np.isfinite(filled) & ~blank])):
                quantiles = filled[(LEVELS * (len(filled) - 1) + 0.5).astype(int)]
        elif isinstance(column, Category | Text) and not isinstance(block.features, list):
            known = block.features[self.sample][:, : column.width - isinstance(column, Category)]
            novel = np.mean((np.diff(known.indptr) == 0) & ~blank)
        self.shares.append((np.count_nonzero(blank) / len(blank), novel))
        self.quantiles.append(quantiles)

    def name_values(self, column: Category, cells: Cells) -> None:
        texts = [*set(cells.shown(self.sample))]
        named = dict(zip(hashed_values([text or "" for text in texts]).tolist(), texts, strict=True))
        others = "(blank or other)" if None in texts and BLANK not in column.common else "(other)"
        self.values[column.name] = [*(named.get(value, "(gone)") or "(blank)" for value in column.common), others]

    def done(self) -> Glimpses:
        blanks, novel = torch.tensor(self.shares, dtype=torch.float32).T
        return Glimpses(self.count, blanks, novel, torch.from_numpy(np.array(self.quantiles)).float(), self.values)
