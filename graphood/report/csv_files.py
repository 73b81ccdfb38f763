"""The CSV files with a row for each graph and node."""

from codecs import BOM_UTF8
from collections.abc import Iterable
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
    with atomically(path) as file:
        for number, table in enumerate(tables):
            for start in range(0, len(table), ROWS_A_WRITE):
                _write(file, table[start : start + ROWS_A_WRITE], header=number == start == 0)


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
    path = path / "scores.csv" if path.is_dir() else path
    with reading(path):
        table = pd.read_csv(path, usecols=["graph", "node", "flagged"], dtype=str, keep_default_na=False)
    return {name: rows["node"][rows["flagged"] == "1"] for name, rows in table.groupby("graph")}


def as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "i":
        return cells
    risky = cells.str.startswith(FORMULA_STARTS)
    return cells.mask(risky, cells[risky].map(inert))
