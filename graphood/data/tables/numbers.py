"""Reading cells as numbers, as people write them."""

from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphood.data.tables.table import Cells, Table, holds_numbers

MISSING = ("na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "-", "\\n")
TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
INFINITE = r"^[+-]?inf(inity)?$"


def _pattern(mark: str, group: str) -> str:
    return rf"^[+-]?((\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?%?$"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # by decimal mark


_marks: WeakKeyDictionary[Table, set[str]] = WeakKeyDictionary()


def looks_numeric(cells: Cells) -> bool:
    """Most cells are numbers. A few words among them are mistakes to report, and do not make a category."""
    text = _bare(cells.sample).drop_null()
    numbers = pc.or_(*(pc.match_substring_regex(text, pattern) for pattern in PATTERNS.values()))
    return 2 * pc.or_(numbers, pc.is_in(text, pa.array(list(TRUTHS)))).true_count >= len(text)


def numbers(cells: Cells) -> np.ndarray:
    """Float64, with NaN for a blank."""
    values = _plain_numbers(cells)
    values = _written_numbers(cells) if values is None else values
    cells.refuse(np.isinf(values), "is infinite")
    return values


def _plain_numbers(cells: Cells) -> np.ndarray | None:
    """The column, if it can be read at full speed."""
    if holds_numbers(cells.array):
        return cells.array.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)
    try:
        values = cells.text.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    dotted = cells.text.filter(pc.match_substring(cells.text, "."))
    surely_point = cells.table.given.decimal != "," and pc.match_substring_regex(dotted[:99], PATTERNS[","]).false_count
    return values if surely_point or not len(dotted) else None


def _written_numbers(cells: Cells) -> np.ndarray:
    text = _bare(cells.text)
    truth = pc.index_in(text, pa.array(list(TRUTHS)))
    text = pc.coalesce(pa.array(list(TRUTHS.values()), text.type).take(truth), text)
    fits = {mark: pc.match_substring_regex(text, pattern).fill_null(True) for mark, pattern in PATTERNS.items()}
    mark = _decimal_mark(cells, text, fits)
    if fits[mark].false_count:
        cells.refuse(pc.match_substring_regex(text, INFINITE).fill_null(False), "is infinite")
        cells.refuse_kind(pc.invert(fits[mark]), "a number")
    digits = pc.replace_substring(pc.replace_substring(text, "," if mark == "." else ".", ""), ",", ".")
    values = pc.utf8_rtrim(digits, "%").cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(pc.ends_with(text, "%").fill_null(False), values / 100, values)


def _decimal_mark(cells: Cells, text: pa.Array, fits: dict[str, pa.Array]) -> str:
    """1,234 could be either of two numbers. The column's other cells decide, or else other columns, or training."""
    table = cells.table
    if table.given.decimal:
        return table.given.decimal
    if fits["."].true_count != fits[","].true_count:
        return max(fits, key=lambda mark: fits[mark].true_count)
    doubtful = pc.and_(pc.match_substring_regex(text, "[.,]"), fits["."]).fill_null(False)
    if not doubtful.true_count:
        return "."
    if len(marks := marks_shown(table)) == 1:
        return next(iter(marks))
    if table.trained and table.usual.decimal:
        return table.usual.decimal
    # Where commas are not in use a dot is a point, unless it is as in 950 beside 1.349 and 2.100.
    grouped = doubtful.true_count >= 20 and pc.match_substring_regex(text, r"^\d{3}$").true_count
    if marks or grouped or table.delimiter == ";" or pc.match_substring(text, ",").true_count:
        cells.refuse(doubtful, "is ambiguous; set dataset.decimal=point or dataset.decimal=comma")
    return "."


def marks_shown(table: Table) -> set[str]:
    """The decimal marks that some column of numbers can only be read with."""
    if table not in _marks:
        marks = set()
        for cells in table.written():
            text = _bare(cells.sample).drop_null()
            point, comma = (pc.match_substring_regex(text, pattern).true_count for pattern in PATTERNS.values())
            if point != comma and max(point, comma) == len(text):
                marks.add("." if point > comma else ",")
        floats = (array.to_numpy(False) for array in table.arrays if array.type == pa.float64() and table.delimiter)
        if any((np.modf(values)[0] > 0).any() for values in floats):
            marks.add(".")
        if table.features is None:  # the file is still being parsed
            return marks
        _marks[table] = marks
    return _marks[table]


def _bare(text: pa.Array) -> pa.Array:
    """Lower case, with no currency sign or spaces between thousands, and null for the words that mean a blank."""
    text = pc.replace_substring(pc.utf8_lower(text), "\N{MINUS SIGN}", "-")
    if pc.match_substring_regex(text, r"[\p{Sc}\p{Zs}'\x{2019}(]").true_count:
        text = pc.replace_substring_regex(text, r"\p{Zs}*(\p{Sc}\p{Zs}*|(%))|[\p{Zs}'\x{2019}](\d{3})", r"\2\3")
        text = pc.replace_substring_regex(text, r"^\(([\d.,]+)\)$", r"-\1")
    return pc.if_else(pc.is_in(text, pa.array(MISSING, text.type)), None, text)
