"""How a node table becomes features. It is fitted on the training table, and never again."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, Self

import numpy as np
import scipy.sparse

from graphood.data.tables.columns import KINDS, AnyColumn, Encoded, guess
from graphood.data.tables.table import Table
from graphood.errors import GraphoodError


@dataclass
class Features:
    x: np.ndarray | scipy.sparse.csr_array
    unseen: np.ndarray  # of each node, in words, a value that training never saw the like of; else ""


@dataclass
class Encoding:
    columns: list[AnyColumn]

    @classmethod
    def fit(cls, table: Table, kinds: Mapping[int, str | None], rows: np.ndarray) -> tuple[Self, Features]:
        """`kinds` has the positions of the feature columns, with None for a kind to guess. Only `rows` are fitted."""
        columns, blocks = [], []
        for position, name in kinds.items():
            cells = table[position]
            kind, values = (KINDS[name], KINDS[name].parse(cells)) if name else guess(cells)
            columns.append(kind.fit(cells.name, values, rows))
            blocks.append(columns[-1].encode(values))
        if not sum(column.width for column in columns):
            raise GraphoodError(f"{table.name} has no feature column")
        encoding = cls(columns)
        return encoding, encoding._join(table, blocks)

    def encode(self, table: Table) -> Features:
        positions = [table.require(column.name, "a feature of the model") for column in self.columns]
        pairs = zip(self.columns, positions, strict=True)
        return self._join(table, [column.encode(column.parse(table[position])) for column, position in pairs])

    @property
    def owners(self) -> list[AnyColumn]:
        """The column of each feature."""
        return [column for column in self.columns for _ in range(column.width)]

    def store(self) -> list[dict[str, Any]]:
        return [{"kind": column.kind, "fields": asdict(column)} for column in self.columns]

    @classmethod
    def restore(cls, stored: Iterable[dict[str, Any]]) -> Self:
        return cls([KINDS[column["kind"]](**column["fields"]) for column in stored])

    def _join(self, table: Table, blocks: list[Encoded]) -> Features:
        unseen = np.full(len(table), "", dtype=object)
        for column, block in zip(self.columns, blocks, strict=True):
            if block.unseen is not None and block.unseen.any():
                rows = np.flatnonzero(block.unseen & (unseen == ""))
                values = table[table.require(column.name, "")].text.take(rows).to_pylist()
                unseen[rows] = [f"its {column.name}, {value[:40]}, is unlike any value in training" for value in values]
        parts: list[Any] = []
        for dense, group in groupby((block.features for block in blocks), key=lambda one: isinstance(one, list)):
            run = list(group)
            parts += [np.array([column for one in run for column in one], np.float32).T] if dense else run
        if all(isinstance(part, np.ndarray) for part in parts):
            return Features(parts[0], unseen)
        return Features(scipy.sparse.hstack(list(map(scipy.sparse.csr_array, parts)), format="csr"), unseen)
