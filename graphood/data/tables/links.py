"""Node ids, and the edges between them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch

from graphood.data.tables.numbers import numbers
from graphood.data.tables.table import Cells, Table
from graphood.edges import Edges
from graphood.errors import GraphoodError


def id_order(cells: Cells) -> np.ndarray:
    """The rows in the order of their ids, so that the order of a file changes nothing. 9 comes before 10."""
    ids = cells.text
    cells.refuse(ids.is_null(), "is not an id")
    keys = pa.table({"length": pc.binary_length(ids), "id": ids})
    order = pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]).to_numpy().astype(np.int64)
    ordered = ids.take(order)
    if len(repeats := np.flatnonzero(pc.equal(ordered[:-1], ordered[1:]))):
        first, second = order[repeats[0] : repeats[0] + 2].tolist()
        cells.stop(second, f"is already the id of row {cells.table.row_number(first)}")
    return order


def read_edges(table: Table, ids: pa.Array, weight: str | None, drop_unknown: bool) -> tuple[Edges, int]:
    """The edges as listed, and how many were dropped for an unknown id."""
    if len(table.header) < 2:
        raise GraphoodError(f"{table.name} needs two columns, the source's id and the target's, and has one")
    texts = pa.chunked_array([pa.array(table.header[:2], ids.type), table[0].text, table[1].text])
    found = pc.index_in(texts, ids).fill_null(-1).to_numpy()
    header, ends = found[:2], found[2:].reshape(2, -1)
    known = (ends >= 0).all(axis=0)
    for end in () if drop_unknown else (0, 1):
        table[end].refuse(ends[end] < 0, "is not the id of a node; dataset.unknown_ids=drop leaves such edges out")
    index, weights = ends[:, known], None
    if weight:
        weights = torch.from_numpy(_weights(table[table.require(weight, "the edges' weight")])[known])
    elif (header >= 0).all():  # the file has none, and begins with an edge
        index = np.column_stack([header, index])
    return Edges(torch.from_numpy(index).long(), len(ids), weights), int((~known).sum())


def _weights(cells: Cells) -> np.ndarray:
    values = numbers(cells)
    cells.refuse(~((values >= 0) & (values < 1e30)), "is not a weight, which is a number of 0 or more")
    return values.astype(np.float32)
