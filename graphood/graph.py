"""A graph with no labels, and the sparse operators that are built from its edges."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphood.errors import GraphoodError
from graphood.sparse import MANY_ENTRIES, Pattern, SparseMatrix

if TYPE_CHECKING:
    from torch_geometric.data import Data

Features = Tensor | SparseMatrix
T = TypeVar("T")

# Up to this share of non-zero entries the sparse product is the faster one, and about as small.
SPARSE_UP_TO = 0.4
LARGE = 80_000  # nodes; a larger graph is trained on samples, and its shifted copies are not kept
CHUNK = 8192  # rows at a time, where a whole array would be a temporary


def as_features(x: np.ndarray | scipy.sparse.sparray) -> Features:
    """An N x d array, in whichever layout multiplies faster."""
    sparse = scipy.sparse.issparse(x)
    filled = x.size if sparse else np.count_nonzero(x)
    if filled <= SPARSE_UP_TO * x.shape[0] * x.shape[1]:
        return SparseMatrix.from_scipy(x)
    return torch.as_tensor(scipy.sparse.csr_array(x).toarray() if sparse else x, dtype=torch.float32).contiguous()


def as_array(x: Features) -> np.ndarray | scipy.sparse.csr_array:
    return x.to_scipy() if isinstance(x, SparseMatrix) else x.detach().cpu().numpy()


def as_dense(x: Features) -> Tensor:
    return x.to_dense() if isinstance(x, SparseMatrix) else x


def entrywise(function: Callable[[Tensor], Tensor], x: Features) -> Features:
    """`function` must map 0 to 0."""
    return SparseMatrix(x.pattern, function(x.values)) if isinstance(x, SparseMatrix) else function(x)


def scale_columns(x: Features, scale: Tensor) -> Features:
    return x.scale_columns(scale) if isinstance(x, SparseMatrix) else x * scale


def take_rows(x: Features, rows: Tensor) -> Features:
    return x.take_rows(rows) if isinstance(x, SparseMatrix) else x.index_select(0, rows)


def mapped_product(function: Callable[[Tensor], Tensor], x: Features, dense: Tensor) -> Tensor:
    """`function(x) @ dense`, for a function of each entry that maps 0 to 0."""
    if isinstance(x, SparseMatrix):
        return entrywise(function, x) @ dense
    return torch.cat([function(rows) @ dense for rows in x.split(CHUNK)])


def row_sums(x: Features, function: Callable[[Tensor], Tensor]) -> Tensor:
    """Of `function` of each entry. It must map 0 to 0."""
    if isinstance(x, SparseMatrix):
        return SparseMatrix(x.pattern, function(x.values)).row_sums()
    return torch.cat([function(rows).sum(dim=1) for rows in x.split(CHUNK)])


def column_sums(x: Features, function: Callable[[Tensor], Tensor]) -> Tensor:
    if isinstance(x, SparseMatrix):
        return x.pattern.col.bincount(function(x.values), minlength=x.shape[1]).to(x.values.dtype)
    return torch.stack([function(rows).sum(dim=0) for rows in x.split(CHUNK)]).sum(dim=0)


def joined(parts: list[Tensor]) -> Tensor:
    """As `torch.cat`, but a single part is not copied."""
    return parts[0] if len(parts) == 1 else torch.cat(parts)


def _once(store: dict[Any, Any], key: object, build: Callable[[], T]) -> T:
    if key not in store:
        store[key] = build()
    return store[key]


def _operator(build: Callable[..., SparseMatrix]) -> Callable[..., SparseMatrix]:
    """Build once, unless the weights are being learned: a kept result would be stale after a step."""

    @wraps(build)
    def cached(edges: "Edges", *args: int) -> SparseMatrix:
        if edges.weight is not None and edges.weight.requires_grad:
            return build(edges, *args)
        return _once(edges._operators, (build.__name__, args), lambda: build(edges, *args))

    return cached


@dataclass(frozen=True, eq=False)
class Edges:
    """Messages flow from `index[0]` to `index[1]`, so row i of an operator holds what node i receives."""

    index: Tensor
    num_nodes: int
    weight: Tensor | None = None
    typical: int | None = None  # in a sample of a graph, only this many first nodes stand for all of it
    _patterns: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    _operators: dict[Any, SparseMatrix] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return self.index.shape[1]

    @_operator
    def adjacency(self) -> SparseMatrix:
        """A."""
        return self._matrix("plain", lambda: self.index)

    @_operator
    def looped(self) -> SparseMatrix:
        """A, with a loop of weight 1 at each node that has none."""
        edges = self
        if self.weight is not None and len(loops := _once(self._patterns, "loops", self._loops)):
            dropped = self.weight[loops] == 0
            edges = self.reweighted(self.weight.index_add(0, loops, dropped.to(self.weight.dtype)))
        return edges._matrix("looped", self._index_with_loops)

    @_operator
    def symmetric(self) -> SparseMatrix:
        """The GCN operator D^-1/2 (A + I) D^-1/2."""
        looped = self.looped()
        scale = _inverse(looped.row_sums(), power=0.5)
        return looped.scale_rows(scale).scale_columns(scale)

    @_operator
    def lazy(self) -> SparseMatrix:
        """I / 2 + D^-1/2 A D^-1/2."""
        scale = _inverse(self.adjacency().row_sums(), power=0.5)
        loops = torch.arange(self.num_nodes, device=scale.device).expand(2, -1)
        weight = torch.cat([self.weights * scale[self.index].prod(dim=0), torch.full_like(scale, 0.5)])
        return Edges(torch.cat([self.index, loops], dim=1), self.num_nodes, weight).adjacency()

    @_operator
    def mean(self) -> SparseMatrix:
        """D^-1 A: the mean over a node's in-neighbours, or 0 if it has none."""
        adjacency = self.adjacency()
        return adjacency.scale_rows(_inverse(adjacency.row_sums()))

    @_operator
    def per_head(self, heads: int, loops: bool) -> SparseMatrix:
        """`heads` copies of A (or A + I) down the diagonal, so that one product serves all heads."""
        one = self.looped() if loops else self.adjacency()
        if heads == 1:
            return one
        pattern = _once(self._patterns, (heads, loops), lambda: _block_diagonal(one.pattern, heads))
        return SparseMatrix(pattern, one.values.repeat(heads))

    @cached_property
    def isolated(self) -> Tensor:
        """Which nodes receive no message."""
        return self.adjacency().row_sums().detach() == 0

    @property
    def weights(self) -> Tensor:
        return torch.ones(len(self), device=self.index.device) if self.weight is None else self.weight

    def thinned(self, share: float) -> "Edges":
        """With a random `share` of the edges dropped. The loops that hold a sample's degrees stay."""
        kept = torch.rand(len(self), device=self.index.device) >= share
        return self.reweighted(
            self.weights * (kept if self.typical is None else kept | (self.index[0] == self.index[1]))
        )

    def derived(self, key: object, build: Callable[[], T]) -> T:
        """Something that follows from the links alone. It is built once, for all their weightings."""
        return _once(self._patterns, key, build)

    def without(self, dropped: Tensor) -> "Edges":
        """Less the edges of a mask."""
        return Edges(self.index[:, ~dropped], self.num_nodes, None if self.weight is None else self.weight[~dropped])

    def reweighted(self, weight: Tensor) -> "Edges":
        """The same edges with other weights, at no cost in sorting. A weight of 0 drops an edge."""
        edges = replace(self, weight=weight)
        object.__setattr__(edges, "_patterns", self._patterns)
        return edges

    def undirected(self) -> "Edges":
        """Each edge once in each direction."""
        if self.weight is None and "undirected" in self._patterns:
            return self
        weight = None if self.weight is None else self.weight.repeat(2)
        edges = Edges(torch.cat([self.index, self.index.flip(0)], dim=1), self.num_nodes, weight).simple()
        edges._patterns["undirected"] = True
        return edges

    def simple(self) -> "Edges":
        """Each edge once, in order, and no self-loops. Repeats keep their largest weight."""
        source, target = self.index.cpu().numpy()
        keep = source != target
        keys, weight = source * self.num_nodes, None
        keys += target
        keys = keys[keep]
        if self.weight is None:
            keys.sort()  # NumPy's is several times faster than torch's
            keys = keys[np.append(keys[:-1] != keys[1:], True)[: len(keys)]]
        else:
            keys, position = np.unique(keys, return_inverse=True)
            repeats, places = self.weight.cpu()[keep], torch.from_numpy(position)
            weight = repeats.new_zeros(len(keys)).scatter_reduce(0, places, repeats, "amax")
        index = np.empty((2, len(keys)), dtype=np.int64)
        np.divmod(keys, self.num_nodes, out=(index[0], index[1]))
        return Edges(torch.from_numpy(index), self.num_nodes, weight).to(self.index.device)

    def to(self, device: torch.device) -> "Edges":
        return replace(
            self, index=self.index.to(device), weight=None if self.weight is None else self.weight.to(device)
        )

    def _loops(self) -> Tensor:
        return (self.index[0] == self.index[1]).nonzero().flatten()

    def _index_with_loops(self) -> Tensor:
        lacking = torch.ones(self.num_nodes, dtype=torch.bool, device=self.index.device)
        lacking[self.index[0, self._loops()]] = False
        return torch.cat([self.index.int(), lacking.nonzero().T.int().expand(2, -1)], dim=1)

    def _matrix(self, name: str, index: Callable[[], Tensor]) -> SparseMatrix:
        def sort() -> tuple[Pattern, Tensor]:
            source, target = index()
            return Pattern.sort(target, source, (self.num_nodes, self.num_nodes))

        if self.weight is None:  # then neither the order nor the ones need memory
            pattern = _once(self._patterns, f"{name}, unweighted", lambda: sort()[0])
            return SparseMatrix(pattern, torch.ones(1, device=self.index.device).expand(len(pattern.col)))
        pattern, order = _once(self._patterns, name, sort)
        added_loops = self.weight.new_ones(len(order) - len(self))
        return SparseMatrix(pattern, torch.cat([self.weight, added_loops]).index_select(0, order))


