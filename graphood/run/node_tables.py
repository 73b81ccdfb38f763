"""The CSV files with a row for each graph and node."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from torch import Tensor

from graphood.graph import Graph
from graphood.run.adaptation import Outcome
from graphood.run.folder import atomically
from graphood.run.model import Model, Scores

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_scores(path: Path, model: Model, scored: Iterable[Scores]) -> None:
    tables = (
        _table(
            scores.graph,
            prediction=_class_names(model, scores.logits),
            confidence=_confidence(scores.logits),
            score=scores.score.numpy(),
            p_value=scores.p_value.numpy(),
            flagged=scores.flagged.int().numpy(),
            reason=np.where(
                scores.flagged, np.array(scores.reasons, dtype=object)[scores.shares.argmax(dim=1).numpy()], ""
            ),
        )
        for scores in scored
    )
    _write(path, tables)


def write_predictions(path: Path, model: Model, outcomes: Iterable[Outcome]) -> None:
    tables = (
        _table(
            outcome.graph,
            before=_class_names(model, outcome.before),
            after=_class_names(model, outcome.after.logits),
            confidence=_confidence(outcome.after.logits),
        )
        for outcome in outcomes
    )
    _write(path, tables)


def _table(graph: Graph, **columns: np.ndarray) -> pd.DataFrame:
    ids = graph.node_ids
    node = ids if ids.dtype.kind == "i" else _as_text(ids.tolist())
    return pd.DataFrame({"graph": _as_text([graph.name])[0], "node": node, **columns})


def _class_names(model: Model, logits: Tensor) -> np.ndarray:
    return _as_text(model.class_names)[logits.argmax(dim=1).numpy()]


def _confidence(logits: Tensor) -> np.ndarray:
    return logits.softmax(dim=1).amax(dim=1).numpy()


def _as_text(texts: Sequence[str]) -> np.ndarray:
    """A leading quote stops a spreadsheet from running a cell as a formula."""
    return np.array([f"'{text}" if text.startswith(FORMULA_STARTS) else text for text in texts], dtype=object)


def _write(path: Path, tables: Iterable[pd.DataFrame]) -> None:
    with atomically(path) as file:
        for number, table in enumerate(tables):
            table.to_csv(file, header=number == 0, index=False)
