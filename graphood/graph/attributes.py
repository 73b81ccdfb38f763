"""What a PyG `Data` holds beside its features, edges and labels. A user's own network may read it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphood.graph.edges import Edges


@dataclass(frozen=True, eq=False)
class Attributes:
    """By name, a `Data`'s further tensors."""

    of_nodes: dict[str, Tensor]
    of_edges: dict[str, Tensor]
    others: dict[str, Any]
    edges: Edges  # as they were given
    dtype: torch.dtype  # of x

    @property
    def names(self) -> set[str]:
        return {*self.of_nodes, *self.of_edges, *self.others}

    def on(self, names: set[str], rows: np.ndarray, edges: Edges) -> dict[str, Any]:
        """Those named, for a graph made of the given `rows`. An edge that was added borrows another's values."""
        nodes, found = torch.from_numpy(rows), {name: self.others[name] for name in names & self.others.keys()}
        found |= {name: self.of_nodes[name][nodes] for name in names & self.of_nodes.keys()}
        if wanted := names & self.of_edges.keys():
            index = nodes[edges.index.cpu()]
            places = slice(None) if torch.equal(index, self.edges.index) else self._places(index)
            found |= {name: self.of_edges[name][places] for name in wanted}
        return {
            name: value.to(edges.index.device) if torch.is_tensor(value) else value for name, value in found.items()
        }

    def _places(self, index: Tensor) -> Tensor:
        size = self.edges.num_nodes
        keys, order = (self.edges.index[0] * size + self.edges.index[1]).sort()
        return order[torch.searchsorted(keys, index[0] * size + index[1]).clamp(max=len(keys) - 1)]
