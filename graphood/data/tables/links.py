"""From a table of edges to the rows of the nodes that they join."""

import re
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch

from graphood.data.tables.ids import id_texts, rows_of
from graphood.data.tables.numbers import numbers
from graphood.data.tables.table import PART, UNNAMED, Cells, Table, listed, name_words
from graphood.errors import GraphoodError
from graphood.graph import disk
from graphood.graph.budget import job_bytes, make_room
from graphood.graph.edges import Edges

SOURCES = {"source", "src", "from", "start", "origin", "sender", "head", "parent", "follower", "citing", "u", "1"}
TARGETS = {"target", "tgt", "trg", "dst", "dest", "destination", "to", "end", "receiver", "recipient", "tail", "child"}
TARGETS |= {"followed", "followee", "cited", "v", "2"}
FILLERS = {"id", "node", "vertex", "key", "index", "idx"}  # source_id names an end, and source_port may not
NO_END = re.compile(rf"(?i)_?(edge|link|rel)?[ _]?(id|index)?|weight|count|:?(type|label)|{UNNAMED.pattern}")


class Links(NamedTuple):
    """What was read from an edge table."""

    edges: Edges  # as they are listed
    dropped: int  # for an unknown id
    ends: list[str] | None  # the names of their columns
    notes: list[str]


class Roles(NamedTuple):
    """The names of an edge table's columns."""

    source: str | None
    target: str | None
    weight: str | None
    usual: list[str] | None  # of the ends in training


