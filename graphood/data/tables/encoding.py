"""How a node table becomes features. It is fitted on the training table, and never again."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import scipy.sparse

from graphood.data.tables.columns import KINDS, Column, Encoded
from graphood.data.tables.dates import numbered_days
from graphood.data.tables.glimpses import Glimpses, Glimpsing
from graphood.data.tables.kinds import kind_and_values
from graphood.data.tables.meaning import Meaning
from graphood.data.tables.qualities import Category, Text
from graphood.data.tables.quantities import Age, Date, Number, export_time
from graphood.data.tables.stacking import set_aside, stacked
from graphood.data.tables.table import Table, listed, name_key
from graphood.errors import GraphoodError
from graphood.graph import Finding

MORE_BLANKS, MANY_MORE_BLANKS = 0.05, 0.2  # shares of the rows: from the first it is named, from the second a shift
FEW_DATES = 20


@dataclass
class Features:
    """A table's N x d features, in the order of its ids, and what was odd in it."""

    x: np.ndarray | scipy.sparse.csr_array
    unseen: np.ndarray  # of each node, in words, a value that training never saw the like of; else ""
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    glimpses: Glimpses | None = None


@dataclass
class Encoding:
    """The fitted encoder of each feature column."""

    columns: list[Column]
    dates_decay: bool = False  # releases up to 0.2 took every date for a day in the calendar

    @classmethod
    def fit(
        cls, table: Table, options: Mapping[int, str | None], rows: np.ndarray, text_model: str | None = None
    ) -> tuple[Self, Features]:
        """`options` has the positions of the feature columns, with None for a kind to guess. Only `rows` are fitted."""
        columns, blocks, unused, glimpsing = [], [], [], Glimpsing(rows)
        for position in sorted(options, key=lambda at: _natural(table.header[at])):  # whatever their order in the file
            cells = table[position]
            kind, values = kind_and_values(cells, options[position])
            column = kind.fit(cells.name, values, rows)
            block = set_aside(column.encode(values))
            column.blank_share = float(block.blank[rows].mean()) if block.blank.any() else 0.0
            if column.tells_nothing:
                unused.append(column.name)
            else:
                columns.append(column)
                blocks.append(block)
                glimpsing.add(column, values, block)
            if text_model and kind is Text:
                columns.append(Meaning.of(cells.name, text_model))
                blocks.append(set_aside(columns[-1].encode(columns[-1].read(cells))))
                glimpsing.add(columns[-1], values, blocks[-1])
        if text_model and not any(isinstance(column, Meaning) for column in columns):
            raise GraphoodError(f"dataset.text_model has no effect: {table.name} has no text; dataset.texts names some")
        why = f"{listed(unused)} cannot be used: each is empty, or nothing in it repeats"
        if not columns:
            raise GraphoodError(f"{table.name} has no feature column" + (f"; {why}" if unused else ""))
        encoding = cls(columns)
        features = encoding._join(table, blocks)
        features.glimpses = glimpsing.done()
        features.notes += [f"the columns {why}"] if unused else []
        return encoding, features

    def encode(self, table: Table) -> Features:
        blocks, findings, notes = [], list[Finding](), []
        glimpsing = Glimpsing(np.arange(len(table)) if table.order is None else table.order)
        for column in self.columns:
            if column.tells_nothing and isinstance(column, Number):  # an earlier release kept empty columns
                values = np.full(len(table), np.nan)
            else:
                values = column.read(table[table.require(column.name, "a feature of the model")])
            blocks.append(set_aside(column.encode(values)))
            glimpsing.add(column, values, blocks[-1])
            if isinstance(column, Category):
                glimpsing.name_values(column, table[table.require(column.name, "")])
            findings += filter(
                None, [_new_blanks(column, blocks[-1]), _decayed(column, values) if self.dates_decay else None]
            )
            if isinstance(column, Age) and 0 < np.isfinite(values).sum() < FEW_DATES:
                notes.append(f"{column.name} has too few dates to tell the export's time, so their ages are a guess")
        features = self._join(table, blocks)
        features.glimpses = glimpsing.done()
        features.findings, features.notes = findings, notes + [f"{one.column} {one.how}" for one in findings]
        return features

    @property
    def owners(self) -> list[Column]:
        """The column of each feature."""
        return [column for column in self.columns for _ in range(column.width)]

    def store(self) -> list[dict[str, Any]]:
        return [{"kind": column.kind, "fields": vars(column)} for column in self.columns]

    @classmethod
    def restore(cls, stored: Iterable[dict[str, Any]], dates_decay: bool) -> Self:
        return cls([KINDS[column["kind"]](**column["fields"]) for column in stored], dates_decay)

    def _join(self, table: Table, blocks: list[Encoded]) -> Features:
        unseen = np.full(len(table), "", dtype=object)
        for column, block in zip(self.columns, blocks, strict=True):
            if block.unseen is not None and block.unseen.any():
                rows = np.flatnonzero(block.unseen & (unseen == ""))
                values = table[table.require(column.name, "")].shown(rows)
                unseen[rows] = [
                    f"its {column.name}, {value!s:.40}, is unlike any value in training" for value in values
                ]
            if column.blank_share == 0 and block.blank.any():
                unseen[block.blank & (unseen == "")] = f"its {column.name} is blank, and none was in training"
        order = np.arange(len(table)) if table.order is None else table.order
        return Features(stacked(blocks, order), unseen[order])


def _new_blanks(column: Column, block: Encoded) -> Finding | None:
    if (before := column.blank_share) is None or not block.blank.any():
        return None
    now, spread = float(block.blank.mean()), (before * (1 - before)) ** 0.5
    beyond_chance = now - before - 4 * spread / len(block.blank) ** 0.5
    if beyond_chance < MORE_BLANKS and (now < 1 or before > 0.95):
        return None
    how = f"is {now:.0%} blank, and was {before:.0%} in training"
    return Finding(column.name, how, (now - before) / (spread + 0.1), beyond_chance >= MANY_MORE_BLANKS or now == 1)


def _decayed(column: Column, values: Any) -> Finding | None:
    if isinstance(column, Date):
        later = export_time(values) > column.last + 1
    elif isinstance(column, Number) and numbered_days(values, column.name) is not None:
        largest = column.high - (column.high - column.low) / 4  # less its margin
        later = 2 * math.asinh((export_time(values) - column.centre) / (2 * column.scale)) > largest + 1e-3
    else:
        return None
    how = "has later dates than in training, which this model's release read as fixed days; it must be retrained"
    return Finding(column.name, how, 0.0, whole=True) if later else None


def _natural(name: str) -> tuple[str, str]:
    """x2 comes before x10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name_key(name)), name
