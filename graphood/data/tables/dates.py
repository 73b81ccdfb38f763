"""Reading cells as dates, as people and programs write them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphood.data.tables.numbers import MISSING, looks_numeric, numbers
from graphood.data.tables.table import Cells, holds_numbers, name_words

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?!\d)(.*)")
DATE = re.compile(
    r"(\d{4}-\d\d?-\d\d?|\d{4}/\d\d?/\d\d?|\d{4}\.\d\d?\.\d\d?|\d{4}-\d\d|\d{8}T\d{6}Z?"
    r"|(\d\d?-\d\d?-|\d\d?/\d\d?/|\d\d?\.\d\d?\.)(\d\d){1,2}"
    rf"|([a-z]+,? )?(\d\d?\w{{0,2}}\.?[ -]{MONTH},?[ -]|{MONTH} \d\d?\w{{0,2}},? )(\d\d){{1,2}})(,?[ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
NO_END, NO_DATE = 339_000, -700_000  # days: the year 2898 and later, as 9999-12-31; and the first, as 0001-01-01
EARLIEST, LATEST = 7300, 47_500  # days: 1990 and 2100, between which most dates lie if they are numbers
DATE_LIKE = (  # words in a column's name
    "at birth birthday born created date dated datetime day dob dt due end ended epoch expiration expires expiry joined"
    " last login modified month on period published registered seen signup since start started time timestamp ts"
    " unix until updated when"
)
NAMES = set(DATE_LIKE.split())
SURE_NAMES = {"date", "dob", "birthday", "created", "joined", "seen", "updated", "expires", "modified"}


def looks_dated(cells: Cells) -> bool:
    """Most cells are written as dates."""
    if holds_numbers(cells.array):
        return False
    dated = pc.match_substring_regex(cells.sample, f"^(?:{DATE.pattern})$", ignore_case=True).true_count
    return 2 * dated > pc.is_in(pc.utf8_lower(cells.sample), pa.array([*MISSING, "infinity"])).false_count


def numbered_days(values: np.ndarray, name: str | None) -> np.ndarray | None:
    """The days that numbers stand for, or None if they are not dates. With no `name`, they are known to be."""
    if np.fmax.reduce(values, initial=0) < 10_000:  # as most numbers are
        return None
    words, values = NAMES if name is None else set(name_words(name)), np.where(values == 0, np.nan, values)
    middle = np.nanmedian(values)
    for form, digits in (("%Y%m%d", 8), ("%Y%m%d%H%M%S", 14), ("%Y%m", 6)):
        if 1900 <= middle // 10 ** (digits - 4) <= 9999 and not (values % 1 > 0).any():
            distinct, places = np.unique(values, return_inverse=True)
            texts = pd.Series([f"{value:.0f}" for value in distinct])
            found = _days(pd.to_datetime(texts, format=form, errors="coerce"))
            named = words & NAMES or (digits == 8 and len(distinct) >= 20)  # no other numbers avoid the 13th month so
            if named and (np.isposinf(found) | (found < LATEST) | np.isnan(distinct)).all():
                return found[places]
    units = [(86_400 * 1000**power, 0) for power in range(4)] if words & NAMES else []  # Unix times
    for a_day, origin in units + ([(1, -25_569)] if words & SURE_NAMES else []):  # and a spreadsheet's
        found = _bounded(values / a_day + origin)
        if len(ended := found[np.isfinite(found)]):
            low, high = np.quantile(ended, [0.05, 0.95] if name else [0.5, 0.5])
            if (EARLIEST if name else 365) < low and high < LATEST:
                return found
    return None


def days(cells: Cells) -> np.ndarray:
    """Days since 1970, with NaN for a blank and infinity for "no end"."""
    if pa.types.is_timestamp(cells.array.type) or pa.types.is_date(cells.array.type):
        return _days(
            cells.array.cast(pa.timestamp("us", getattr(cells.array.type, "tz", None)), safe=False).to_pandas()
        )
    if holds_numbers(cells.array) or (not looks_dated(cells) and looks_numeric(cells)):
        values = numbers(cells)
        if (found := numbered_days(values, None)) is None:
            cells.refuse_kind(~np.isnan(values) & (values != 0), "a date")
        return np.full(len(values), np.nan) if found is None else found
    try:
        return _days(cells.text.cast(pa.timestamp("us")).to_pandas())
    except pa.ArrowInvalid:
        return _written_days(cells)


def _written_days(cells: Cells) -> np.ndarray:
    texts, places = cells.distinct()
    parts = [YEAR_LAST.fullmatch(text) for text in texts]
    day_first = _day_first(cells, parts, places)
    spelt = pd.Series([_year_first(part, day_first) if part else text for text, part in zip(texts, parts, strict=True)])
    spelt = spelt.where([bool(DATE.fullmatch(text) or (len(text) == 8 and text.isdigit())) for text in texts])
    values = np.full(len(texts), np.nan)
    for form in ("ISO8601", "mixed"):
        left = np.isnan(values) & spelt.notna().to_numpy()
        values[left] = _days(pd.to_datetime(spelt[left], format=form, utc=True, errors="coerce"))
    values[[text.lower() == "infinity" or "9999" in text[:10] for text in texts]] = np.inf
    blank = [text.lower() in MISSING or text.startswith(("0000-", "0001-")) for text in texts]
    cells.refuse_kind(np.append(np.isnan(values) & ~np.array(blank, bool), False)[places], "a date")
    return np.append(values, np.nan)[places]


def _days(times: pd.Series) -> np.ndarray:
    moments = (times.dt.tz_convert(None) if times.dt.tz else times).to_numpy("datetime64[us]")
    return _bounded((moments - np.datetime64(0, "us")) / np.timedelta64(1, "D"))


def _bounded(values: np.ndarray) -> np.ndarray:
    return np.where(values >= NO_END, np.inf, np.where(values <= NO_DATE, np.nan, values))


def _day_first(cells: Cells, parts: list[re.Match[str] | None], places: np.ndarray) -> bool:
    """01/02/2024 could be either of two days. The column's other cells decide, or else other columns, or training."""
    table = cells.table
    if table.given.day_first is not None:
        return table.given.day_first
    doubtful = [place for place, part in enumerate(parts) if part and int(part[1]) != int(part[3])]
    if not doubtful:
        return False
    if (shown := _order_shown(cells)) is None:
        others = {_order_shown(other) for other in table.written()} - {None}
        shown = others.pop() if len(others) == 1 else table.usual.day_first if table.trained else None
    if shown is None:
        cells.refuse(np.isin(places, doubtful), "is ambiguous; set dataset.day_first=true or dataset.day_first=false")
    if not table.trained:
        table.usual.day_first = shown
    return bool(shown)


def _order_shown(cells: Cells) -> bool | None:
    """Whether the day comes first, if some cell can only be read one way."""
    late, year = r"(1[3-9]|[23]\d)", r"[-/.](\d\d){1,2}(\D|$)"
    if pc.match_substring_regex(cells.text, rf"^({late}[-/]|\d\d?\.)\d\d?{year}").true_count:
        return True
    return False if pc.match_substring_regex(cells.text, rf"^\d\d?[-/]{late}{year}").true_count else None


def _year_first(part: re.Match[str], day_first: bool) -> str:
    first, _, second, year, time = part.groups()
    century = "" if len(year) == 4 else "20" if int(year) < 69 else "19"
    month, day = (second, first) if day_first else (first, second)
    return f"{century}{year}-{month:0>2}-{day:0>2}{time}"
