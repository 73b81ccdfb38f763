"""The same nodes with other edges."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from graphood.data.shifts.perturbation import Perturbation
from graphood.graph import Graph, disk
from graphood.graph.edges import Edges
from graphood.graph.rows import selected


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
        sends, receives = graph.edges.ends_among(nodes)

        def rewired(which: Tensor, end: int) -> Tensor:
            moved = selected(index, which)
            step = torch.from_numpy(rng.integers(1, max(2, graph.num_nodes), moved.shape[1]))
            moved[end] = (moved[1 - end] + step) % graph.num_nodes  # any node but itself
            return moved

        incoming, untouched = rewired(receives, end=0), ~(sends | receives)
        if graph.edges.is_symmetric:
            outgoing, origin = incoming.flip(0), receives
        else:
            outgoing, origin = rewired(sends, end=1), sends
        if weight is not None:
            weight = torch.cat([selected(weight, which) for which in (untouched, receives, origin)])
        index = torch.cat([selected(index, untouched), incoming, outgoing], dim=1)
        return replace(graph, edges=Edges(index, graph.num_nodes, weight))


def block_model(num_nodes: int, blocks: int, inside: float, between: float, rng: np.random.Generator) -> Edges:
    """Join each pair with chance `inside` within a block of consecutive ids, else `between`, in O(edges).

    A pair that is drawn Poisson(r) times is present with chance 1 - exp(-r), independently of all others.
    """

    inside_rate, between_rate = (-np.log1p(-min(chance, 0.999)) for chance in (inside, between))
    bounds = np.linspace(0, num_nodes, min(blocks, num_nodes) + 1).astype(int)
    ranges = [(0, num_nodes, between_rate), *((*ends, inside_rate - between_rate) for ends in pairwise(bounds))]
    drawn = []
    for first, end, rate in ranges:
        drawn.append(pairs := disk.empty((2, rng.poisson(rate * (end - first) ** 2 / 2)), np.int64))
        for block in disk.blocks(pairs.size):
            pairs.reshape(-1)[block] = rng.integers(first, end, block.stop - block.start)
    return Edges(torch.cat([*map(torch.from_numpy, drawn)], dim=1), num_nodes).undirected()
