"""The tables with a row for each graph and node, as data frames and as CSV files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from torch import Tensor

from graphood.errors import reading
from graphood.files import atomically
from graphood.graph import Graph
from graphood.report.formats import FORMULA_STARTS, inert
from graphood.run.model import Model, Scores, categorical

ROWS_A_WRITE = 100_000
TEXT_COLUMNS = ("graph", "node", "prediction", "before", "after", "adapted_prediction")


def score_table(model: Model, graph: Graph, scores: Scores) -> pd.DataFrame:
    return _table(
        graph,
        prediction=class_names(model, scores.logits),
        confidence=confidence(scores.logits),
        score=scores.score.numpy(),
        p_value=scores.p_value.numpy(),
        flagged=scores.flagged.int().numpy(),
        reason=scores.reason,
    )


def prediction_table(model: Model, graph: Graph, before: Tensor, after: Tensor) -> pd.DataFrame:
    return _table(
        graph, before=class_names(model, before), after=class_names(model, after), confidence=confidence(after)
    )


def class_names(model: Model, logits: Tensor) -> pd.Categorical:
    return categorical(logits.argmax(dim=1), model.class_names)


def confidence(logits: Tensor) -> np.ndarray:
    return logits.softmax(dim=1).amax(dim=1).numpy()


def plain(table: pd.DataFrame) -> pd.DataFrame:
    """For a caller of the API: one graph's rows, with text as text."""
    return table.astype(dict.fromkeys(table.select_dtypes("category"), str)).drop(columns="graph")


def write_tables(path: Path, tables: Iterable[pd.DataFrame]) -> None:
    with atomically(path) as file:
        for number, table in enumerate(tables):
            for start in range(0, len(table), ROWS_A_WRITE):
                _write(file, table[start : start + ROWS_A_WRITE], header=number == start == 0)


def _write(file: BinaryIO, rows: pd.DataFrame, header: bool) -> None:
    """Arrow turns numbers into text ten times as fast as pandas, but would quote every text or none."""
    columns = []
    for name, cells in rows.items():
        if categories := isinstance(cells.dtype, pd.CategoricalDtype):
            cells, codes = cells.cat.categories.to_series(), cells.cat.codes.to_numpy()
        if cells.dtype.kind == "O":
            cells = _quoted(as_text(cells) if name in TEXT_COLUMNS else cells)
        column = pc.cast(pa.array(cells), pa.string())
        columns.append(column.take(codes) if categories else column)
    lines = pc.binary_join_element_wise(*columns, ",").to_pylist()
    file.write("\n".join([*[",".join(rows)] * header, *lines, ""]).encode())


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


def _table(graph: Graph, **columns: Any) -> pd.DataFrame:
    name = pd.Categorical.from_codes(np.zeros(graph.num_nodes, dtype=np.int8), [graph.name])
    return pd.DataFrame({"graph": name, "node": graph.node_ids, **columns}, copy=False)
