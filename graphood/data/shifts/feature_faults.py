"""Ways in which nodes' features go wrong. Each takes all rows and the rows to change, and returns new ones."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse
from numpy.random import Generator
from scipy.sparse import csr_array
from torch import Tensor

from graphood.graph import Graph
from graphood.graph.features import as_array, as_features

type Rows = csr_array | np.ndarray
FeatureFault = Callable[[csr_array, csr_array, Generator], Rows]


def change_rows(fault: FeatureFault, graph: Graph, nodes: Tensor, rng: Generator) -> Graph:
    x, changed = csr_array(as_array(graph.x)), nodes.numpy()
    placed = scipy.sparse.eye_array(graph.num_nodes, dtype=np.float32, format="csc")[:, changed]
    kept = scipy.sparse.diags_array(1 - placed.sum(axis=1))
    return replace(graph, x=as_features(placed @ fault(x, x[changed], rng) + kept @ x))


def offset(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    """Add one vector from N(0, t^2), with t the deviation of all entries."""
    return rows + _deviation(x) * rng.standard_normal((1, x.shape[1]), dtype=np.float32)


def noise(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    """Add N(0, 4 t^2) to each entry."""
    return rows + 2 * _deviation(x) * rng.standard_normal(rows.shape, dtype=np.float32)


def scale(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    return 0.3 * rows


def mask(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    """Zero each entry with chance 0.7."""
    return csr_array((rows.data * (rng.random(rows.nnz) >= 0.7), rows.indices, rows.indptr), rows.shape)


def swap(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    """A bad join: the row of a random node."""
    return x[rng.integers(x.shape[0], size=rows.shape[0])]


def blank(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    return csr_array(rows.shape, dtype=np.float32)


def units(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    """A fifth of the columns are ten times too large."""
    wrong = rng.permutation(x.shape[1]) < x.shape[1] / 5
    return rows @ scipy.sparse.diags_array(np.where(wrong, 10, 1).astype(np.float32))


def columns(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    """The columns are in another order."""
    return rows[:, rng.permutation(x.shape[1])]


def impute(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    """Half of the columns hold their mean."""
    return np.where(rng.permutation(x.shape[1]) < x.shape[1] / 2, x.mean(axis=0), rows.toarray())


def stuffing(x: csr_array, rows: csr_array, rng: Generator) -> Rows:
    """Keyword stuffing: each entry rises to that of a random node, where that is larger."""
    return rows.maximum(swap(x, rows, rng))


def _deviation(x: csr_array) -> float:
    return float(np.sqrt(max(0, x.power(2).mean() - x.mean() ** 2)))


FEATURE_FAULTS: dict[str, FeatureFault] = {
    fault.__name__: fault for fault in (offset, noise, scale, mask, swap, blank, units, columns, impute, stuffing)
}
