"""Cells that hold several values: vectors and tags."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphood.data.tables.table import Cells, holds_lists, holds_numbers

BRACKETED = r"(?s)^(\[.*\]|\{[^:]*\}|\(.*[,;].*\))$"
INTERVAL = r"^(\([^,]*,[^,]*\]|\[[^,]*,[^,]*\))$"  # as pandas.cut writes them
NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|nan|NaN)"
NUMBERS = rf"^[\[({{]?\s*{NUMBER}([\s,;|]+({NUMBER}|\.\.\.))+,?\s*[\])}}]?$"


def looks_like_intervals(cells: Cells) -> bool:
    return 2 * pc.match_substring_regex(cells.sample, INTERVAL).true_count > len(cells.sample)


def looks_like_vectors(cells: Cells) -> bool:
    """Lists of numbers. Whole numbers are tags, unless they come in brackets and are always as many."""
    if holds_lists(cells.array):
        lists, values = cells.array, cells.array.flatten()
        return holds_numbers(values) and (pa.types.is_floating(values.type) or _have_one_length(lists))
    sample = cells.sample
    if 2 * pc.match_substring_regex(sample[:200], NUMBERS).true_count <= len(sample[:200]):
        return False
    bracketed = pc.match_substring_regex(sample, BRACKETED).true_count == len(sample)
    return bool(pc.match_substring(sample, ".").true_count) or (bracketed and _have_one_length(_numerals(sample)))


def vectors(cells: Cells, length: int | None = None) -> np.ndarray:
    """N x length, with NaN for a blank."""
    lists = cells.array
    if not holds_lists(lists):
        cells.refuse(pc.match_substring(cells.text, "...").fill_null(False), "was cut short when it was saved")
        lists = _numerals(cells.text)
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    length = length or max(1, int(np.bincount(lengths[lengths > 0], minlength=1).argmax()))
    cells.refuse_kind((lengths > 0) & (lengths != length), f"a vector of {length} numbers")
    try:
        numbers = lists.flatten().cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        cells.refuse_kind(pc.invert(pc.match_substring_regex(cells.text, NUMBERS)).fill_null(False), "a vector")
        raise
    values = np.full((len(lengths), length), np.nan, order="F")
    values[lengths > 0] = numbers.reshape(-1, length)
    cells.refuse(np.isinf(values).any(axis=1), "holds an infinite number")
    return values


def looks_like_tags(cells: Cells) -> bool:
    """Lists whose items come again and again. `Paris, France` is no list, since its parts always come together."""
    if holds_lists(cells.array):
        return True
    sample = cells.sample
    if 2 * pc.match_substring_regex(sample, BRACKETED).true_count > len(sample):
        return True
    if 10 * pc.match_substring_regex(sample, "[;|,]").true_count < len(sample):
        return False
    counts = _split(sample)[1].value_counts().field("counts").to_numpy()
    listed = pc.match_substring_regex(sample, r"[;|]|,\S").true_count or len(counts) < len(sample.unique())
    return bool(listed) and counts[counts > 1].sum() >= 0.8 * counts.sum()


def tags(cells: Cells) -> tuple[np.ndarray, pa.Array]:
    """Every tag, and the row that it is in."""
    if not holds_lists(cells.array):
        return _split(cells.text)
    items = Cells(cells.table, cells.name, cells.array.flatten()).text
    lengths = pc.list_value_length(cells.array).fill_null(0).to_numpy()
    return np.arange(len(lengths)).repeat(lengths)[np.asarray(items.is_valid())], items.drop_null()


def _split(text: pa.Array) -> tuple[np.ndarray, pa.Array]:
    lists = pc.split_pattern_regex(pc.utf8_trim(text, "[]{}()"), r"""[;|,]|['"]\s+['"]""")
    items = pc.utf8_trim(lists.flatten(), "'\" \t\r\n\N{NO-BREAK SPACE}")
    filled = pc.not_equal(items, "")
    return pc.list_parent_indices(lists).filter(filled).to_numpy(), items.filter(filled)


def _numerals(text: pa.Array) -> pa.Array:
    for mark in ",;|":
        text = pc.replace_substring(text, mark, " ")
    text = pc.utf8_trim(text, "[]{}() \r\n")
    return pc.ascii_split_whitespace(pc.if_else(pc.equal(text, ""), None, text))


def _have_one_length(lists: pa.Array) -> bool:
    return len(set(pc.list_value_length(lists).unique().to_pylist()) - {None}) == 1
