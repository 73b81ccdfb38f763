"""Columns of cells, which know where they came from."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import NoReturn
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphood.errors import GraphoodError


@dataclass(frozen=True)
class Options:
    """How to read cells that could mean two things. None takes the evidence of the file."""

    decimal: str | None = None
    day_first: bool | None = None


@dataclass(eq=False)
class Table:
    name: str
    header: list[str]
    arrays: list[pa.Array]  # text with nulls for empty cells, or numbers
    row_number: Callable[[int], int]  # as the user would count it
    delimiter: str = ","
    options: Options = Options()

    def __len__(self) -> int:
        return len(self.arrays[0])

    def __getitem__(self, position: int) -> Cells:
        return Cells(self, self.header[position], self.arrays[position])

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
        listed = ", ".join(self.header[:8]) + ", ..." * (len(self.header) > 8)
        hint = f"did you mean {close[0]}?" if close else f"its columns are {listed}"
        raise GraphoodError(f"{self.name} has no column {name}, {role}; {hint}")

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
        """Trimmed, and null where blank."""
        text = pc.utf8_trim_whitespace(self.array.cast(pa.large_string()))
        return pc.if_else(pc.equal(text, ""), None, text)

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The different texts, and each cell's place among them, which is -1 for a blank."""
        encoded = self.text.dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.fill_null(-1).to_numpy()

    def refuse(self, wrong: np.ndarray | pa.Array, problem: str) -> None:
        """Stop at the first cell of the mask `wrong`, if there is one."""
        if len(rows := np.flatnonzero(np.asarray(wrong))):
            self.stop(int(rows[0]), problem + (f" (and {len(rows) - 1} more like it)" if len(rows) > 1 else ""))

    def stop(self, row: int, problem: str) -> NoReturn:
        value = self.text[row].as_py()
        shown = "a blank" if value is None else repr(value[:60])
        raise GraphoodError(
            f"{self.table.name}, row {self.table.row_number(row)}, column {self.name}: {shown} {problem}"
        )


def holds_numbers(array: pa.Array) -> bool:
    """Rather than text."""
    return pa.types.is_integer(array.type) or pa.types.is_floating(array.type)


def name_key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", normalize("NFC", name)).strip().casefold()
