"""Which nodes a model was fitted on, and in which part of the split. It is given no credit for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.data.scenario import Development
from graphood.data.split import NEW, SPARE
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
    parts: dict[str, Tensor]  # of each of those
    rows: Tensor | None = None  # hashes of their features, if it was fitted on a `Data`

    @classmethod
    def of(cls, development: Development, spare: Sequence[Nodes] = ()) -> Self:
        ids, parts, rows = dict[str, list[np.ndarray]](), dict[str, list[Tensor]](), []
        groups = (development.train, development.validation, development.calibration, spare)
        numbered = [(part, nodes) for part, group in enumerate(groups) for nodes in group]
        for graph in dict.fromkeys(nodes.graph for _, nodes in numbered):
            own = [(part, nodes) for part, nodes in numbered if nodes.graph is graph]
            index = torch.cat([nodes.index for _, nodes in own]).numpy()
            ids.setdefault(graph.name, []).append(_ids(graph, index))
            parts.setdefault(graph.name, []).extend(torch.full_like(n.y, part, dtype=torch.int8) for part, n in own)
            if graph.attributes:
                alone, in_place = _fingerprints(graph)
                rows.append(np.where(pd.Index(alone).duplicated(keep=False), in_place, alone)[index])
        return cls(
            {name: torch.from_numpy(np.concatenate(some)) for name, some in ids.items()},
            {name: torch.cat(some) for name, some in parts.items()},
            torch.from_numpy(np.concatenate(rows)) if rows else None,
        )

    def __call__(self, nodes: Nodes) -> Tensor:
        """A mask of the nodes that the backbone or the detector was fitted on."""
        return in_development(self.part(nodes))

    def part(self, nodes: Nodes) -> Tensor:
        """Each node's part of the split, or `NEW`."""
        graph, index = nodes.graph, nodes.index.numpy()
        by_features = self.rows is not None and graph.attributes is not None
        anywhere = graph.node_ids.dtype.kind != "i" or (by_features and _numbered(graph))
        own = [] if by_features or graph.name not in self.ids else [graph.name]
        found = [np.full(len(index), NEW, np.int8)]
        if names := list(self.ids) if anywhere else own:
            found.append(self._look_up(_ids(graph, index), torch.cat([self.ids[name] for name in names]), names))
        for hashes in _fingerprints(graph) if by_features else ():
            found.append(self._look_up(hashes[index], self.rows, list(self.ids)))
        return torch.from_numpy(np.max(found, axis=0))

    def _look_up(self, keys: np.ndarray, stored: Tensor | None, names: list[str]) -> np.ndarray:
        parts = pd.Series(torch.cat([self.parts[name] for name in names]).numpy(), index=np.asarray(stored))
        parts = parts[~parts.index.duplicated()]
        return np.append(parts.to_numpy(), np.int8(NEW))[parts.index.get_indexer(keys)]


def in_development(parts: Tensor) -> Tensor:
    return (parts != NEW) & (parts != SPARE)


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