def _inverse(degree: Tensor, power: float = 1) -> Tensor:
    # A row of degree 0 holds only zeros, so any finite scale is right, and 1 keeps gradients finite.
    return degree.masked_fill(degree == 0, 1).pow(-power)


def _block_diagonal(pattern: Pattern, copies: int) -> Pattern:
    size, entries = pattern.shape[0], len(pattern.col)
    copy = torch.arange(copies, dtype=torch.int32, device=pattern.col.device)[:, None]
    crow = torch.cat([pattern.crow[:1], (pattern.crow[1:] + copy * entries).flatten()])
    return Pattern(crow, (pattern.col + copy * size).flatten(), (copies * size, copies * size))


@dataclass(frozen=True, eq=False)
class Graph:
    """Features and edges. It never changes: a shifted graph is a new `Graph`."""

    x: Features
    edges: Edges
    name: str = "graph"
    ids: np.ndarray | None = None
    unseen: np.ndarray | None = None  # of each node of a table, in words, a value that training never saw; else ""

    @classmethod
    def checked(
        cls,
        x: np.ndarray | scipy.sparse.sparray,
        edge_index: np.ndarray | Tensor,
        edge_weight: Tensor | None = None,
        name: str = "graph",
        ids: np.ndarray | None = None,
    ) -> "Graph":
        """Build a graph from arrays that came from outside."""
        features, index = as_features(x), torch.as_tensor(edge_index, dtype=torch.int64)
        num_nodes = features.shape[0]
        if num_nodes == 0:
            raise GraphoodError(f"{name} has no nodes")
        if not (features.values if isinstance(features, SparseMatrix) else features).isfinite().all():
            raise GraphoodError(f"{name} has features that are not finite numbers")
        if len(unknown := index[(index < 0) | (index >= num_nodes)]):
            raise GraphoodError(f"{name} has {num_nodes} nodes, but an edge names node {unknown[0]}")
        if edge_weight is not None and not (edge_weight.isfinite() & (edge_weight >= 0)).all():
            raise GraphoodError(f"{name} has edge weights that are negative or not finite")
        return cls(features, Edges(index, num_nodes, edge_weight), name, ids)

    @classmethod
    def from_pyg(cls, data: "Data", name: str = "graph") -> "Graph":
        x = data.x.detach().cpu()
        if x.layout != torch.strided:
            x = x.to_sparse_coo().coalesce()
            x = scipy.sparse.coo_array((x.values().numpy(), tuple(x.indices().numpy())), shape=tuple(x.shape))
        else:
            x = x.numpy()
        weight = None if data.edge_weight is None else data.edge_weight.detach().float().cpu()
        return cls.checked(x, data.edge_index.cpu(), weight, name)

    def to_pyg(self) -> "Data":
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

    def subgraph(self, keep: Tensor, name: str) -> "Graph":
        """The graph induced on the nodes of the mask `keep`. They keep their ids."""
        inside = keep[self.edges.index].all(dim=0)
        index = (keep.cumsum(0) - 1)[self.edges.index[:, inside]]
        weight = None if self.edges.weight is None else self.edges.weight[inside]
        rows = keep.numpy()
        edges = Edges(index, int(rows.sum()), weight)
        unseen = None if self.unseen is None else self.unseen[rows]
        return Graph(as_features(as_array(self.x)[rows]), edges, name, self.node_ids[rows], unseen)

    def to(self, device: torch.device) -> "Graph":
        if device == self.device:
            return self
        return _once(self._copies, device, lambda: replace(self, x=self.x.to(device), edges=self.edges.to(device)))

    @cached_property
    def _copies(self) -> dict[torch.device, "Graph"]:
        return {}
