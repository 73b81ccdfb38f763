"""The files with a row for each graph and node."""

import json
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphood.data.tables.reader import read
from graphood.data.tables.table import name_key
from graphood.errors import GraphoodError, reading
from graphood.files import atomically
from graphood.report.formats import FORMULA_STARTS, inert

ROWS_A_WRITE = 100_000
MOST_SHOWN = 100  # columns, to someone who labels nodes
TEXT_COLUMNS = ("graph", "node", "prediction", "before", "after", "adapted_prediction", "label")


def write_tables(path: Path, tables: Iterable[pd.DataFrame]) -> None:
    """As CSV or as Parquet, by the path's ending."""
    batches = (table[start : start + ROWS_A_WRITE] for table in tables for start in range(0, len(table), ROWS_A_WRITE))
    with atomically(path) as file:
        if path.suffix == ".parquet":
            _write_parquet(file, batches)
        else:
            for number, rows in enumerate(batches):
                _write(file, rows, header=not number)


def _write_parquet(file: BinaryIO, batches: Iterator[pd.DataFrame]) -> None:
    """Text is as it was read, since no spreadsheet runs it. `candidates` is a list."""
    from pyarrow.parquet import ParquetWriter

    def column(name: str, cells: pd.Series) -> pa.Array:
        if not isinstance(cells.dtype, pd.CategoricalDtype):
            return pa.array(cells).cast(pa.string()) if cells.dtype.kind == "O" else pa.array(cells)
        words, codes = list(cells.cat.categories), cells.cat.codes.to_numpy()
        if name == "candidates":
            return pa.array(map(json.loads, words), pa.list_(pa.string())).take(codes)
        return pa.array(words, pa.string()).take(codes)

    tables = (pa.table({name: column(name, cells) for name, cells in rows.items()}) for rows in batches)
    first = next(tables, pa.table({}))
    with ParquetWriter(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.cast(first.schema))


def write_questions(path: Path, ids: np.ndarray, cells: pd.DataFrame | None) -> None:
    """With a byte order mark, by which a spreadsheet knows UTF-8."""
    shown = pd.DataFrame() if cells is None else cells.iloc[:, :MOST_SHOWN].fillna("").apply(as_text)
    shown = shown.rename(columns=lambda name: f"its {name}" if name_key(name) in ("node", "label") else name)
    with atomically(path) as file:
        file.write(BOM_UTF8)
        _write(file, pd.concat([pd.DataFrame({"node": ids, "label": ""}), shown], axis=1), header=True)


def has_answers(path: Path) -> bool:
    """Whether a file of questions may hold someone's work."""
    try:
        table = read(path, "answers")
        return bool(table[table.require("label", "")].text.is_valid().true_count)
    except GraphoodError:
        return path.exists()


def _write(file: BinaryIO, rows: pd.DataFrame, header: bool) -> None:
    """Arrow turns numbers into text ten times as fast as pandas, but would quote every text or none."""
    columns = []
    for name, cells in rows.items():
        if categories := isinstance(cells.dtype, pd.CategoricalDtype):
            cells, codes = cells.cat.categories.to_series(), cells.cat.codes.to_numpy()
        if cells.dtype.kind == "O":
            cells = _quoted(as_text(cells) if name in TEXT_COLUMNS else cells)
        column = pc.cast(pa.array(cells), pa.string()).fill_null("")
        columns.append(column.take(codes) if categories else column)
    lines = pc.binary_join_element_wise(*columns, ",").to_pylist()
    file.write("\n".join([*[",".join(_quoted(as_text(rows.columns.to_series())))] * header, *lines, ""]).encode())


def _quoted(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.str.contains('[",\r\n]'), '"' + cells.str.replace('"', '""') + '"')


def flagged_before(path: Path) -> dict[str, pd.Series]:
    """By graph, the ids that an earlier `scores.csv` flags, as they are written. `path` is the file or its folder."""
    if path.is_dir():
        path = path / "scores.parquet" if (path / "scores.parquet").exists() else path / "scores.csv"
    columns = ["graph", "node", "flagged"]
    with reading(path):
        if path.suffix == ".parquet":
            table = pd.read_parquet(path, columns=columns).astype(str).apply(as_text)
        else:
            table = pd.read_csv(path, usecols=columns, dtype=str, keep_default_na=False)
    return {name: rows["node"][rows["flagged"] == "1"] for name, rows in table.groupby("graph")}


def as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "i":
        return cells
    risky = cells.str.startswith(FORMULA_STARTS)
    return cells.mask(risky, cells[risky].map(inert))