def read_edges(table: Table, ids: pa.Array, roles: Roles, drop_unknown: bool) -> Links:
    own = [at for at, name in enumerate(table.header) if not (name in table.index and UNNAMED.fullmatch(name))]
    if len(table.header) < 2 or (len(own) < 2 and len(table.index) < 2):
        raise GraphoodError(f"{table.name} needs two columns, the source's id and the target's, and has one")
    weight = table.require(roles.weight, "the edges' weight") if roles.weight else None
    parts = list(table.parts(max(PART, len(ids) // 2)))  # the ids are hashed anew for each
    positions = _ends(parts[0], ids, roles, weight)
    names = [table.header[at] for at in positions]
    # A text file whose first row names a node has no header.
    first = rows_of(pa.array(names, ids.type), ids) if table.delimiter and weight is None else np.full(2, -1)
    headed = bool(roles.source or roles.target or (first < 0).any() or _named_pairs(names, sure=True))
    make_room(0, f"reading {table.name}", "use fewer edges", later=job_bytes(len(ids), 0, 2 * len(table)))
    index, weights = (
        disk.empty((2, len(table) + 1), np.int64),
        disk.empty((len(table) if roles.weight else 0,), np.float32),
    )
    index[:, 0], count, seen, faulty = first, 0, 0, None
    for part in parts:
        columns = [part[at] for at in positions]
        ends = rows_of(pa.chunked_array([id_texts(cells) for cells in columns]), ids).reshape(2, -1)
        known, seen = (ends >= 0).all(axis=0), seen + len(part)
        kept = slice(count, count := count + int(known.sum()))
        faulty = faulty if known.all() else (columns, ends)
        if faulty and not drop_unknown:
            break
        index[:, 1:][:, kept] = ends if known.all() else ends[:, known]
        if weight is not None:
            weights[kept] = _weights(part[weight])[known]
    if faulty:
        _refuse_unknown(*faulty, ids, 1 - count / seen, drop_unknown)
    unused = [table.header[at] if headed else f"number {at + 1}" for at in own if at not in (*positions, weight)]
    joined = f"from {names[0]} to {names[1]}" if headed else "between the ids in its first columns"
    notes = [f"edges run {joined}; these columns of {table.name} are not used: {listed(unused)}"] if unused else []
    if dropped := len(table) - count:
        notes.append(f"{dropped} edges to unknown ids were dropped")
    weighed = None if weight is None else torch.from_numpy(weights[:count])
    edges = Edges(torch.from_numpy(index[:, int(headed) : count + 1]), len(ids), weighed)
    return Links(edges, dropped, names if headed else None, notes)


def _refuse_unknown(columns: list[Cells], ends: np.ndarray, ids: pa.Array, share: float, drop: bool) -> None:
    if share > 0.5:
        end = int((ends[1] < 0).sum() > (ends[0] < 0).sum())
        many, example = f"{share:.0%} of the edges name an unknown one", ids[0].as_py()[:40]
        advice = "make the two tables agree, or set dataset.id, dataset.edge_source and dataset.edge_target"
        columns[end].stop(int((ends[end] < 0).argmax()), f"is not a node's id, as {example!r} is; {many}; {advice}")
    for cells, rows in () if drop else zip(columns, ends, strict=True):
        cells.refuse(rows < 0, "is not the id of a node; dataset.unknown_ids=drop leaves such edges out")


def _ends(table: Table, ids: pa.Array, roles: Roles, weight: int | None) -> tuple[int, int]:
    """By the options, by training's names, by names that mean an end, and only then by position."""
    if roles.source and roles.target:
        source = table.require(roles.source, "named by dataset.edge_source")
        if source == (target := table.require(roles.target, "named by dataset.edge_target")):
            raise GraphoodError(f"dataset.edge_source and dataset.edge_target both name {roles.source}")
        return source, target
    if roles.source or roles.target:
        raise GraphoodError("set both dataset.edge_source and dataset.edge_target, or neither")
    usual = [table.find(name) for name in roles.usual or () if not UNNAMED.fullmatch(name) and not name.isdigit()]
    if len(usual) == 2 and usual[0] is not None and usual[1] is not None:
        return usual[0], usual[1]
    holding = [at for at in range(len(table.header)) if at != weight and _holds_ids(table[at], ids)]
    for sure in (True, False):
        named = _named_pairs(table.header, sure)
        if len(fitting := [pair for pair in named if set(pair) <= set(holding)]) > 1:
            pairs = "; ".join(" and ".join(table.header[at] for at in pair) for pair in fitting)
            raise GraphoodError(
                f"{table.name} may have its ends in {pairs}; set dataset.edge_source and dataset.edge_target"
            )
        if fitting or (sure and named and len(holding) < 2):
            return (fitting or named)[0]
    columns = [at for at in range(len(table.header)) if at != weight]
    likely = [at for at in columns if not NO_END.fullmatch(table.header[at])]
    options = (
        [at for at in likely if at in holding],
        likely[:2] if len(likely) > len(holding) else [],
        holding,
        columns,
    )
    if not (found := next((option for option in options if len(option) > 1), None)):
        raise GraphoodError(f"{table.name} needs two columns beside its weights, the source's id and the target's")
    return found[0], found[1]


def _named_pairs(header: list[str], sure: bool) -> list[tuple[int, int]]:
    """Columns whose names differ only in a word for a source and a word for a target."""
    words = {at: set(name_words(name)) for at, name in enumerate(header) if not name.isdigit()}
    words = {at: some for at, some in words.items() if some & (SOURCES | TARGETS) and not UNNAMED.fullmatch(header[at])}
    return [
        (source, target)
        for source, target in permutations(words, 2)
        if words[source] & SOURCES
        and words[target] & TARGETS
        and (rest := words[source] - SOURCES - FILLERS) == words[target] - TARGETS - FILLERS
        and sure != bool(rest)
    ]


def _holds_ids(cells: Cells, ids: pa.Array) -> bool:
    if len(cells.table.header) == 2:
        return True
    if pa.types.is_nested(cells.array.type) or pa.types.is_binary(cells.array.type):
        return False
    some = Cells(
        cells.table, cells.name, cells.array.take(np.arange(0, len(cells.array), 1 + len(cells.array) // 2000))
    )
    return 2 * int((rows_of(some.text, ids) >= 0).sum()) >= len(some.array)


def _weights(cells: Cells) -> np.ndarray:
    values = numbers(cells)
    cells.refuse(~((values >= 0) & (values < 1e30)), "is not a weight, which is a number of 0 or more")
    return values.astype(np.float32)
