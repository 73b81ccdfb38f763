"""One encoder for each kind of column. It is fitted once, and its fields are stored in `model.ckpt`."""

import re
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from graphood.data.tables.dates import days, looks_dated
from graphood.data.tables.numbers import finite, looks_numeric, numbers, plain_numbers
from graphood.data.tables.table import Cells, holds_numbers

SAMPLE = 2048  # rows that a number's centre and scale come from
MOST_CATEGORIES, MOST_WORDS = 256, 2000  # with a feature of their own
BEYOND = 0.5  # a number is new if it lies this share of the encoded range outside it
RARELY = 0.005  # a new category is a sign of shift only if at most this share of nodes is expected to bring one


class Encoded(NamedTuple):
    features: list[np.ndarray] | csr_array  # dense columns, or a sparse block
    unseen: np.ndarray | None = None  # a mask of the cells that training never saw the like of


@dataclass
class Column:
    """`parse` turns cells into the values that `fit` and `encode` take. `fit` sees only the `rows` of the source."""

    kind: ClassVar[str]
    name: str


@dataclass
class Number(Column):
    """2 asinh((x - median) / 2 scale): linear near the median, and logarithmic in the tails. Zeros stay sparse."""

    kind = "number"
    centre: float
    scale: float
    low: float  # encoded values below it, or above `high`, are unlike any in training
    high: float
    blanks: bool
    boolean: bool

    parse = staticmethod(numbers)

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        source = values if len(rows) == len(values) else values[rows]
        if blanks := bool(np.isnan(source).any()):
            rows = rows[~np.isnan(values[rows])]
            source = values[rows]
        if not len(rows):
            return cls(name, 0.0, 1.0, -np.inf, np.inf, blanks, boolean=False)
        extremes, sample = np.array([source.min(), source.max()]), values[rows[:: 1 + len(rows) // SAMPLE]]
        centre = _median(sample)
        distances = np.abs(sample[sample != centre] - centre)
        scale = 1.5 * (_median(distances) if len(distances) else float(np.ptp(extremes)) or 1.0)
        low, high = _squash(extremes, centre, scale).tolist()
        margin = BEYOND * (high - low if len(distances) >= 5 else max(high - low, 2))  # a few values show no range
        boolean = extremes.tolist() == [0, 1] and scale == 1.5
        return cls(name, centre, scale, low - margin, high + margin, blanks, boolean)

    @property
    def width(self) -> int:
        return 1 + self.blanks

    def encode(self, values: np.ndarray) -> Encoded:
        blank, squashed = np.isnan(values), _squash(values, self.centre, self.scale)
        unseen = (squashed < self.low) | (squashed > self.high)
        squashed[blank] = 0
        return Encoded([squashed, blank][: self.width], unseen)

    def __str__(self) -> str:
        return ("boolean" if self.boolean else self.kind) + ", with blanks" * self.blanks


@dataclass
class Date(Column):
    """Its place in the training range, from -0.5 to 0.5. A later date counts as the last one."""

    kind = "date"
    first: float
    last: float
    blanks: bool

    parse = staticmethod(days)

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        blank = np.isnan(values[rows])
        known = [0.0] if blank.all() else values[rows][~blank]
        return cls(name, float(np.min(known)), float(np.max(known)), bool(blank.any()))

    @property
    def width(self) -> int:
        return 1 + self.blanks

    def encode(self, values: np.ndarray) -> Encoded:
        span = self.last - self.first
        place = (values.clip(self.first, self.last) - self.first - span / 2) / (span or 1)
        return Encoded([np.nan_to_num(place), np.isnan(values)][: self.width])

    def __str__(self) -> str:
        return self.kind + ", with blanks" * self.blanks


@dataclass
class Category(Column):
    """A feature for each common value, a blank being one, and one for all others. Case does not matter."""

    kind = "category"
    common: list[str]
    rare: list[str] | None  # None if new values are to be expected

    @staticmethod
    def parse(cells: Cells) -> np.ndarray:
        texts, places = cells.distinct()
        return np.array([*(normalize("NFC", plain_name(text)).casefold() for text in texts), ""], dtype=object)[places]

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        names, counts = _by_frequency(pa.array(values[rows], pa.string()))
        common = min(MOST_CATEGORIES, int((counts > 1).sum()))
        # The share of values that were seen once estimates how often a new one comes (Good, 1953).
        closed = (counts == 1).sum() <= max(1, RARELY * counts.sum())
        return cls(name, names[:common], names[common:] if closed else None)

    @property
    def width(self) -> int:
        return len(self.common) + 1

    def encode(self, values: np.ndarray) -> Encoded:
        known = pa.array(self.common + (self.rare or []), pa.string())
        place = pc.index_in(pa.array(values, pa.string()), known).fill_null(len(known)).to_numpy()
        entries = (np.ones(len(place), np.float32), place.clip(max=len(self.common)), np.arange(len(place) + 1))
        unseen = None if self.rare is None else (place == len(known)) & (values != "")
        return Encoded(csr_array(entries, (len(place), self.width)), unseen)

    def __str__(self) -> str:
        return f"{self.kind}, {len(self.common)} common values"


@dataclass
class Text(Column):
    """Which of the commonest words a cell holds, weighted by their rarity, and scaled to a length of 2."""

    kind = "text"
    words: list[str]
    weights: list[float]

    @staticmethod
    def parse(cells: Cells) -> np.ndarray:
        return cells.text.fill_null("").to_numpy(zero_copy_only=False)

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        words, counts = _by_frequency(_words(values[rows])[1])
        words = words[: min(MOST_WORDS, int((counts > 1).sum()))]
        holders = _presence(values[rows], words).sum(axis=0)
        return cls(name, words, (1 + np.log((1 + len(values[rows])) / (1 + holders))).tolist())

    @property
    def width(self) -> int:
        return len(self.words)

    def encode(self, values: np.ndarray) -> Encoded:
        weighted = _presence(values, self.words) * np.array(self.weights, np.float32)
        lengths = np.sqrt(weighted.power(2).sum(axis=1)).clip(min=1e-9)
        return Encoded(csr_array(weighted * (2 / lengths[:, None])))

    def __str__(self) -> str:
        return f"{self.kind}, {len(self.words)} words"


AnyColumn = Number | Date | Category | Text
KINDS: dict[str, type[AnyColumn]] = {kind.kind: kind for kind in (Number, Date, Category, Text)}


def guess(cells: Cells) -> tuple[type[AnyColumn], np.ndarray]:
    """A column's kind, and its parsed values."""
    if (values := plain_numbers(cells)) is not None and not _has_leading_zeros(cells):
        return Number, finite(cells, values)
    kind: type[AnyColumn]
    if looks_dated(cells):
        kind = Date
    elif looks_numeric(cells) and not _has_leading_zeros(cells):
        kind = Number
    else:
        filled = cells.text.drop_null()
        distinct = filled.unique()
        wordy = 2 * pc.match_substring(distinct, " ").true_count > len(distinct)
        kind = Text if wordy and len(distinct) > min(MOST_CATEGORIES, len(filled) / 4) else Category
    return kind, kind.parse(cells)


def plain_name(text: str) -> str:
    """pandas writes the class 3 as 3.0 once its column has a blank."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", text)


def _has_leading_zeros(cells: Cells) -> bool:
    """As postcodes do."""
    if holds_numbers(cells.array):
        return False
    return any(text and text[0] == "0" and len(text) > 1 and text.isdigit() for text in cells.array[:50].to_pylist())


def _squash(values: np.ndarray, centre: float, scale: float) -> np.ndarray:
    return 2 * np.arcsinh(((values - centre) * (0.5 / scale)).clip(-1e30, 1e30).astype(np.float32))


def _median(values: np.ndarray) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2])


def _by_frequency(values: pa.Array) -> tuple[list[str], np.ndarray]:
    counted = pa.Table.from_struct_array(values.value_counts())
    counted = counted.sort_by([("counts", "descending"), ("values", "ascending")])
    return counted["values"].to_pylist(), counted["counts"].to_numpy()


def _words(texts: np.ndarray) -> tuple[np.ndarray, pa.Array]:
    """Every word, and the row that it is in."""
    split = pc.split_pattern_regex(pc.utf8_lower(pa.array(texts, pa.large_string())), r"[^\p{L}\p{M}\p{N}]+")
    words = split.flatten()
    filled = pc.not_equal(words, "")
    return pc.list_parent_indices(split).filter(filled).to_numpy(), words.filter(filled)


def _presence(texts: np.ndarray, vocabulary: list[str]) -> csr_array:
    rows, words = _words(texts)
    places = pc.index_in(words, pa.array(vocabulary, words.type)).fill_null(-1).to_numpy()
    known = places >= 0
    counts = csr_array((np.ones(known.sum(), np.float32), (rows[known], places[known])), (len(texts), len(vocabulary)))
    return counts.sign()
