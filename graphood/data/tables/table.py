"""Columns of cells, which know where they came from."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property, lru_cache, partial
from typing import NoReturn
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphood.errors import GraphoodError

SAMPLE = 2000  # cells that decide a column's kind
PART = 2**22  # rows
UNNAMED = re.compile(r"column \d+|Unnamed: \d+")  # as we, and as pandas, call a column without a name


@dataclass
class Habits:
    """How to read cells that could mean two things: 1,234 and 01/02/2024. None is not known."""

    decimal: str | None = None
    day_first: bool | None = None


@dataclass(eq=False)
class Table:
    """A header, and an Arrow array for each column."""

    name: str
    header: list[str]
    arrays: list[pa.Array]  # of any type; they may be in chunks, which are joined one column at a time
    row_number: Callable[[int], int]  # as the user would count it
    delimiter: str | None = None  # of a text file, whose first row may be no header
    index: Collection[str] = ()  # the columns that were a data frame's index
    given: Habits = field(default_factory=Habits)  # by the user, now
    usual: Habits = field(default_factory=Habits)  # of the training table; in training, reading fills them in
    features: Collection[str] | None = None  # the columns whose cells may show the habits; None is all
    trained: bool = False  # whether a model has fixed the columns' kinds
    order: np.ndarray | None = None  # of the rows by id

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __getitem__(self, position: int) -> Cells:
        return Cells(self, self.header[position], joined(self.arrays[position]))

    def parts(self, rows: int | None = None) -> Iterator[Table]:
        """Runs of rows, for a table whose columns are too long to join. Each counts its rows as the whole does."""
        if len(self) <= (rows := rows or PART):
            yield self
            return
        for start in range(0, len(self), rows):
            arrays = [array.slice(start, rows) for array in self.arrays]
            yield replace(self, arrays=arrays, row_number=partial(self._row_number_from, start), order=None)

    def _row_number_from(self, start: int, index: int) -> int:
        return self.row_number(start + index)

    def find(self, name: str) -> int | None:
        """A column's position. Case, and spaces for underscores, matter only where two names differ in nothing else."""
        found = self._positions.get(name_key(name), [])
        found = [position for position in found if self.header[position] == name] or found
        if len(found) > 1:
            raise GraphoodError(f"{self.name} has {len(found)} columns named {name}")
        return found[0] if found else None

    def require(self, name: str, role: str) -> int:
        if (position := self.find(name)) is not None:
            return position
        close = get_close_matches(name, self.header, n=1)
        hint = f"did you mean {close[0]}?" if close else f"its columns are {listed(self.header)}"
        raise GraphoodError(f"{self.name} has no column {name}, {role}; {hint}")

    def written(self) -> list[Cells]:
        """The feature columns that hold text."""
        keys = None if self.features is None else set(map(name_key, self.features))
        columns = (self[at] for at, array in enumerate(self.arrays) if holds_text(array))
        return [cells for cells in columns if keys is None or name_key(cells.name) in keys]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.header):
            positions.setdefault(name_key(name), []).append(position)
        return positions


@dataclass(eq=False)
class Cells:
    """One column."""

    table: Table
    name: str
    array: pa.Array

    @cached_property
    def text(self) -> pa.Array:
        """What a CSV file would hold: trimmed, and null where blank."""
        try:
            text = pc.utf8_trim_whitespace(_as_text(self.array))
        except pa.ArrowException as error:
            problem = f"cells of type {self.array.type} are neither numbers, text nor lists of those"
            raise GraphoodError(
                f"{self.table.name}, column {self.name}: {problem}; spread them over columns, or use dataset.drop"
            ) from error
        return pc.if_else(pc.equal(text, ""), None, text)

    @cached_property
    def sample(self) -> pa.Array:
        """Filled cells, evenly from the rows in the order of their ids. So the order of a file changes no guess."""
        rows = np.arange(len(self.array)) if self.table.order is None else self.table.order
        rows = rows[np.asarray(self.text.is_valid())[rows]]
        return self.text.take(rows[:: 1 + len(rows) // SAMPLE])

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The different texts, and each cell's place among them, which is -1 for a blank."""
        encoded = self.text.dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()

    def refuse(self, wrong: np.ndarray | pa.Array, problem: str) -> None:
        """Stop at the first cell of the mask `wrong`, if there is one."""
        if (wrong := np.asarray(wrong)).any():
            first, *others = np.flatnonzero(wrong)
            self.stop(int(first), problem + (f" (and {len(others)} more like it)" if others else ""))

    def refuse_kind(self, wrong: np.ndarray | pa.Array, kind: str) -> None:
        way = "train again with the column" if self.table.trained else "name the column"
        self.refuse(wrong, f"is not {kind}; mend it, or {way} in dataset.categories or dataset.drop")

    def shown(self, rows: np.ndarray) -> list[str | None]:
        if holds_lists(self.array):
            return [None if cell is None else str(cell) for cell in self.array.take(rows).to_pylist()]
        return Cells(self.table, self.name, self.array.take(rows)).text.to_pylist()

    def stop(self, row: int, problem: str) -> NoReturn:
        (value,) = self.shown(np.array([row]))
        shown = "a blank" if value is None else repr(value[:60])
        raise GraphoodError(
            f"{self.table.name}, row {self.table.row_number(row)}, column {self.name}: {shown} {problem}"
        )


def _as_text(array: pa.Array) -> pa.Array:
    if isinstance(array.type, pa.UuidType) or array.type == pa.binary(16):
        from uuid import UUID

        cells = getattr(array, "storage", array).to_pylist()
        return pa.array([cell and str(UUID(bytes=cell)) for cell in cells], pa.large_string())
    if not pa.types.is_floating(array.type):
        return array.cast(pa.large_string())
    array = pc.if_else(
        pc.is_nan(array := array.cast(pa.float32()) if array.type == pa.float16() else array), None, array
    )
    whole = pc.and_(pc.equal(pc.floor(array), array), pc.less(pc.abs(array), 2.0**53))  # Arrow would write 1e+10
    digits = pc.if_else(whole, array, None).cast(pa.int64(), safe=False).cast(pa.large_string())
    return pc.coalesce(digits, array.cast(pa.large_string()))


def joined(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(array, pa.ChunkedArray):
        return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    return array


def holds_numbers(array: pa.Array) -> bool:
    return pa.types.is_floating(array.type) or pa.types.is_integer(array.type)


def holds_text(array: pa.Array) -> bool:
    return array.type in (pa.string(), pa.large_string())


def holds_lists(array: pa.Array) -> bool:
    return isinstance(array.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", normalize("NFC", name)).strip().casefold()


def name_words(name: str) -> list[str]:
    """`lastSeen`, `last_seen` and `:LAST SEEN(User)` are all last, seen."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|\(.*\)", " ", name)
    return re.findall(r"[^\W_]+", spaced.casefold())


def listed(names: Collection[str], most: int = 8) -> str:
    return ", ".join([*names] if len(names) <= most else [*[*names][:most], "..."])
