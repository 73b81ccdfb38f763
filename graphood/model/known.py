"""Which nodes a model was fitted on. It is given no credit for them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.data.scenario import Development
from graphood.data.tables.words import hashed
from graphood.graph import Graph
from graphood.graph.features import row_hashes

MIXER = np.int64(0x2545F4914F6CDD1D)


@dataclass
class Known:
    """A table's ids name the same nodes in every export, and a benchmark's in the graph of the same name.

    A `Data` has no ids, and another graph's row 7 is another node. So there a node is known by its features, and
    where others share those, by its row too. Or else by the `n_id` that PyG's loaders give it.
    """

    ids: dict[str, Tensor]  # by graph; text is hashed
    rows: Tensor | None = None  # hashes of the features, if it was fitted on a `Data`

    @classmethod
    def of(cls, development: Development) -> Self:
        ids, rows = dict[str, list[np.ndarray]](), []
        groups = (*development.train, *development.validation, *development.calibration)
        for graph in dict.fromkeys(nodes.graph for nodes in groups):
            index = torch.cat([nodes.index for nodes in groups if nodes.graph is graph]).numpy()
            ids.setdefault(graph.name, []).append(_ids(graph, index))
            if graph.attributes:
                alone, in_place = _fingerprints(graph)
                rows.append(np.where(pd.Index(alone).duplicated(keep=False), in_place, alone)[index])
        joined = {name: torch.from_numpy(np.concatenate(some)) for name, some in ids.items()}
        return cls(joined, torch.from_numpy(np.concatenate(rows)) if rows else None)

    def __call__(self, nodes: Nodes) -> Tensor:
        """A mask of the nodes."""
        graph, index = nodes.graph, nodes.index.numpy()
        by_features = self.rows is not None and graph.attributes is not None
        anywhere = graph.node_ids.dtype.kind != "i" or (by_features and _numbered(graph))
        own = () if by_features or graph.name not in self.ids else (self.ids[graph.name],)
        known = np.zeros(len(index), dtype=bool)
        if lists := tuple(self.ids.values()) if anywhere else own:
            known |= pd.Index(_ids(graph, index)).isin(torch.cat(lists).numpy())
        for hashes in _fingerprints(graph) if by_features else ():
            known |= pd.Index(hashes[index]).isin(np.asarray(self.rows))
        return torch.from_numpy(known)


def _numbered(graph: Graph) -> bool:
    return graph.attributes is not None and "n_id" in graph.attributes.of_nodes


def _ids(graph: Graph, index: np.ndarray) -> np.ndarray:
    ids = graph.node_ids[index]
    if graph.attributes and _numbered(graph):
        return graph.attributes.of_nodes["n_id"].flatten().long().numpy()[ids]
    return ids if ids.dtype.kind == "i" else hashed(ids)


def _fingerprints(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Of each node's features; and of those with its row."""
    alone = row_hashes(graph.x)
    return alone, alone + MIXER * (1 + graph.node_ids)
