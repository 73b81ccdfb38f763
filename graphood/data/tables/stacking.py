"""Putting the columns' features side by side, in the order of the ids, a block of rows at a time."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse import csr_array

from graphood.data.tables.columns import Encoded
from graphood.graph import disk
from graphood.graph.features import is_sparse

ENTRIES, FEWEST_ROWS = 2**21, 4096  # in a block
AT_A_TIME = 16  # columns; their float32s fill a line of the cache


def set_aside(block: Encoded) -> Encoded:
    """On disk, if the job is past its memory."""
    if disk.scratch.get() is None:
        return block
    blank, unseen = _mask_aside(block.blank), None if block.unseen is None else _mask_aside(block.unseen)
    if isinstance(x := block.features, list):
        return Encoded([disk.kept(column) for column in x], blank, unseen)
    return Encoded(csr_array(tuple(map(disk.kept, (x.data, x.indices, x.indptr))), x.shape), blank, unseen)


def _mask_aside(mask: np.ndarray) -> np.ndarray:
    return disk.kept(mask) if mask.any() else np.broadcast_to(False, mask.shape)


def stacked(blocks: list[Encoded], order: np.ndarray) -> np.ndarray | csr_array:
    """In the layout that multiplies faster."""
    runs = list(_runs(blocks))
    widths = [len(run) if isinstance(run, list) else run.shape[1] for run in runs]
    filled = sum(sum(map(_filled, run)) if isinstance(run, list) else run.nnz for run in runs)
    shape, starts = (len(order), sum(widths)), np.cumsum([0, *widths])
    in_order = bool((np.diff(order) == 1).all())
    if not is_sparse(filled, shape):
        x = disk.empty(shape, np.float32)
        for rows in disk.blocks(len(order), max(FEWEST_ROWS, ENTRIES // shape[1])):
            for run, start, end in zip(runs, starts, starts[1:], strict=False):
                _fill(x[rows, start:end], run, rows if in_order else order[rows])
        return x
    data, indices = disk.empty((filled,), np.float32), disk.empty((filled,), np.int32)
    indptr, count = np.zeros(len(order) + 1, np.int32 if filled < 2**31 else np.int64), 0
    held = filled // len(order) + sum(len(run) for run in runs if isinstance(run, list))  # of a row
    for rows in disk.blocks(len(order), max(FEWEST_ROWS, ENTRIES // max(1, held))):
        part = scipy.sparse.hstack([_sparse(run, order[rows]) for run in runs], format="csr")
        indptr[1:][rows], entries = (
            count + part.indptr[1:].astype(indptr.dtype),
            slice(count, count := count + part.nnz),
        )
        data[entries], indices[entries] = part.data, part.indices
    return csr_array((data[:count], indices[:count], indptr), shape)


def _filled(column: np.ndarray) -> int:
    return int(np.count_nonzero(column != 0))


def _runs(blocks: list[Encoded]) -> Iterator[list[np.ndarray] | csr_array]:
    """Dense columns that follow one another are one run."""
    for dense, group in groupby((block.features for block in blocks), key=lambda one: isinstance(one, list)):
        run: list[Any] = list(group)
        yield from [[column for one in run for column in one]] if dense else run


def _fill(x: np.ndarray, run: list[np.ndarray] | csr_array, rows: slice | np.ndarray) -> np.ndarray:
    if not isinstance(run, list):
        x[:] = run[rows].toarray()
        return x
    for at in range(0, len(run), AT_A_TIME):
        x[:, at : at + AT_A_TIME] = np.array([column[rows] for column in run[at : at + AT_A_TIME]], np.float32).T
    return x


def _sparse(run: list[np.ndarray] | csr_array, rows: np.ndarray) -> csr_array:
    return (
        csr_array(_fill(np.empty((len(rows), len(run)), np.float32), run, rows)) if isinstance(run, list) else run[rows]
    )
