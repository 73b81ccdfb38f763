"""Telling a column's kind from its cells."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graphood.data.tables.columns import Column
from graphood.data.tables.dates import looks_dated, numbered_days
from graphood.data.tables.lists import looks_like_intervals, looks_like_tags, looks_like_vectors
from graphood.data.tables.meaning import Meaning
from graphood.data.tables.numbers import looks_numeric, numbers
from graphood.data.tables.qualities import MOST_CATEGORIES, Category, Codes, Tags, Text
from graphood.data.tables.quantities import Age, Date, Number, Vector
from graphood.data.tables.table import Cells, holds_lists, holds_numbers
from graphood.data.tables.words import UNSPACED

# The kinds that a column may get when an option names it.
ALLOWED = {
    "numbers": (Number, Date, Vector),
    "categories": (Category, Tags),
    "dates": (Age, Date),
    "texts": (Text, Meaning),
}


def kind_and_values(cells: Cells, option: str | None) -> tuple[type[Column], Any]:
    """`option` is the one that names the column, if any does."""
    kind = _named(cells, option) if option else _guessed(cells)
    if kind is Number and not option:
        values = numbers(cells)
        return (Number, values) if (dates := numbered_days(values, cells.name)) is None else (Age, dates)
    return kind, kind.parse(cells)


def _named(cells: Cells, option: str) -> type[Column]:
    if option == "numbers" and not holds_numbers(cells.array):
        if holds_lists(cells.array) or (not looks_numeric(cells) and looks_like_vectors(cells)):
            return Vector
        return Date if looks_dated(cells) else Number
    return Tags if holds_lists(cells.array) else ALLOWED[option][0]


def _guessed(cells: Cells) -> type[Column]:
    if holds_numbers(cells.array):
        return Number
    if holds_lists(cells.array):
        return Vector if looks_like_vectors(cells) else Tags
    if looks_dated(cells):
        return Age
    if looks_numeric(cells):
        return Category if _holds_codes(cells.text) else Number
    if looks_like_intervals(cells):
        return Category
    if looks_like_vectors(cells):
        return Vector
    if looks_like_tags(cells):
        return Tags
    filled = cells.text.drop_null()
    counted = filled.value_counts()
    distinct, counts = counted.field("values"), counted.field("counts").to_numpy()
    wordy = 2 * pc.match_substring_regex(distinct, rf"\p{{Zs}}|{UNSPACED}{{4}}").true_count > len(distinct)
    if wordy and len(distinct) > min(MOST_CATEGORIES, len(filled) / 4):
        return Text
    if 2 * counts[counts > 1].sum() >= len(filled):
        return Category
    return Text if pc.match_substring_regex(cells.sample, UNSPACED).true_count else Codes


def _holds_codes(text: pa.Array) -> bool:
    """Some have leading zeros, as postcodes do."""
    return bool(pc.match_substring_regex(text.filter(pc.starts_with(text, "0")), r"^0\d+$").true_count)
