"""Reading cells as numbers, as people write them."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphood.data.tables.table import Cells, Table, holds_numbers

MISSING = ("na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "-", "\\n")
TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
INFINITE = r"^[+-]?inf(inity)?$"
SAMPLE = 2000  # cells that decide whether a column holds numbers


def _pattern(mark: str, group: str) -> str:
    return rf"^[+-]?((\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?%?$"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # by decimal mark


def plain_numbers(cells: Cells) -> np.ndarray | None:
    """The column, if it can be read at full speed. Blanks are NaN."""
    if not holds_numbers(cells.array) and (cells.table.delimiter == ";" or cells.table.options.decimal == ","):
        return None
    try:
        return cells.array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def looks_numeric(cells: Cells) -> bool:
    """Most cells are numbers. A few words among them are mistakes to report, and do not make a category."""
    text = _bare(cells.text.drop_null()[:SAMPLE]).drop_null()
    numbers = pc.or_(*(pc.match_substring_regex(text, pattern) for pattern in PATTERNS.values()))
    return 2 * pc.or_(numbers, pc.is_in(text, pa.array(list(TRUTHS)))).true_count >= len(text)


def numbers(cells: Cells) -> np.ndarray:
    """Float64, with NaN for a blank."""
    values = plain_numbers(cells)
    return finite(cells, _written_numbers(cells) if values is None else values)


def finite(cells: Cells, values: np.ndarray) -> np.ndarray:
    cells.refuse(np.isinf(values), "is infinite")
    return values


def _written_numbers(cells: Cells) -> np.ndarray:
    text = _bare(cells.text)
    truth = pc.index_in(text, pa.array(list(TRUTHS)))
    text = pc.coalesce(pa.array(list(TRUTHS.values()), text.type).take(truth), text)
    fits = {mark: pc.match_substring_regex(text, pattern).fill_null(True) for mark, pattern in PATTERNS.items()}
    mark = _decimal_mark(cells, text, fits)
    if fits[mark].false_count:
        cells.refuse(pc.match_substring_regex(text, INFINITE).fill_null(False), "is infinite")
        cells.refuse(pc.invert(fits[mark]), "is not a number; mend it, or name the column in dataset.categories")
    digits = pc.replace_substring(pc.replace_substring(text, "," if mark == "." else ".", ""), ",", ".")
    values = pc.utf8_rtrim(digits, "%").cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(pc.ends_with(text, "%").fill_null(False), values / 100, values)


def _decimal_mark(cells: Cells, text: pa.Array, fits: dict[str, pa.Array]) -> str:
    """1,234 could be either of two numbers. Then the column's other cells decide, or else the other columns'."""
    table = cells.table
    if table.options.decimal:
        return table.options.decimal
    if fits["."].true_count != fits[","].true_count:
        return max(fits, key=lambda mark: fits[mark].true_count)
    doubtful = pc.and_(pc.match_substring_regex(text, "[.,]" if table.delimiter == ";" else ","), fits["."])
    if doubtful.true_count and not _mark_of_file(table):
        cells.refuse(doubtful.fill_null(False), "is ambiguous; set dataset.decimal=point or dataset.decimal=comma")
    return (doubtful.true_count and _mark_of_file(table)) or "."


@lru_cache(maxsize=1)
def _mark_of_file(table: Table) -> str | None:
    text = _bare(
        pa.concat_arrays([array[:200].cast(pa.large_string()) for array in table.arrays[1:]] or [table[0].text])
    )
    point, comma = (pc.match_substring_regex(text, pattern) for pattern in PATTERNS.values())
    marks = [
        mark
        for mark, only in zip(PATTERNS, (pc.and_not(point, comma), pc.and_not(comma, point)), strict=True)
        if only.true_count
    ]
    return marks[0] if len(marks) == 1 else None


def _bare(text: pa.Array) -> pa.Array:
    """Lower case, with no currency sign or spaces between thousands, and null for the words that mean a blank."""
    text = pc.replace_substring(pc.utf8_lower(text), "\N{MINUS SIGN}", "-")
    if pc.match_substring_regex(text, r"[\p{Sc}\p{Zs}'\x{2019}(]").true_count:
        text = pc.replace_substring_regex(text, r"\p{Zs}*(\p{Sc}\p{Zs}*|(%))|[\p{Zs}'\x{2019}](\d{3})", r"\2\3")
        text = pc.replace_substring_regex(text, r"^\(([\d.,]+)\)$", r"-\1")
    return pc.if_else(pc.is_in(text, pa.array(MISSING, text.type)), None, text)
