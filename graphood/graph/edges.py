"""A graph's edges, and the sparse operators that are built from them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphood.graph import disk
from graphood.graph.rows import selected
from graphood.graph.sparse import Pattern, SparseMatrix


def _once[T](store: dict[Any, Any], key: object, build: Callable[[], T]) -> T:
    if key not in store:
        store[key] = build()
    return store[key]


def _operator(build: Callable[..., SparseMatrix]) -> Callable[..., SparseMatrix]:
    """Build once, unless the weights are being learned: a kept result would be stale after a step."""

    @wraps(build)
    def cached(edges: Edges, *args: int) -> SparseMatrix:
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

    def thinned(self, share: float) -> Edges:
        """With a random `share` of the edges dropped. The loops that hold a sample's degrees stay."""
        kept = torch.rand(len(self), device=self.index.device) >= share
        return self.reweighted(
            self.weights * (kept if self.typical is None else kept | (self.index[0] == self.index[1]))
        )

    def derived[T](self, key: object, build: Callable[[], T]) -> T:
        """Something that follows from the links alone. It is built once, for all their weightings."""
        return _once(self._patterns, key, build)

    def ends_among(self, nodes: Tensor) -> Tensor:
        """2 x E: whether each end is one of the nodes."""
        mask = torch.zeros(self.num_nodes, dtype=torch.bool, device=self.index.device)
        return mask.index_fill_(0, nodes, True)[self.index]

    def without(self, dropped: Tensor) -> Edges:
        """Less the edges of a mask."""
        weight = None if self.weight is None else selected(self.weight, ~dropped)
        return Edges(selected(self.index, ~dropped), self.num_nodes, weight)

    def present(self) -> Edges:
        """Less those of weight 0, which a layer that reads no weights would still follow."""
        return self if self.weight is None or self.weight.all() else self.without(self.weight == 0)

    def reweighted(self, weight: Tensor) -> Edges:
        """The same edges with other weights, at no cost in sorting. A weight of 0 drops an edge."""
        edges = replace(self, weight=weight)
        object.__setattr__(edges, "_patterns", self._patterns)
        return edges

    def undirected(self) -> Edges:
        """Each edge once in each direction."""
        if self.weight is None and "undirected" in self._patterns:
            return self
        edges = self.simple(both_ways=True)
        edges._patterns["undirected"] = True
        return edges

    def simple(self, both_ways: bool = False) -> Edges:
        """Each edge once, in order, and no self-loops. Repeats keep their largest weight."""
        ends = self.index.cpu().numpy()
        ways = [ends, ends[::-1]] if both_ways else [ends]
        parts = [(way[:, block], block) for way in ways for block in disk.blocks(len(self))]
        keys, weight = _distinct((_keys(part)[part[0] != part[1]] for part, _ in parts), len(ways) * len(self)), None
        if self.weight is not None:
            weight = torch.zeros(len(keys), dtype=self.weight.dtype, device="cpu")
            for part, block in parts:
                own, order = _keys(part), np.flatnonzero(part[0] != part[1])
                order = order[own[order].argsort()]  # a search for sorted keys stays in the cache
                places = torch.from_numpy(keys.searchsorted(own[order]))
                weight.scatter_reduce_(0, places, self.weight[block].cpu()[torch.from_numpy(order)], "amax")
        index = disk.empty((2, len(keys)), np.int64)
        np.right_shift(keys, 32, out=index[0])
        np.bitwise_and(keys, 2**32 - 1, out=index[1])
        return Edges(torch.from_numpy(index), self.num_nodes, weight).to(self.index.device)

    @property
    def is_symmetric(self) -> bool:
        """Whether each edge comes as often as its reverse."""
        if "undirected" in self._patterns:
            return True
        forward, backward = (self.index[0] << 32 | self.index[1]).cpu(), (self.index[1] << 32 | self.index[0]).cpu()
        for keys in (forward, backward):
            keys.numpy().sort()
        return torch.equal(forward, backward)

    def to(self, device: torch.device) -> Edges:
        return replace(
            self, index=self.index.to(device), weight=None if self.weight is None else self.weight.to(device)
        )

    def _loops(self) -> Tensor:
        return (self.index[0] == self.index[1]).nonzero().flatten()

    def _index_with_loops(self) -> Tensor:
        lacking = torch.ones(self.num_nodes, dtype=torch.bool, device=self.index.device)
        lacking[self.index[0, self._loops()]] = False
        return torch.cat([self.index.int(), lacking.nonzero().T.int().expand(2, -1)], dim=1)

    def _as_listed(self, name: str) -> Pattern:
        """`undirected` leaves the edges as sorting would. A row's loop comes last."""
        (source, target), size = self.index, self.num_nodes
        nodes = torch.arange(size + 1, device=source.device)
        crow = torch.searchsorted(source, nodes, out_int32=True)
        if name == "plain":
            return Pattern(crow, target.int(), (size, size))
        crow, col = crow + nodes.int(), crow.new_empty(len(self) + size)
        col[crow[1:] - 1] = nodes[:-1].int()
        for block in disk.blocks(len(self)):
            places = torch.arange(block.start, block.stop, device=source.device).add_(source[block])
            col.index_copy_(0, places, target[block].int())
        return Pattern(crow, col, (size, size))

    def _matrix(self, name: str, index: Callable[[], Tensor]) -> SparseMatrix:
        def sort() -> tuple[Pattern, Tensor]:
            source, target = index()
            return Pattern.sort(target, source, (self.num_nodes, self.num_nodes))

        if self.weight is None:  # then neither the order nor the ones need memory
            tidy = "undirected" in self._patterns
            pattern = _once(self._patterns, f"{name}, unweighted", lambda: self._as_listed(name) if tidy else sort()[0])
            return SparseMatrix(pattern, torch.ones(1, device=self.index.device).expand(len(pattern.col)))
        pattern, order = _once(self._patterns, name, sort)
        added_loops = self.weight.new_ones(len(order) - len(self))
        return SparseMatrix(pattern, torch.cat([self.weight, added_loops]).index_select(0, order))


def _keys(ends: np.ndarray) -> np.ndarray:
    return ends[0].astype(np.int64, copy=False) << 32 | ends[1]


def _distinct(parts: Iterable[np.ndarray], most: int) -> np.ndarray:
    """In order. NumPy's sort is several times faster than torch's, and works in place."""
    keys, filled, count, last = disk.empty((most,), np.int64), 0, 0, -1
    for part in parts:
        keys[filled : (filled := filled + len(part))] = part
    keys[:filled].sort()
    for block in disk.blocks(filled):
        new, last = keys[block][np.diff(keys[block], prepend=last) != 0], keys[block.stop - 1]
        keys[count : (count := count + len(new))] = new
    return keys[:count]


def _inverse(degree: Tensor, power: float = 1) -> Tensor:
    # A row of degree 0 holds only zeros, so any finite scale is right, and 1 keeps gradients finite.
    return degree.masked_fill(degree == 0, 1).pow(-power)


def _block_diagonal(pattern: Pattern, copies: int) -> Pattern:
    size, entries = pattern.shape[0], len(pattern.col)
    copy = torch.arange(copies, dtype=torch.int32, device=pattern.col.device)[:, None]
    crow = torch.cat([pattern.crow[:1], (pattern.crow[1:] + copy * entries).flatten()])
    return Pattern(crow, (pattern.col + copy * size).flatten(), (copies * size, copies * size))
