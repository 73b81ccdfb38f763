"""A user's own graph: a table of nodes and a table of edges."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from torch import nn

from graphood.data.dataset import UNKNOWN, Dataset, Nodes
from graphood.data.network import TRAINED_ON, network_inputs, network_predictions
from graphood.data.predictions import with_predictions
from graphood.data.sources.table_parts import by_domain, by_time
from graphood.data.tables.encoding import Encoding, Features
from graphood.data.tables.ids import ID_ENDING, id_order, id_position, only_numbers_rows
from graphood.data.tables.kinds import ALLOWED
from graphood.data.tables.labels import Labels, fit_labels, read_labels
from graphood.data.tables.links import Links, Roles, read_edges
from graphood.data.tables.meaning import Meaning, text_model
from graphood.data.tables.numbers import marks_shown
from graphood.data.tables.quantities import Age, Date, Number
from graphood.data.tables.reader import read
from graphood.data.tables.schema import Schema
from graphood.data.tables.table import UNNAMED, Habits, Table, name_key
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.graph.features import as_features
from graphood.options import Columns, Count, Location, Name

TOTALS = ("total", "totals", "grand total", "sum")


@dataclass
class UserTables:
    """`conf/dataset/csv.yaml` explains the options. With a model's `schema`, nothing is fitted or guessed."""

    nodes: Location
    edges: Location
    id: Name | None = None
    label: Name | None = None
    drop: Columns = field(default_factory=list)
    numbers: Columns = field(default_factory=list)
    categories: Columns = field(default_factory=list)
    dates: Columns = field(default_factory=list)
    texts: Columns = field(default_factory=list)
    text_model: str | None = None
    edge_source: Name | None = None
    edge_target: Name | None = None
    weight: Name | None = None
    directed: bool | None = None
    unknown_ids: Literal["refuse", "drop"] | None = None
    decimal: Literal["point", "comma"] | None = None
    day_first: bool | None = None
    time: Name | None = None
    periods: Count = 3
    domain: Name | None = None
    source: Name | None = None
    targets: Columns = field(default_factory=list)
    predictions: Location | None = None
    schema: Schema | None = field(default=None, repr=False)
    network: nn.Module | None = field(default=None, repr=False)

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        self._refuse_idle_options()
        table = self._told(read(self.nodes, "nodes", None if self.decimal == "comma" else self._verbatim()))
        if not len(table):
            raise GraphoodError(f"{table.name} has a header and no rows")
        position = self._id_position(table)
        id_cells = table[position]
        ids, order = id_order(id_cells)
        table.order, table.features = order, self._number_columns(table, position)
        labels = self._labels(table)
        split, fitted = self._split(table, order, labels.y[order])
        if self.schema:
            schema, features = self.schema, self.schema.encoding.encode(table)
        else:
            schema, features = self._fit(table, position, labels, order[fitted])
        inputs = network_inputs(table, schema.network_columns or [], order) if self.network else None
        table.arrays.clear()  # the cells take twice the features' memory, and the edges are still to come
        pa.default_memory_pool().release_unused()
        links = self._links(ids, schema)
        pa.default_memory_pool().release_unused()
        edges = links.edges.simple() if schema.directed else links.edges.undirected()
        names, last = ids.to_numpy(zero_copy_only=False), int(order.argmax())
        if names[last].casefold().rstrip(":") in TOTALS and not (edges.index == last).any():
            id_cells.stop(len(order) - 1, "looks like a row of totals; delete it, or move it up if it is a node")
        unseen, findings = features.unseen, tuple(features.findings)
        graph = Graph(as_features(features.x), edges, ids=names, unseen=unseen, findings=findings)
        graph = replace(graph, glimpses=features.glimpses) if self.schema else graph
        dataset = replace(
            split,
            sources=(Nodes.of(graph, labels.y[order]),),
            class_names=tuple(labels.class_names),
            schema=self.schema or replace(schema, ends=links.ends),
            notes=(*labels.notes, *features.notes, *links.notes),
            new_classes=labels.new_classes,
            dropped_edges=links.dropped,
        )
        given: object = self.predictions
        if self.network and inputs is not None:
            given = network_predictions(self.network, inputs, graph, labels.class_names, fitting=not self.schema)
        return dataset if given is None else with_predictions(dataset, given, labels.class_names)

    def cells(self, rows: np.ndarray, schema: Schema) -> pd.DataFrame:
        """What the model's columns hold for some of the graph's nodes, as it is written."""
        table = read(self.nodes, "nodes")
        in_file = id_order(table[replace(self, schema=schema)._id_position(table)])[1][rows]
        found = sorted({table.require(one.name, "") for one in schema.encoding.columns if not one.tells_nothing})
        return pd.DataFrame({table.header[at]: table[at].shown(in_file) for at in found}, dtype=str)

    def _told(self, table: Table) -> Table:
        table.given = Habits({"point": ".", "comma": ",", None: None}[self.decimal], self.day_first)
        table.usual, table.trained = replace(self.schema.habits if self.schema else table.given), bool(self.schema)
        return table

    def _verbatim(self) -> Callable[[str], bool]:
        """Whether a column must stay as it is written, even if it looks like numbers."""
        names = [self.id, self.label, self.time, self.domain, *self.categories, *self.texts, *self.drop]
        if self.schema:
            others = (column for column in self.schema.encoding.columns if not isinstance(column, Number | Age))
            names += [self.schema.id, self.schema.label, *(column.name for column in others)]
        keys = {name_key(name) for name in names if name}
        return lambda name: name_key(name) in keys or bool(ID_ENDING.search(name))

    def _id_position(self, table: Table) -> int:
        if self.id:
            return table.require(self.id, "named by dataset.id")
        usual = table.find(self.schema.id) if self.schema and not UNNAMED.fullmatch(self.schema.id) else None
        return id_position(table) if usual is None else usual

    def _number_columns(self, table: Table, position: int) -> list[str]:
        """Those that may hold numbers or dates, and so may show how the file writes them."""
        if self.schema:
            return [column.name for column in self.schema.encoding.columns if isinstance(column, Number | Age | Date)]
        others = {
            name_key(name)
            for name in (table.header[position], self.label or "", *self.drop, *self.categories, *self.texts)
        }
        return [name for name in table.header if name_key(name) not in others]

    def _labels(self, table: Table) -> Labels:
        if self.schema and self.label in (None, self.schema.label) and table.find(self.schema.label) is None:
            return Labels(self.schema.class_names, np.full(len(table), UNKNOWN), [])  # a new export need not have any
        if not (name := self.label or (self.schema and self.schema.label)):
            raise GraphoodError(f"set dataset.label to the column of {table.name} that holds the classes")
        cells = table[table.require(name, "named by dataset.label")]
        if self.schema:
            return read_labels(cells, self.schema.class_names)
        return fit_labels(cells, as_written=name_key(name) in map(name_key, self.categories))

    def _fit(self, table: Table, position: int, labels: Labels, rows: np.ndarray) -> tuple[Schema, Features]:
        roles = [table.require(name, "") for name in (self.label, self.time, self.domain) if name]
        if len(taken := {position, *roles}) <= len(roles):
            raise GraphoodError(f"one column of {table.name} is given two roles; name the ids' column in dataset.id")
        given = {table.require(name, f"named by dataset.{key}"): key for key in ALLOWED for name in getattr(self, key)}
        dropped = set(map(name_key, self.drop))
        for name in dropped - set(map(name_key, table.header)):
            table.require(next(one for one in self.drop if name_key(one) == name), "named by dataset.drop")
        dropped |= {name_key(TRAINED_ON)} if self.network else set()
        options = {
            table.require(name, ""): given.get(at)
            for at, name in enumerate(table.header)
            if at not in taken and name_key(name) not in dropped and (at in given or not only_numbers_rows(table, at))
        }
        encoding, features = Encoding.fit(table, options, rows, self.text_model)
        if not table.usual.decimal and len(marks := marks_shown(table)) == 1:
            table.usual.decimal = next(iter(marks))
        names = table.header[position], table.header[roles[0]]
        drops = self.unknown_ids == "drop"
        schema = Schema(*names, self.weight, bool(self.directed), labels.class_names, encoding, table.usual, drops)
        inputs = [table.header[at] for at in options] if self.network else None
        return replace(schema, glimpses=features.glimpses, network_columns=inputs), features

    def _links(self, ids: pa.Array, schema: Schema) -> Links:
        table = self._told(read(self.edges, "edges"))
        roles = Roles(self.edge_source, self.edge_target, self.weight or schema.weight, schema.ends)
        table.usual, table.trained, table.features = replace(schema.habits), True, [roles.weight or ""]
        return read_edges(
            table, ids, roles, schema.drops_unknown_ids if not self.unknown_ids else self.unknown_ids == "drop"
        )

    def _refuse_idle_options(self) -> None:
        if not self.domain and (self.source or self.targets):
            raise GraphoodError("dataset.source and dataset.targets have no effect without dataset.domain")
        if not (schema := self.schema):
            return
        if self.directed not in (None, schema.directed) or (self.weight and not schema.weight):
            trained = f"dataset.directed={str(schema.directed).lower()} dataset.weight={schema.weight or 'null'}"
            raise GraphoodError(f"the model was trained with {trained}, and must read edges so")
        if self.text_model:
            if not any(isinstance(column, Meaning) for column in schema.encoding.columns):
                raise GraphoodError("dataset.text_model has no effect, since the model was trained without one")
            text_model(self.text_model, download=True)
        columns = {name_key(column.name): column for column in schema.encoding.columns if not column.tells_nothing}
        for option, kinds in {**ALLOWED, "drop": ()}.items():
            for name in getattr(self, option):
                if (column := columns.get(name_key(name))) and not isinstance(column, kinds):
                    raise GraphoodError(
                        f"dataset.{option} has {name}, which the model reads as {column}; train again to change that"
                    )

    def _split(self, table: Table, order: np.ndarray, y: np.ndarray) -> tuple[Dataset, np.ndarray]:
        """What a time or domain shift needs, and the nodes of its source: the encoding may see no others."""
        if self.time and self.domain:
            raise GraphoodError("dataset.time and dataset.domain cannot both be set")
        if self.time:
            return by_time(table[table.require(self.time, "named by dataset.time")], order, self.periods)
        if self.domain:
            return by_domain(
                table[table.require(self.domain, "named by dataset.domain")], order, y, self.source, self.targets
            )
        return Dataset((), ()), np.ones(len(order), dtype=bool)
