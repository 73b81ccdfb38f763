"""The encoders of numbers, vectors and dates."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from graphood.data.tables.columns import Column, Encoded
from graphood.data.tables.dates import days
from graphood.data.tables.lists import vectors
from graphood.data.tables.numbers import numbers
from graphood.data.tables.table import Cells

SAMPLE = 2048  # rows that a number's centre and scale come from
BEYOND = 0.5  # a number is new if it lies this share of the encoded range outside it
FAR, GAP = 7, 5  # encoded; a number is wild if it is 33 scales out, and 12 times as far as the next one
MANY = 10  # rows, from which one wild number is a mark for a blank
RECENT = 0.98  # the quantile of a column's dates that stands for the export's time


@dataclass
class Number(Column):
    """2 asinh((x - median) / 2 scale): linear near the median, and logarithmic in the tails. Zeros stay sparse.

    A blank is 0, and so is a wild value, which would else overturn its neighbours' predictions.
    """

    kind = "number"
    centre: float
    scale: float
    low: float  # encoded values below it, or above `high`, are unlike any in training
    high: float
    blanks: bool
    boolean: bool
    mark: float | None = None  # a number that stands for a blank, as -999

    parse = staticmethod(numbers)

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        source = values if len(rows) == len(values) else values[rows]
        least, most = float(source.min()), float(source.max())
        if blanks := least != least:
            if not len(rows := rows[~np.isnan(values[rows])]):
                return cls(name, 0.0, 1.0, -np.inf, np.inf, blanks, boolean=False)
            source = values[rows]
            least, most = float(source.min()), float(source.max())
        sample = _without_mark(np.sort(values[rows[:: 1 + len(rows) // SAMPLE]]))
        centre = float(sample[(len(sample) - 1) // 2])
        distances = np.abs(sample[sample != centre] - centre)
        scale = 1.5 * (_median(distances) if len(distances) else most - least or 1.0)
        low, high = (2 * math.asinh(max(-1e30, min((end - centre) / (2 * scale), 1e30))) for end in (least, most))
        mark = None
        if max(-low, high) > FAR:
            low, high, mark = _tame(np.sort(source), centre, scale)
        margin = BEYOND * (high - low if len(distances) >= 5 else max(high - low, 2))  # a few values show no range
        boolean = (least, most, scale) == (0, 1, 1.5)
        return cls(name, centre, scale, low - margin, high + margin, blanks or mark is not None, boolean, mark)

    @property
    def width(self) -> int:
        return 1 + self.blanks

    def encode(self, values: np.ndarray) -> Encoded:
        blank, squashed = np.isnan(values), _squash(values, self.centre, self.scale)
        if self.low <= squashed.min() and squashed.max() <= self.high and self.mark is None:  # with NaN, it is not so
            return Encoded([squashed, blank][: self.width], blank)
        if self.mark is not None:
            blank |= values == self.mark
        squashed[blank] = 0
        unseen = ~blank & ((squashed < self.low) | (squashed > self.high))
        if unseen.any():
            # A whole column in another unit is left as it is, for the verdict to see and an adapter to undo.
            one_value = 10 * (values[unseen] != _median(values[unseen])).sum() <= unseen.sum()
            if one_value or abs(_median(squashed[~blank])) < 1:
                squashed[unseen] = 0
        return Encoded([squashed, blank][: self.width], blank, unseen)

    def __str__(self) -> str:
        marked = "" if self.mark is None else f", and {self.mark:g} as one"
        return ("boolean" if self.boolean else self.kind) + (f", with blanks{marked}" if self.blanks else "")


@dataclass
class Vector(Column):
    """Each entry as a `Number`."""

    kind = "vector"
    entries: list[dict[str, Any]]  # their fields
    blanks: bool

    parse = staticmethod(vectors)

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        entries = [vars(Number.fit(name, entry, rows)) for entry in values.T]
        return cls(name, entries, bool(np.isnan(values).all(axis=1)[rows].any()))

    def read(self, cells: Cells) -> np.ndarray:
        return vectors(cells, len(self.entries))

    @property
    def width(self) -> int:
        return len(self.entries) + self.blanks

    def encode(self, values: np.ndarray) -> Encoded:
        each = [Number(**fields).encode(entry) for fields, entry in zip(self.entries, values.T, strict=True)]
        blank, unseen = np.isnan(values).all(axis=1), [one.unseen for one in each if one.unseen is not None]
        features = [*(one.features[0] for one in each), blank][: self.width]
        return Encoded(features, blank, np.any(unseen, axis=0) if unseen else None)

    def __str__(self) -> str:
        return f"{self.kind} of {len(self.entries)}" + (", with blanks" if self.blanks else "")


@dataclass
class Age(Column):
    """The days from a date to the column's recent ones in the same export, squashed as a `Number` is.

    An age beyond training's counts as the nearest one there. "No end" counts as the latest date, and is marked.
    """

    kind = "age"
    reach: float  # days beyond most of a column's dates, from which one is a slip that does not show the time
    centre: float
    scale: float
    youngest: float
    oldest: float
    blanks: bool
    endless: bool

    parse = staticmethod(days)

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        source = values[rows]
        dated = _dated(source)
        reach = 2 * float(np.ptp(np.quantile(dated, [0.1, 0.9]))) + 1
        ages = export_time(values, reach) - dated
        number, blanks, endless = Number.fit(name, ages, np.arange(len(ages))), np.isnan(source), np.isinf(source)
        youngest, oldest = np.quantile(ages, [0.002, 0.998]).tolist()
        return cls(name, reach, number.centre, number.scale, youngest, oldest, bool(blanks.any()), bool(endless.any()))

    @property
    def width(self) -> int:
        return 1 + self.blanks + self.endless

    def encode(self, values: np.ndarray) -> Encoded:
        ages = (export_time(values, self.reach) - values).clip(self.youngest, self.oldest)
        blank, features = np.isnan(values), [np.nan_to_num(_squash(ages, self.centre, self.scale))]
        features += [mask for mask, used in ((blank, self.blanks), (np.isinf(values), self.endless)) if used]
        return Encoded(features, blank)

    def __str__(self) -> str:
        return (
            "date, as an age" + (", with blanks" if self.blanks else "") + (', with "no end"' if self.endless else "")
        )


@dataclass
class Date(Column):
    """A day in the calendar: its place in the training range, from -0.5 to 0.5. A later one counts as the last."""

    kind = "date"
    first: float
    last: float
    blanks: bool

    parse = staticmethod(days)

    @classmethod
    def fit(cls, name: str, values: np.ndarray, rows: np.ndarray) -> Self:
        source = values[rows]
        dated = _dated(source)
        return cls(name, float(dated.min()), float(dated.max()), bool(np.isnan(source).any()))

    @property
    def width(self) -> int:
        return 1 + self.blanks

    def encode(self, values: np.ndarray) -> Encoded:
        span, blank = self.last - self.first, np.isnan(values)
        place = (values.clip(self.first, self.last) - self.first - span / 2) / (span or 1)
        return Encoded([np.nan_to_num(place), blank][: self.width], blank)

    def __str__(self) -> str:
        return "date, in the calendar" + (", with blanks" if self.blanks else "")


def export_time(values: np.ndarray, reach: float = np.inf) -> float:
    dated = _dated(values)
    sound = dated[dated <= np.quantile(dated, 0.8, method="higher") + reach]
    return float(np.quantile(sound, RECENT, method="higher"))


def _dated(values: np.ndarray) -> np.ndarray:
    """Less blanks and "no end". A column with nothing else counts as day 0."""
    return dated if len(dated := values[np.isfinite(values)]) else np.zeros(1)


def _without_mark(ordered: np.ndarray) -> np.ndarray:
    """Without a first or last value that lies far from all others. If many rows held it, it would set the scale."""
    first, end = ordered.searchsorted(ordered[0], "right"), ordered.searchsorted(ordered[-1])
    if first >= end:
        return ordered
    if ordered[first] - ordered[0] > 20 * (ordered[-1] - ordered[first]) and first >= MANY:
        return ordered[first:]
    far = ordered[-1] - ordered[end - 1] > 20 * (ordered[end - 1] - ordered[0]) and len(ordered) - end >= MANY
    return ordered[:end] if far else ordered


def _tame(ordered: np.ndarray, centre: float, scale: float) -> tuple[float, float, float | None]:
    """The encoded range without the wild values at its ends, and the one of those that marks a blank, if any does."""
    squashed, first, end, mark = _squash(ordered, centre, scale), 0, len(ordered), None
    for gap in (np.flatnonzero(np.diff(squashed) > GAP) + 1).tolist():
        above = squashed[gap] > FAR
        beyond = ordered[gap:] if above else ordered[:gap]
        marks = beyond[0] == beyond[-1] and len(beyond) >= MANY
        if (above or squashed[gap - 1] < -FAR) and (marks or len(beyond) <= len(ordered) // 50):
            first, end = (first, min(end, gap)) if above else (gap, end)
            mark = float(beyond[0]) if marks else mark
    return float(squashed[first]), float(squashed[end - 1]), mark


def _squash(values: np.ndarray, centre: float, scale: float) -> np.ndarray:
    with np.errstate(over="ignore"):
        halves = np.multiply(values - centre, 0.5 / scale, out=np.empty(len(values), np.float32), casting="same_kind")
    np.arcsinh(halves.clip(-1e30, 1e30, out=halves), out=halves)
    return np.add(halves, halves, out=halves)


def _median(values: np.ndarray) -> float:
    return float(np.sort(values)[(len(values) - 1) // 2])
