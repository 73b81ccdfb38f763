"""Cutting text into words, and the forms in which values are compared and kept."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"  # scripts with no spaces
INVISIBLE = re.compile("[\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\N{WORD JOINER}\u200e\u200f\ufeff]")


def words(text: pa.Array, unspaced: bool) -> tuple[np.ndarray, pa.Array]:
    """Every word, and the row that it is in. With `unspaced`, those scripts give each sign and each pair of signs."""
    if unspaced := unspaced and bool(pc.match_substring_regex(text, UNSPACED).true_count):
        text = pc.replace_substring_regex(text, f"({UNSPACED})", r" \1 ")
    lists = pc.split_pattern_regex(pc.utf8_lower(text), r"[^\p{L}\p{M}\p{N}]+")
    filled = pc.not_equal(lists.flatten(), "")
    rows, found = pc.list_parent_indices(lists).filter(filled).to_numpy(), lists.flatten().filter(filled)
    if not unspaced:
        return rows, found
    sign = np.asarray(pc.match_substring_regex(found, UNSPACED))
    first = np.flatnonzero(sign[:-1] & sign[1:] & (rows[:-1] == rows[1:]))
    pairs = pc.binary_join_element_wise(found.take(first), found.take(first + 1), pa.scalar("", found.type))
    return np.concatenate([rows, rows[first]]), pa.concat_arrays([found, pairs])


def plain(text: str) -> str:
    """With one kind of space, and nothing invisible. pandas writes 3 as 3.0 once its column has a blank."""
    text = " ".join((text if text.isascii() else INVISIBLE.sub("", normalize("NFC", text))).split())
    return text[:-2] if text.endswith(".0") and text[:-2].removeprefix("-").isdigit() else text


def hashed(texts: Sequence[str] | np.ndarray) -> np.ndarray:
    """64-bit SipHashes. A model keeps its values, words and ids only so."""
    return pd.util.hash_array(np.asarray(texts, dtype=object), categorize=False).view(np.int64)


def hashed_values(texts: Sequence[str]) -> np.ndarray:
    """Of categories and tags, whose case does not matter."""
    return hashed([plain(text).casefold() for text in texts])
