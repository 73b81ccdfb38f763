"""A graph: features and edges, with no labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphood.errors import GraphoodError
from graphood.graph.attributes import Attributes
from graphood.graph.edges import Edges
from graphood.graph.features import Features, as_array, as_dense, as_features
from graphood.graph.sparse import MANY_ENTRIES, SparseMatrix

if TYPE_CHECKING:
    from torch_geometric.data import Data

LARGE = 80_000  # nodes; a larger graph is trained on samples, and its shifted copies are not kept


class Finding(NamedTuple):
    """How a table's column differs from training's, in a way that its features cannot show."""

    column: str
    how: str  # the rest of a sentence that begins with the column
    moved: float  # in deviations
    whole: bool  # whether the graph has shifted by it


@dataclass(frozen=True, eq=False)
class Graph:
    """Features and edges. It never changes: a shifted graph is a new `Graph`."""

    x: Features
    edges: Edges
    name: str = "graph"
    ids: np.ndarray | None = None
    unseen: np.ndarray | None = None  # of each node of a table, in words, a value that training never saw; else ""
    findings: tuple[Finding, ...] = ()
    attributes: Attributes | None = None  # of a PyG `Data`
    given: Tensor | None = None  # another model's log-probabilities, on the CPU; NaN where it gave none
    glimpses: Any = None  # of an export's columns

    @classmethod
    def checked(
        cls,
        x: np.ndarray | scipy.sparse.sparray,
        edge_index: np.ndarray | Tensor,
        edge_weight: Tensor | None = None,
        name: str = "graph",
        ids: np.ndarray | None = None,
    ) -> Graph:
        """Build a graph from arrays that came from outside."""
        features, index = as_features(x), torch.as_tensor(edge_index, dtype=torch.int64)
        num_nodes = features.shape[0]
        if num_nodes == 0:
            raise GraphoodError(f"{name} has no nodes")
        if not (features.values if isinstance(features, SparseMatrix) else features).isfinite().all():
            raise GraphoodError(f"{name} has features that are not finite numbers")
        if len(unknown := index[(index < 0) | (index >= num_nodes)]):
            raise GraphoodError(f"{name} has {num_nodes} nodes, but an edge names node {unknown[0]}")
        if edge_weight is not None and edge_weight.shape != index.shape[1:]:
            raise GraphoodError(f"{name} has {index.shape[1]} edges, and {len(edge_weight)} edge weights")
        if edge_weight is not None and not (edge_weight.isfinite() & (edge_weight >= 0)).all():
            raise GraphoodError(f"{name} has edge weights that are negative or not finite")
        return cls(features, Edges(index, num_nodes, edge_weight), name, ids)

    def to_pyg(self) -> Data:
        from torch_geometric.data import Data  # most runs never need this second of imports

        return Data(x=as_dense(self.x), edge_index=self.edges.index, edge_weight=self.edges.weight)

    @property
    def num_nodes(self) -> int:
        return self.x.shape[0]

    @property
    def num_features(self) -> int:
        return self.x.shape[1]

    @property
    def node_ids(self) -> np.ndarray:
        return np.arange(self.num_nodes) if self.ids is None else self.ids

    @property
    def is_large(self) -> bool:
        return self.num_nodes > LARGE or len(self.edges) > MANY_ENTRIES

    @property
    def device(self) -> torch.device:
        return self.edges.index.device

    def on(self, edges: Edges) -> Graph:
        """The same nodes with other edges."""
        return self if edges is self.edges else replace(self, edges=edges)

    def subgraph(self, keep: Tensor, name: str) -> Graph:
        """The graph induced on the nodes of the mask `keep`. They keep their ids."""
        inside = keep[self.edges.index].all(dim=0)
        index = (keep.cumsum(0) - 1)[self.edges.index[:, inside]]
        weight = None if self.edges.weight is None else self.edges.weight[inside]
        rows = keep.numpy()
        edges = Edges(index, int(rows.sum()), weight)
        unseen = None if self.unseen is None else self.unseen[rows]
        x, given = as_features(as_array(self.x)[rows]), None if self.given is None else self.given[keep]
        return Graph(x, edges, name, self.node_ids[rows], unseen, (), self.attributes, given)

    def to(self, device: torch.device) -> Graph:
        if device == self.device:
            return self
        if device not in self._copies:
            self._copies[device] = replace(self, x=self.x.to(device), edges=self.edges.to(device))
        return self._copies[device]

    @cached_property
    def _copies(self) -> dict[torch.device, Graph]:
        return {}
