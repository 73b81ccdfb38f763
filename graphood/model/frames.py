"""The tables with a row for each graph and node."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from graphood.graph import Graph


def prediction_table(names: Sequence[str], graph: Graph, before: Tensor, after: Tensor) -> pd.DataFrame:
    classes = {"before": class_names(names, before), "after": class_names(names, after)}
    return table_of(graph, classes | {"confidence": confidence(after)})


def adapted_columns(names: Sequence[str], logits: Tensor) -> dict[str, Any]:
    return {"adapted_prediction": class_names(names, logits), "adapted_confidence": confidence(logits)}


def class_names(names: Sequence[str], logits: Tensor) -> pd.Categorical:
    """Blank where another model gave none."""
    return categorical(
        logits.argmax(dim=1).masked_fill(logits[:, 0].isnan(), -1), [*names, ""] if logits.isnan().any() else names
    )


def categorical(codes: Tensor, words: Sequence[str]) -> pd.Categorical:
    """`words[code]` for each code, in a byte a node. The words need not differ."""
    places, distinct = pd.factorize(np.array(words, dtype=object))
    return pd.Categorical.from_codes(places[codes.numpy()], distinct)


def confidence(logits: Tensor) -> np.ndarray:
    return logits.softmax(dim=1).amax(dim=1).numpy()


def plain(table: pd.DataFrame) -> pd.DataFrame:
    """For a caller of the API: one graph's rows, with text as text and `candidates` as tuples."""

    def cells(name: str, column: Any) -> Any:
        if column.dtype != "category":
            return column
        values = column.categories.to_series()
        return (values.map(lambda text: tuple(json.loads(text))) if name == "candidates" else values).array.take(
            column.codes
        )

    return pd.DataFrame({name: cells(name, one.array) for name, one in table.items() if name != "graph"}, copy=False)


def table_of(graph: Graph, columns: Mapping[str, Any]) -> pd.DataFrame:
    name = pd.Categorical.from_codes(np.zeros(graph.num_nodes, dtype=np.int8), [graph.name])
    return pd.DataFrame({"graph": name, "node": graph.node_ids, **columns}, copy=False)
