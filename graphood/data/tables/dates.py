"""Reading cells as dates, as people write them."""

import re

import numpy as np
import pandas as pd

from graphood.data.tables.numbers import MISSING
from graphood.data.tables.table import Cells

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?!\d)(.*)")
DATE = re.compile(
    rf"(\d{{4}}([-/.])\d\d?\2\d\d?|\d{{4}}-\d\d|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}"
    rf"|([a-z]+,? )?(\d\d?\w{{0,2}}\.?[ -]{MONTH},?[ -]|{MONTH} \d\d?\w{{0,2}},? )(\d\d){{1,2}})(,?[ T]\d\d?:\d\d.*)?",
    re.IGNORECASE,
)
SAMPLE = 500  # cells that decide whether a column holds dates


def looks_dated(cells: Cells) -> bool:
    sample = [text for text in cells.text.drop_null()[:SAMPLE].to_pylist() if not _is_missing(text)]
    return 2 * sum(bool(DATE.fullmatch(text)) for text in sample) > len(sample)


def days(cells: Cells) -> np.ndarray:
    """Days since 1970, with NaN for a blank."""
    texts, places = cells.distinct()
    parts = [YEAR_LAST.fullmatch(text) for text in texts]
    day_first = _day_first(cells, parts, places)
    spelt = pd.Series([_year_first(part, day_first) if part else text for text, part in zip(texts, parts, strict=True)])
    spelt = spelt.where([bool(DATE.fullmatch(text) or (len(text) == 8 and text.isdigit())) for text in texts])
    times = pd.to_datetime(spelt, format="ISO8601", utc=True, errors="coerce")
    if (other := times.isna() & spelt.notna()).any():
        times = times.astype("datetime64[us, UTC]")
        times[other] = pd.to_datetime(spelt[other], format="mixed", utc=True, errors="coerce")
    values = ((times - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)).to_numpy(float)
    wrong = [place for place in np.flatnonzero(np.isnan(values)) if not _is_missing(texts[place])]
    cells.refuse(np.isin(places, wrong), "is not a date; mend it, or name the column in dataset.categories")
    return np.append(values, np.nan)[places]


def _day_first(cells: Cells, parts: list[re.Match[str] | None], places: np.ndarray) -> bool:
    """01/02/2024 could be either of two days. Then the column's other cells decide."""
    if cells.table.options.day_first is not None:
        return cells.table.options.day_first
    pairs = {place: (int(part[1]), int(part[3]), part[2]) for place, part in enumerate(parts) if part}
    if any(first > 12 or mark == "." for first, _, mark in pairs.values()):
        return True
    if all(second <= 12 for _, second, _ in pairs.values()):
        doubtful = [place for place, (first, second, _) in pairs.items() if first != second]
        cells.refuse(np.isin(places, doubtful), "is ambiguous; set dataset.day_first=true or dataset.day_first=false")
    return False


def _year_first(part: re.Match[str], day_first: bool) -> str:
    first, _, second, year, time = part.groups()
    century = "" if len(year) == 4 else "20" if int(year) < 69 else "19"
    month, day = (second, first) if day_first else (first, second)
    return f"{century}{year}-{month:0>2}-{day:0>2}{time}"


def _is_missing(text: str) -> bool:
    return text.lower() in MISSING
