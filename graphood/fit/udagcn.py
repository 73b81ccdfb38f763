"""UDA-GCN (Wu et al., 2020): one GCN on the edges and on a graph of random walks, trained as DANN is."""

from functools import partial
from typing import cast

import numpy as np
import scipy.sparse
import torch
from torch import Tensor, nn

from graphood.fit.term import Step, Term
from graphood.graph.edges import Edges
from graphood.graph.sparse import SparseMatrix
from graphood.nn.backbones import Backbone
from graphood.nn.classes import entropy
from graphood.nn.layers import GCNLayer, Layer, LinearLayer, glorot
from graphood.options import Count, DropRate, Weight


class TwinLayer(Layer):
    """A GCN layer's output on the edges, beside its output on the graph of walks."""

    def __init__(self, inputs: int, width: int, walks: int, length: int) -> None:
        super().__init__(glorot(inputs, width), 2 * width)
        self.walks, self.length = walks, length

    def operators(self, edges: Edges) -> tuple[SparseMatrix, SparseMatrix]:
        walked = edges.derived(("ppmi", self.walks, self.length), partial(ppmi, edges, self.walks, self.length))
        return edges.symmetric(), walked.symmetric()

    def propagate(self, z: Tensor, edges: Edges) -> Tensor:
        return torch.cat([operator @ z for operator in self.operators(edges)], dim=1)


class TwinGCN(Backbone, kind="udagcn"):
    """Two views of the graph share their weights, and attention joins them."""

    reads_edge_weights = takes_samples = False

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        hidden: Count,
        code: Count,
        walks: Count,
        length: Count,
        dropout: DropRate,
    ) -> None:
        inner, last = (
            partial(TwinLayer, width=hidden, walks=walks, length=length),
            lambda _: LinearLayer(code, num_classes),
        )
        super().__init__(num_features, inner, last, nn.ReLU(), layers=2, batch_norm=False, dropout=dropout)
        self.second, self.attention, self.width = GCNLayer(hidden, code), nn.Linear(code, 1), code

    def resume(self, hidden: Tensor, edges: Edges) -> Tensor:
        twins = zip(cast(TwinLayer, self.first.layer).operators(edges), hidden.chunk(2, dim=1), strict=True)
        both = torch.stack([operator @ (half @ self.second.weight) + self.second.bias for operator, half in twins])
        return (self.attention(both).softmax(dim=0) * both).sum(dim=0)


class TargetEntropy(Term):
    """The mean entropy of the predictions on the target graph."""

    needs_target = True

    def __init__(self, weight: Weight) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, step: Step) -> Tensor:
        return self.weight * step.progress * entropy(step.other.logits).mean()


def ppmi(edges: Edges, walks: int, length: int) -> Edges:
    """Joins each node to those that walks from it reach more often than walks from others. The seed is fixed."""
    size, rng = edges.num_nodes, np.random.default_rng(0)
    links = edges.undirected().adjacency().to_scipy()
    degrees, visits = np.diff(links.indptr), scipy.sparse.csr_array((size, size))
    starts = here = np.flatnonzero(degrees).repeat(walks)
    for left in range(length, 0, -1):  # a walk's length is uniform
        here = links.indices[links.indptr[here] + rng.integers(degrees[here])]
        visits += scipy.sparse.csr_array((np.ones(len(here)), (starts, here)), shape=(size, size))
        going = rng.integers(left, size=len(here)) > 0
        starts, here = starts[going], here[going]
    visits = visits.tocoo()
    shares = visits.data / np.bincount(visits.row, visits.data, size)[visits.row]
    weight = np.log(shares / np.bincount(visits.col, shares, size)[visits.col] * size / length)
    index = torch.from_numpy(np.stack([visits.col, visits.row])[:, weight > 0]).long()
    return Edges(index, size, torch.from_numpy(weight[weight > 0]).float()).to(edges.index.device)
