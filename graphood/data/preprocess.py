"""What is done to every graph before a model sees it. A saved model carries its own."""

from dataclasses import replace

import torch

from graphood.data.dataset import Dataset, Nodes
from graphood.graph import Graph
from graphood.graph.features import Features, row_sums
from graphood.graph.sparse import SparseMatrix
from graphood.nn.part import Part


class Preprocess(Part, kind="preprocess"):
    """`normalize` scales each node's features to an absolute sum of 1. `undirected` adds reverse edges."""

    def __init__(self, normalize: bool = False, undirected: bool = False) -> None:
        super().__init__()
        self.normalize, self.undirected = normalize, undirected

    def forward(self, graph: Graph) -> Graph:
        return replace(
            graph,
            x=_normalize_rows(graph.x) if self.normalize else graph.x,
            edges=graph.edges.undirected() if self.undirected else graph.edges,
        )

    def dataset(self, dataset: Dataset) -> Dataset:
        def each(group: tuple[Nodes, ...]) -> tuple[Nodes, ...]:
            return tuple(nodes.on(self(nodes.graph)) for nodes in group)

        targets = {name: each(group) for name, group in dataset.targets.items()}
        return replace(dataset, sources=each(dataset.sources), validation=each(dataset.validation), targets=targets)


def _normalize_rows(x: Features) -> Features:
    size = row_sums(x, torch.abs)
    scale = 1 / size.masked_fill(size == 0, 1)
    return x.scale_rows(scale) if isinstance(x, SparseMatrix) else x * scale[:, None]
