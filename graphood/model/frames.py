"""The tables with a row for each graph and node."""

from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from graphood.graph import Graph
from graphood.model.model import Model, categorical
from graphood.trust.scores import Scores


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
    columns = {name: cells.array for name, cells in table.items() if name != "graph"}
    texts = {name: one.categories.array.take(one.codes) for name, one in columns.items() if one.dtype == "category"}
    return pd.DataFrame(columns | texts, copy=False)


def _table(graph: Graph, **columns: Any) -> pd.DataFrame:
    name = pd.Categorical.from_codes(np.zeros(graph.num_nodes, dtype=np.int8), [graph.name])
    return pd.DataFrame({"graph": name, "node": graph.node_ids, **columns}, copy=False)
