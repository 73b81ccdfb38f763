"""The encoders of categories, tags and text. They keep values and words only as hashes."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array

from graphood.data.tables.columns import Column, Encoded
from graphood.data.tables.lists import tags
from graphood.data.tables.table import Cells
from graphood.data.tables.words import hashed, hashed_values, words

MOST_CATEGORIES, MOST_WORDS = 256, 4000  # with a feature of their own
RARELY = 0.005  # a new category is a sign of shift only if at most this share of nodes is expected to bring one
BLANK = hashed([""])[0]


@dataclass
class Category(Column):
    """A feature for each common value, a blank being one, and one for all others. Case does not matter."""

    kind = "category"
    common: list[int]
    rare: list[int] | None  # None if new values are to be expected

    @staticmethod
    def parse(cells: Cells) -> np.ndarray:
        texts, places = cells.distinct()
        return hashed_values([*texts, ""])[places]

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        known, counts = _by_frequency(values[rows])
        common = min(MOST_CATEGORIES, int((counts > 1).sum()))
        # The share of values that were seen once estimates how often a new one comes (Good, 1953).
        closed = (counts == 1).sum() <= max(1, RARELY * counts.sum())
        return cls(name, known[:common].tolist(), known[common:].tolist() if closed else None)

    @property
    def width(self) -> int:
        return len(self.common) + 1

    @property
    def tells_nothing(self) -> bool:
        return self.blank_share == 1 or not self.common

    def encode(self, values: np.ndarray) -> Encoded:
        place, blank = _places(values, self.common + (self.rare or [])), values == BLANK
        feature = np.where(place < 0, len(self.common), place.clip(max=len(self.common)))
        entries = (np.ones(len(place), np.float32), feature, np.arange(len(place) + 1))
        unseen = None if self.rare is None else (place < 0) & ~blank
        return Encoded(csr_array(entries, (len(place), self.width)), blank, unseen)

    def __str__(self) -> str:
        return f"{self.kind}, {len(self.common)} common values"


class Bag(NamedTuple):
    """Every word or tag of a column."""

    rows: np.ndarray  # that each is in
    places: np.ndarray  # of each among the distinct ones
    distinct: np.ndarray  # their hashes
    size: int  # of the column

    @classmethod
    def of(cls, cells: Cells, rows: np.ndarray, items: pa.Array, exact: bool) -> Self:
        encoded = items.dictionary_encode()
        distinct = (hashed if exact else hashed_values)(encoded.dictionary.to_numpy(zero_copy_only=False))
        return cls(rows, encoded.indices.to_numpy(), distinct, len(cells.array))

    def presence(self, vocabulary: list[int]) -> csr_array:
        places = _places(self.distinct, vocabulary)[self.places]
        known = places >= 0
        entries = (np.ones(known.sum(), np.float32), (self.rows[known], places[known]))
        return csr_array(entries, (self.size, len(vocabulary))).sign()


@dataclass
class Text(Column):
    """Which of the commonest words a cell holds, weighted by their rarity, and scaled to a length of 2."""

    kind = "text"
    least = 2  # times that a word must occur
    words: list[int]
    weights: list[float]
    unspaced: bool = True  # whether scripts without spaces are cut into signs

    @staticmethod
    def parse(cells: Cells, unspaced: bool = True) -> Bag:
        return Bag.of(cells, *words(cells.text, unspaced), exact=True)

    def read(self, cells: Cells) -> Bag:
        return self.parse(cells) if self.unspaced else Text.parse(cells, unspaced=False)

    @classmethod
    def fit(cls, name: str, values: Bag, rows: np.ndarray) -> Self:
        known, counts = _by_frequency(values.distinct[values.places[np.isin(values.rows, rows)]])
        vocabulary = known[counts >= cls.least][:MOST_WORDS].tolist()
        holders = values.presence(vocabulary)[rows].sum(axis=0)
        return cls(name, vocabulary, (1 + np.log((1 + len(rows)) / (1 + holders))).tolist())

    @property
    def width(self) -> int:
        return len(self.words)

    @property
    def tells_nothing(self) -> bool:
        return not self.words

    def encode(self, values: Bag) -> Encoded:
        weighted = values.presence(self.words) * np.array(self.weights, np.float32)
        lengths = np.sqrt(weighted.power(2).sum(axis=1)).clip(min=1e-9)
        return Encoded(
            csr_array(weighted * (2 / lengths[:, None])), np.bincount(values.rows, minlength=values.size) == 0
        )

    def __str__(self) -> str:
        return f"{self.kind}, {len(self.words)} words"


@dataclass
class Codes(Text):
    """Addresses, paths and the like: the parts that many of them share, such as a domain."""

    kind = "codes"
    least = 10

    def __str__(self) -> str:
        return f"{self.kind}, {len(self.words)} common parts"


@dataclass
class Tags(Text):
    """Text whose words are the items of a list."""

    kind = "tags"

    @staticmethod
    def parse(cells: Cells, unspaced: bool = True) -> Bag:
        return Bag.of(cells, *tags(cells), exact=False)

    def __str__(self) -> str:
        return f"{self.kind}, {len(self.words)} common ones"


def _by_frequency(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    distinct, counts = np.unique(hashes, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return distinct[order], counts[order]


def _places(hashes: np.ndarray, known: list[int]) -> np.ndarray:
    """Of each hash's first entry in `known`, or -1."""
    distinct, first = np.unique(np.array(known, np.int64), return_index=True)
    return np.append(first, -1)[pd.Index(distinct).get_indexer(hashes)]
