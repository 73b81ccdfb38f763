"""Ways in which nodes' features go wrong. Each takes all rows and the rows to change, and returns new ones."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse
import torch
from numpy.random import Generator
from scipy.sparse import csr_array
from torch import Tensor

from graphood.graph import Graph
from graphood.graph.features import as_array, as_features

type Rows = csr_array | np.ndarray
FeatureFault = Callable[[Rows, Rows, Generator], Rows]


def change_rows(fault: FeatureFault, graph: Graph, nodes: Tensor, rng: Generator) -> Graph:
    x, changed = as_array(graph.x), nodes.numpy()
    rows = fault(x, x[changed], rng)
    if isinstance(graph.x, Tensor):
        return replace(graph, x=graph.x.index_copy(0, nodes, torch.from_numpy(_dense(rows)).float()))
    placed = scipy.sparse.eye_array(graph.num_nodes, dtype=np.float32, format="csc")[:, changed]
    kept = scipy.sparse.diags_array(1 - placed.sum(axis=1))
    return replace(graph, x=as_features(placed @ rows + kept @ x))


def offset(x: Rows, rows: Rows, rng: Generator) -> Rows:
    """Add one vector from N(0, t^2), with t the deviation of all entries."""
    return rows + _deviation(x) * rng.standard_normal((1, x.shape[1]), dtype=np.float32)


def noise(x: Rows, rows: Rows, rng: Generator) -> Rows:
    """Add N(0, 4 t^2) to each entry."""
    return rows + 2 * _deviation(x) * rng.standard_normal(rows.shape, dtype=np.float32)


def scale(x: Rows, rows: Rows, rng: Generator) -> Rows:
    return 0.3 * rows


def mask(x: Rows, rows: Rows, rng: Generator) -> Rows:
    """Zero each entry with chance 0.7."""
    rows = csr_array(rows)
    return csr_array((rows.data * (rng.random(rows.nnz) >= 0.7), rows.indices, rows.indptr), rows.shape)


def swap(x: Rows, rows: Rows, rng: Generator) -> Rows:
    """A bad join: the row of a random node."""
    return x[rng.integers(x.shape[0], size=rows.shape[0])]


def blank(x: Rows, rows: Rows, rng: Generator) -> Rows:
    return csr_array(rows.shape, dtype=np.float32)


def units(x: Rows, rows: Rows, rng: Generator) -> Rows:
    """A fifth of the columns are ten times too large."""
    wrong = rng.permutation(x.shape[1]) < x.shape[1] / 5
    return rows @ scipy.sparse.diags_array(np.where(wrong, 10, 1).astype(np.float32))


def columns(x: Rows, rows: Rows, rng: Generator) -> Rows:
    """The columns are in another order."""
    return rows[:, rng.permutation(x.shape[1])]


def impute(x: Rows, rows: Rows, rng: Generator) -> Rows:
    """Half of the columns hold their mean."""
    return np.where(rng.permutation(x.shape[1]) < x.shape[1] / 2, x.mean(axis=0), _dense(rows))


def stuffing(x: Rows, rows: Rows, rng: Generator) -> Rows:
    """Keyword stuffing: each entry rises to that of a random node, where that is larger."""
    return csr_array(rows).maximum(swap(x, rows, rng))


def _deviation(x: Rows) -> float:
    return float(np.sqrt(max(0, (x * x).mean() - x.mean() ** 2)))


def _dense(rows: Rows) -> np.ndarray:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


FEATURE_FAULTS: dict[str, FeatureFault] = {
    fault.__name__: fault for fault in (offset, noise, scale, mask, swap, blank, units, columns, impute, stuffing)
}
