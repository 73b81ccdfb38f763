"""A user's own graph: a table of nodes and a table of edges."""

from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import torch

from graphood.data.dataset import UNKNOWN, Dataset, Nodes, Periods
from graphood.data.tables.columns import plain_name
from graphood.data.tables.dates import days, looks_dated
from graphood.data.tables.encoding import Encoding, Features
from graphood.data.tables.links import id_order, read_edges
from graphood.data.tables.numbers import numbers
from graphood.data.tables.reader import read
from graphood.data.tables.schema import Schema
from graphood.data.tables.table import Cells, Options, Table
from graphood.errors import GraphoodError
from graphood.features import as_features
from graphood.graph import Graph
from graphood.options import Columns, Count, Location, Name

MOST_CLASSES, MOST_DOMAINS = 1000, 100
TOTALS = ("total", "totals", "grand total", "sum")
SOURCE_SHARE = 0.7  # of the nodes, by time


@dataclass
class UserTables:
    """`conf/dataset/csv.yaml` explains the options. With a model's `schema`, nothing is fitted or guessed."""

    nodes: Location
    edges: Location
    id: Name | None
    label: Name | None
    drop: Columns
    numbers: Columns
    categories: Columns
    dates: Columns
    texts: Columns
    weight: Name | None
    directed: bool | None
    unknown_ids: Literal["refuse", "drop"]
    decimal: Literal["point", "comma"] | None
    day_first: bool | None
    time: Name | None
    periods: Count
    domain: Name | None
    source: Name | None
    targets: Columns
    schema: Schema | None = field(default=None, repr=False)

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        table = self._read(self.nodes, "nodes", self._verbatim())
        if not len(table):
            raise GraphoodError(f"{table.name} has a header and no rows")
        ids, labels = table[self._id_position(table)], self._labels(table)
        order = id_order(ids)
        class_names, y = self._classes(labels, len(table))
        split, fitted = self._split(table, order, y[order])
        if self.schema:
            self._check_schema(self.schema)
            schema, features = self.schema, self.schema.encoding.encode(table)
        else:
            encoding, features = Encoding.fit(table, self._kinds(table), order[fitted])
            label = labels.name if labels else ""
            schema = Schema(ids.name, label, self.weight, bool(self.directed), class_names, encoding)
        table.arrays.clear()  # the cells take twice the features' memory, and the edges are still to come
        pa.default_memory_pool().release_unused()
        features = Features(features.x[order], features.unseen[order])
        graph, dropped = self._graph(ids, order, features, schema)
        pa.default_memory_pool().release_unused()
        notes = (f"{dropped} edges to unknown ids were dropped",) if dropped else ()
        sources = (Nodes.of(graph, y[order]),)
        return replace(
            split, sources=sources, class_names=tuple(class_names), schema=schema, notes=notes, dropped_edges=dropped
        )

    def _read(self, source: Path | pd.DataFrame, role: str, verbatim: list[str] | None = None) -> Table:
        table = read(source, role, verbatim)
        table.options = Options({"point": ".", "comma": ",", None: None}[self.decimal], self.day_first)
        return table

    def _verbatim(self) -> list[str] | None:
        """The columns that must stay as they are written, even if they look like numbers."""
        names = [self.id, self.label, self.time, self.domain, *self.categories, *self.dates, *self.texts]
        if self.schema:
            others = [column.name for column in self.schema.encoding.columns if column.kind != "number"]
            names += [self.schema.id, self.schema.label, *others]
        return None if self.decimal == "comma" else [name for name in names if name]

    def _id_position(self, table: Table) -> int:
        if self.id:
            return table.require(self.id, "named by dataset.id")
        return (self.schema and table.find(self.schema.id)) or 0

    def _labels(self, table: Table) -> Cells | None:
        if self.schema and self.label in (None, self.schema.label):  # a new export need not have labels
            return None if (position := table.find(self.schema.label)) is None else table[position]
        if not self.label:
            raise GraphoodError(f"set dataset.label to the column of {table.name} that holds the classes")
        return table[table.require(self.label, "named by dataset.label")]

    def _classes(self, labels: Cells | None, size: int) -> tuple[list[str], np.ndarray]:
        """A class that a model does not know gets a number beyond its own, so it is always predicted wrongly."""
        texts, places = labels.distinct() if labels else ([], np.full(size, -1))
        if labels and len(texts) > MOST_CLASSES:
            raise GraphoodError(f"{labels.table.name}, column {labels.name}: more than {MOST_CLASSES:,} classes")
        spellings = {plain_name(text): text for text in sorted(texts, reverse=True)}
        names = self.schema.class_names if self.schema else [spellings[name] for name in sorted(spellings)]
        if labels and len(names) < 2:
            found = f"only one class, {names[0]!r}" if names else "no labels"
            raise GraphoodError(f"{labels.table.name}, column {labels.name}: {found}; training needs two classes")
        numbered = {name: number for number, name in enumerate(dict.fromkeys([*map(plain_name, names), *spellings]))}
        return names, np.array([*(numbered[plain_name(text)] for text in texts), UNKNOWN])[places]

    def _kinds(self, table: Table) -> dict[int, str | None]:
        roles = [table.find(name) for name in (self.label, self.time, self.domain) if name]
        taken = {self._id_position(table), *roles}
        if len(taken) <= len(roles):
            raise GraphoodError(f"one column of {table.name} is given two roles; the id is the first, or dataset.id")
        options = {"numbers": "number", "categories": "category", "dates": "date", "texts": "text", "drop": "drop"}
        given = {
            table.require(name, f"named by dataset.{option}"): kind
            for option, kind in options.items()
            for name in getattr(self, option)
        }
        positions = (at for at in range(len(table.header)) if at not in taken and given.get(at) != "drop")
        return {table.require(table.header[at], ""): given.get(at) for at in positions}

    def _check_schema(self, schema: Schema) -> None:
        if self.directed not in (None, schema.directed) or (self.weight and not schema.weight):
            trained = f"dataset.directed={str(schema.directed).lower()} dataset.weight={schema.weight or 'null'}"
            raise GraphoodError(f"the model was trained with {trained}, and must read edges so")

    def _graph(self, ids: Cells, order: np.ndarray, features: Features, schema: Schema) -> tuple[Graph, int]:
        ordered, weight = ids.text.take(order), self.weight or schema.weight
        edges, dropped = read_edges(self._read(self.edges, "edges"), ordered, weight, self.unknown_ids == "drop")
        pa.default_memory_pool().release_unused()
        edges = edges.simple() if schema.directed else edges.undirected()
        names, last = ordered.to_numpy(zero_copy_only=False), int(order.argmax())
        if names[last].casefold().rstrip(":") in TOTALS and not (edges.index == last).any():
            ids.stop(len(order) - 1, "looks like a row of totals; delete it, or move it up if it is a node")
        return Graph(as_features(features.x), edges, ids=names, unseen=features.unseen), dropped

    def _split(self, table: Table, order: np.ndarray, y: np.ndarray) -> tuple[Dataset, np.ndarray]:
        """What a time or domain shift needs, and the nodes of its source: the encoding may see no others."""
        if self.time and self.domain:
            raise GraphoodError("dataset.time and dataset.domain cannot both be set")
        if self.time:
            return _by_time(table[table.require(self.time, "named by dataset.time")], order, self.periods)
        if self.domain:
            return self._by_domain(table[table.require(self.domain, "named by dataset.domain")], order, y)
        return Dataset((), ()), np.ones(len(order), dtype=bool)

    def _by_domain(self, cells: Cells, order: np.ndarray, y: np.ndarray) -> tuple[Dataset, np.ndarray]:
        cells.refuse(cells.text.is_null(), "is not a domain")
        names, places = cells.distinct()
        if not 1 < len(names) <= MOST_DOMAINS:
            raise GraphoodError(
                f"dataset.domain={cells.name} must have 2 to {MOST_DOMAINS} values, and has {len(names)}"
            )
        members = {name: places[order] == names.index(name) for name in sorted(names)}
        source = self.source or max(members, key=lambda name: (y[members[name]] != UNKNOWN).sum())
        targets = self.targets or [name for name in members if name != source]
        if wrong := [name for name in (source, *targets) if name not in members] + [source] * (source in targets):
            raise GraphoodError(
                f"dataset.source and dataset.targets are apart, among {', '.join(members)}; {wrong[0]} is not"
            )
        domains = {name: torch.from_numpy(members[name]) for name in (source, *targets)}
        return Dataset((), (), domains=domains), members[source]


def _by_time(cells: Cells, order: np.ndarray, count: int) -> tuple[Dataset, np.ndarray]:
    """The earliest nodes are the source, and the others make `count` periods of about equal size."""
    values = days(cells) if looks_dated(cells) else numbers(cells)
    cells.refuse(np.isnan(values), "is not a time")
    _, rows, time = np.unique(values, return_index=True, return_inverse=True)
    if len(rows) < 2:
        raise GraphoodError(f"dataset.time={cells.name} has only one value")
    ends = np.quantile(time, np.linspace(SOURCE_SHARE, 1, count + 1), method="lower").astype(int).tolist()
    ends = sorted({min(ends[0], len(rows) - 2), *ends[1:]})
    targets = [[before + 1, last] for before, last in pairwise(ends)]
    periods = Periods([0, ends[0]], None, targets, names=cells.text.take(rows).to_pylist())
    return Dataset((), (), time=torch.from_numpy(time[order]), periods=periods), time[order] <= ends[0]
