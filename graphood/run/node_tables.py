"""The tables with a row for each graph and node, as data frames and as CSV files."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from graphood.errors import reading
from graphood.graph import Graph
from graphood.run.adaptation import Outcome
from graphood.run.folder import atomically
from graphood.run.model import Model, Scores

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
SIGNED_NUMBER = re.compile(r"[+-]\d+(?:\.\d+)?")  # it starts like a formula, and is safe
TEXT_COLUMNS = ("graph", "node", "prediction", "before", "after", "adapted_prediction")


def score_table(model: Model, scores: Scores) -> pd.DataFrame:
    return _table(
        scores.graph,
        prediction=class_names(model, scores.logits),
        confidence=confidence(scores.logits),
        score=scores.score.numpy(),
        p_value=scores.p_value.numpy(),
        flagged=scores.flagged.int().numpy(),
        reason=scores.reason,
    )


def prediction_table(model: Model, outcome: Outcome) -> pd.DataFrame:
    return _table(
        outcome.graph,
        before=class_names(model, outcome.before),
        after=class_names(model, outcome.after.logits),
        confidence=confidence(outcome.after.logits),
    )


def class_names(model: Model, logits: Tensor) -> np.ndarray:
    return np.array(model.class_names, dtype=object)[logits.argmax(dim=1).numpy()]


def confidence(logits: Tensor) -> np.ndarray:
    return logits.softmax(dim=1).amax(dim=1).numpy()


def write_tables(path: Path, tables: Iterable[pd.DataFrame]) -> None:
    with atomically(path) as file:
        for number, table in enumerate(tables):
            texts = {name: as_text(table[name]) for name in TEXT_COLUMNS if name in table}
            table.assign(**texts).to_csv(file, header=number == 0, index=False)


def flagged_before(path: Path) -> dict[str, pd.Series]:
    """By graph, the ids that an earlier `scores.csv` flags, as they are written. `path` is the file or its folder."""
    path = path / "scores.csv" if path.is_dir() else path
    with reading(path):
        table = pd.read_csv(path, usecols=["graph", "node", "flagged"], dtype=str, keep_default_na=False)
    return {name: rows["node"][rows["flagged"] == "1"] for name, rows in table.groupby("graph")}


def as_text(cells: pd.Series) -> pd.Series:
    """A leading quote stops a spreadsheet from running a cell as a formula."""
    if cells.dtype.kind == "i":
        return cells
    risky = cells.str.startswith(FORMULA_STARTS)
    return cells.mask(risky, cells[risky].map(lambda text: text if SIGNED_NUMBER.fullmatch(text) else f"'{text}"))


def _table(graph: Graph, **columns: Any) -> pd.DataFrame:
    return pd.DataFrame({"graph": graph.name, "node": graph.node_ids, **columns})
