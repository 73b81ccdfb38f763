"""A few nodes that the user names: with their labels, as `ask.csv` filled in or a mapping, or only to be scored."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.data.tables.ids import chosen_rows, rows_named, unguarded
from graphood.data.tables.labels import read_labels
from graphood.data.tables.reader import read
from graphood.data.tables.schema import Schema
from graphood.data.tables.table import Cells, Table
from graphood.errors import GraphoodError
from graphood.graph import Graph

NEW = "new:"  # before a class that is new, although its name is nearly a known one's


@dataclass(frozen=True, eq=False)
class Answers:
    """Of one graph. `class_names` has the model's classes, and then any that only the answers know."""

    nodes: Nodes
    class_names: list[str]
    notes: list[str] = field(default_factory=list)

    def others(self, nodes: Nodes, names: Sequence[str]) -> Nodes:
        """The nodes that have no answer, with their classes, which `names` names, numbered as the answers' are."""
        nodes = nodes[~torch.isin(nodes.index, self.nodes.index)]
        ours = [name.casefold() for name in self.class_names]
        numbers = [
            at if [name] == self.class_names[at : at + 1] else _number(name.casefold(), ours)
            for at, name in enumerate(names)
        ]
        return replace(nodes, y=torch.tensor([*numbers, -1])[nodes.y])

    def frame(self) -> pd.DataFrame:
        ids, names = self.nodes.graph.node_ids[self.nodes.index.numpy()], np.array(self.class_names, dtype=object)
        return pd.DataFrame({"node": ids, "label": names[self.nodes.y.numpy()]})


def _number(name: str, names: list[str]) -> int:
    return names.index(name) if name in names else len(names)


def read_answers(
    source: Any, graphs: Sequence[Graph], class_names: Sequence[str], schema: Schema | None, kept: bool = False
) -> dict[Graph, Answers]:
    """By graph, for those that have any. Answers that a run `kept` were checked then, and their nodes may be gone."""
    table = read(_as_table(source), "answers")
    ids = _column(table, "node", schema.id if schema else "id")
    labels = _column(table, "label", schema.label if schema else "class")
    written = unguarded(labels.text)
    marked = np.asarray(pc.starts_with(written, NEW).fill_null(False)) | kept
    labels = replace(labels, array=pc.replace_substring_regex(written, f"^{NEW}", ""))
    found = read_labels(labels, list(class_names))
    names, filled = [*class_names, *found.new_classes], found.y >= 0
    if not filled.any():
        raise GraphoodError(f"{table.name} has no answers: its column {labels.name} is blank")
    _refuse_near_misses(labels, found.y, names, len(class_names), marked)
    rows = np.array([rows_named(ids, graph.node_ids) for graph in graphs])
    ids.refuse(filled & (rows < 0).all(axis=0) & (not kept), "is not the id of a node")
    ids.refuse(filled & ((rows >= 0).sum(axis=0) > 1), "is the id of a node in several graphs; give one at a time")
    notes = [f"the answers name a class that is new to the model: {name}" for name in found.new_classes]
    answers = {}
    for graph, own in zip(graphs, rows, strict=True):
        given = pd.DataFrame({"row": own, "y": found.y})[filled & (own >= 0)].drop_duplicates()
        if (twice := given["row"].duplicated()).any():
            ids.stop(int(twice.idxmax()), "has another answer above")
        if len(given):
            index, y = torch.tensor(given.sort_values("row").to_numpy(np.int64)).unbind(1)
            answers[graph] = Answers(Nodes(graph, index, y), names, notes)
    return answers


def only_rows(source: Any, graph: Graph) -> Tensor | None:
    """The nodes that `only=` names, in a file, a frame or a list."""
    if source is None:
        return None
    if not isinstance(source, str | PathLike | pd.DataFrame):
        source = pd.DataFrame({"node": source.tolist() if hasattr(source, "tolist") else list(source)})
    return torch.from_numpy(chosen_rows(read(_as_table(source), "only"), graph.node_ids)).long()


def _as_table(source: Any) -> Any:
    if isinstance(source, Mapping | pd.Series):
        pairs = [[getattr(cell, "item", lambda cell=cell: cell)() for cell in pair] for pair in source.items()]
        return pd.DataFrame(pairs or [[None, None]], columns=["node", "label"], dtype=object).astype("string")
    return Path(source) if isinstance(source, str | PathLike) else source


def _column(table: Table, name: str, other: str) -> Cells:
    position = table.find(other) if table.find(name) is None else None
    return table[table.require(name, "which answers need") if position is None else position]


def _refuse_near_misses(cells: Cells, y: np.ndarray, names: list[str], known: int, marked: np.ndarray) -> None:
    """A slip of the keyboard must not become a class. Names that differ in their numbers alone are apart."""
    counts = np.bincount(y[y >= 0], minlength=len(names))
    for number in range(known, len(names)):
        rivals = {
            name.casefold(): name
            for at, name in enumerate(names)
            if (at < known or (counts[at], -at) > (counts[number], -number))
            and re.sub(r"\d+", "0", name.casefold()) != re.sub(r"\d+", "0", names[number].casefold())
        }
        close = get_close_matches(names[number].casefold(), rivals, n=1, cutoff=0.75)
        if close and not marked[y == number].any():
            way = f"if it is a class of its own, write {NEW}{names[number]}"
            cells.refuse(y == number, f"is no class, and is nearly {rivals[close[0]]!r}; {way}")
