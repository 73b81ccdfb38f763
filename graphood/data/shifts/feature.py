"""The same edges with other features."""

from dataclasses import replace

import numpy as np
import scipy.sparse
from torch import Tensor

from graphood.data.shifts.perturbation import Perturbation
from graphood.graph import Graph
from graphood.graph.features import as_features
from graphood.graph.sparse import SparseMatrix


class FeatureShift(Perturbation):
    """x_i = w x_a + (1 - w) x_b, with a, b and w uniform for each changed node."""

    name = "feature"

    def change_some(self, graph: Graph, nodes: Tensor, rng: np.random.Generator) -> Graph:
        size, changed = graph.num_nodes, nodes.numpy()
        parents = np.arange(size).repeat(2).reshape(size, 2)
        shares = np.tile(np.array([1, 0], dtype=np.float32), (size, 1))
        parents[changed] = rng.integers(size, size=(len(changed), 2))
        share = rng.random(len(changed))
        shares[changed] = np.stack([share, 1 - share], axis=1)
        mixing = scipy.sparse.csr_array((shares.ravel(), parents.ravel(), 2 * np.arange(size + 1)), (size, size))
        if isinstance(graph.x, Tensor):
            return replace(graph, x=SparseMatrix.from_scipy(mixing) @ graph.x)
        return replace(graph, x=as_features(mixing @ graph.x.to_scipy()))
