"""Another model's output: an id and a probability a class, or an id and a class."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import torch
from torch import Tensor

from graphood.data.dataset import Dataset
from graphood.data.tables.ids import id_position, rows_named
from graphood.data.tables.labels import read_labels
from graphood.data.tables.numbers import numbers
from graphood.data.tables.reader import read
from graphood.data.tables.table import UNNAMED, Cells, Table, listed
from graphood.errors import GraphoodError

PREFIX = re.compile(r"(?i)^\.?(p|pr|prob|proba|probability|pred|score|class)[ _.:]+")
CLASS_COLUMNS = ("prediction", "predicted", "pred", "predicted class", "class", "label")
LEAST = 1e-4  # of a probability


def with_predictions(dataset: Dataset, source: Any, names: list[str]) -> Dataset:
    """The data set, with the logarithms of the probabilities on its graph. A node that has none gets NaN."""
    nodes = dataset.only_source
    if isinstance(source, np.ndarray | Tensor):
        source = _by_row(np.asarray(torch.as_tensor(source).detach().cpu()), nodes.graph.node_ids, names)
    table = read(Path(source) if isinstance(source, str | PathLike) else source, "predictions")
    position = _id_position(table, dataset.schema.id if dataset.schema else None)
    chances = _chances(table, position, names, dataset.schema.label if dataset.schema else "y")
    ids, filled = table[position], ~np.isnan(chances).any(axis=1)
    rows = rows_named(ids, nodes.graph.node_ids)
    if not (used := filled & (rows >= 0)).any() or 2 * used.sum() < filled.sum():
        ids.refuse(filled & ~used, "is not the id of a node")
        raise GraphoodError(f"{table.name} holds no prediction")
    ids.refuse(used & pd.Index(np.where(used, rows, -1)).duplicated(), "has another prediction above")
    given = np.full((nodes.graph.num_nodes, len(names)), np.nan, np.float32)
    given[rows[used]] = np.log(chances[used].clip(min=LEAST))
    notes = [f"{left} predictions are of ids that the nodes lack"] if (left := int((filled & ~used).sum())) else []
    graph = replace(nodes.graph, given=torch.from_numpy(given))
    return replace(dataset, sources=(nodes.on(graph),), notes=(*dataset.notes, *notes))


def _by_row(array: np.ndarray, ids: np.ndarray, names: list[str]) -> pd.DataFrame:
    if ids.dtype.kind != "i" or array.shape not in ((len(ids),), (len(ids), len(names))):
        raise GraphoodError("predictions must be a frame with ids; or for a Data, an array with a row for each node")
    return pd.DataFrame(array, columns=names if array.ndim == 2 else ["prediction"]).rename_axis("node").reset_index()


def _id_position(table: Table, usual: str | None) -> int:
    named = [at for name in filter(None, (usual, "node", "id")) if (at := table.find(name)) is not None]
    indexed = [table.header.index(name) for name in table.index if not (usual and UNNAMED.fullmatch(name))]
    return (named + indexed or [id_position(table)])[0]


def _chances(table: Table, position: int, names: list[str], label: str) -> np.ndarray:
    others = [at for at, name in enumerate(table.header) if at != position and name not in table.index]
    of_class: dict[int, int] = {}
    for titles in ([table.header[at] for at in others], [PREFIX.sub("", table.header[at]) for at in others]):
        classes = read_labels(Cells(table, "the header", pa.array(titles, pa.large_string())), names).y.tolist()
        of_class |= {number: at for at, number in zip(others, classes, strict=True) if 0 <= number < len(names)}
    if of_class:
        return _of_probabilities(table, of_class, len(names))
    found = [at for name in (*CLASS_COLUMNS, label) if (at := table.find(name)) in others]
    if not found and len(others) != 1:
        raise GraphoodError(f"{table.name} needs a column named prediction, or one for each class: {listed(names)}")
    cells = table[(found or others)[0] or 0]
    y = read_labels(cells, names).y
    cells.refuse(y >= len(names), f"is not one of the classes, which are {listed(names)}")
    sure = np.ones(len(y)) if (at := table.find("confidence")) is None else np.nan_to_num(_shares(table[at]), nan=1)
    sure = sure.clip(min=1 / len(names) + LEAST)[:, None]
    chances = np.where(y[:, None] == np.arange(len(names)), sure, (1 - sure) / (len(names) - 1))
    return np.where(y[:, None] < 0, np.nan, chances)


def _of_probabilities(table: Table, of_class: dict[int, int], classes: int) -> np.ndarray:
    chances = np.zeros((len(table), classes))
    for number, at in of_class.items():
        chances[:, number] = _shares(table[at])
    for number, at in of_class.items():
        table[at].refuse(np.isnan(chances[:, number]) & (np.nansum(chances, axis=1) > 0), "stands beside probabilities")
    if classes == 2 and len(of_class) == 1:
        chances[:, 1 - next(iter(of_class))] = 1 - chances.sum(axis=1)
    wrong = np.abs(chances.sum(axis=1) - 1) > 0.02 + 0.005 * classes
    table[next(iter(of_class.values()))].refuse(wrong, "and the other classes' probabilities do not add up to 1")
    return chances


def _shares(cells: Cells) -> np.ndarray:
    values = numbers(cells)
    cells.refuse((values < 0) | (values > 1.001), "is not a probability, from 0 to 1")
    return values
