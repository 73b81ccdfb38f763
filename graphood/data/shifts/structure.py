"""The same nodes with other edges."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from graphood.data.shifts.perturbation import Perturbation
from graphood.graph import Graph
from graphood.graph.edges import Edges


class StructureShift(Perturbation):
    """Replaces edges, and keeps the features."""

    name = "structure"

    def change_all(self, graph: Graph, num_classes: int, rng: np.random.Generator) -> Graph:
        """A block model with a block a class: 1.5 times the density inside blocks, half between."""
        density = len(graph.edges) / max(1, graph.num_nodes * (graph.num_nodes - 1))
        edges = block_model(graph.num_nodes, num_classes, 1.5 * density, 0.5 * density, rng)
        return replace(graph, edges=edges)

    def change_some(self, graph: Graph, nodes: Tensor, rng: np.random.Generator) -> Graph:
        """Each edge of a changed node leads to a random node instead."""
        index, weight = graph.edges.index, graph.edges.weight
        sends, receives = torch.isin(index, nodes)

        def rewired(which: Tensor, end: int) -> Tensor:
            moved = index[:, which]
            step = torch.from_numpy(rng.integers(1, max(2, graph.num_nodes), moved.shape[1]))
            moved[end] = (moved[1 - end] + step) % graph.num_nodes  # any node but itself
            return moved

        incoming, untouched = rewired(receives, end=0), ~(sends | receives)
        if _is_symmetric(graph.edges):
            outgoing, origin = incoming.flip(0), receives
        else:
            outgoing, origin = rewired(sends, end=1), sends
        if weight is not None:
            weight = torch.cat([weight[untouched], weight[receives], weight[origin]])
        index = torch.cat([index[:, untouched], incoming, outgoing], dim=1)
        return replace(graph, edges=Edges(index, graph.num_nodes, weight))


def _is_symmetric(edges: Edges) -> bool:
    source, target = edges.index
    forward, backward = source * edges.num_nodes + target, target * edges.num_nodes + source
    return torch.equal(forward.sort().values, backward.sort().values)


def block_model(num_nodes: int, blocks: int, inside: float, between: float, rng: np.random.Generator) -> Edges:
    """Join each pair with chance `inside` within a block of consecutive ids, else `between`, in O(edges).

    A pair that is drawn Poisson(r) times is present with chance 1 - exp(-r), independently of all others.
    """

    def pairs(first: int, end: int, rate: float) -> np.ndarray:
        return rng.integers(first, end, (2, rng.poisson(rate * (end - first) ** 2 / 2)))

    inside_rate, between_rate = (-np.log1p(-min(chance, 0.999)) for chance in (inside, between))
    bounds = np.linspace(0, num_nodes, min(blocks, num_nodes) + 1).astype(int)
    drawn = [pairs(0, num_nodes, between_rate)]
    drawn += [pairs(first, end, inside_rate - between_rate) for first, end in pairwise(bounds)]
    return Edges(torch.from_numpy(np.concatenate(drawn, axis=1)), num_nodes).undirected()
