"""Propagating class probabilities along edges, and how far to."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from graphood.data.dataset import UNKNOWN, Nodes
from graphood.data.scenario import Development
from graphood.graph.edges import Edges
from graphood.graph.rows import selected

STEPS = 10
STRENGTHS = (0.5, 0.0, 0.7, 0.9)  # the first stands unless validation nodes clearly prefer another
LEAST_HOMOPHILY = 0.3


def smooth(logits: Tensor, edges: Edges, strengths: Sequence[float]) -> Iterator[Tensor]:
    """For each alpha, ten steps of Q <- (1 - alpha) P + alpha S Q. All are sums of the same S^k P.

    Each class then gets back its mean and deviation, or large ones would spread.
    """
    power = start = logits.softmax(dim=1)
    sums = {alpha: (1 - alpha) * start for alpha in strengths if alpha}
    for step in range(1, STEPS + 1) if sums else ():
        power = edges.symmetric() @ power
        for alpha, total in sums.items():
            total.add_(power, alpha=alpha**step * (1 - alpha * (step < STEPS)))
    return (_restored(sums[alpha], start) if alpha else logits for alpha in strengths)


def _restored(smoothed: Tensor, start: Tensor) -> Tensor:
    smoothed = smoothed / smoothed.sum(dim=1, keepdim=True)
    (old_spread, old_mean), (spread, mean) = (torch.std_mean(p, dim=0, correction=0) for p in (start, smoothed))
    return ((smoothed - mean) * (old_spread / (spread + 1e-9)) + old_mean).clamp(min=1e-9).log()


def edge_agreement(ends: Tensor) -> float:
    """The share of edges that join one class, above chance: 1 for all, 0 for random edges. `ends` is 2 x E classes."""
    if not ends.numel():
        return 0.0
    chance = float((ends[1].bincount() / ends.shape[1]).square().sum())
    return (int((ends[0] == ends[1]).count_nonzero()) / ends.shape[1] - chance) / max(1 - chance, 1e-6)


def choose_strength(homophily: float, validation: Sequence[tuple[Tensor, Nodes]]) -> float:
    """`validation` has each graph's logits. An alternative must win by more than its standard error."""
    if homophily <= LEAST_HOMOPHILY:
        return 0.0

    def correct(logits: Tensor, nodes: Nodes) -> Tensor:
        smoothed = smooth(logits, nodes.graph.edges, STRENGTHS)
        return torch.stack([one[nodes.index].argmax(dim=1) == nodes.y for one in smoothed]).float()

    hits = torch.cat([correct(*one) for one in validation], dim=1)
    wins = hits - hits[0]
    return STRENGTHS[int((wins.sum(dim=1) - wins.norm(dim=1)).argmax())]


def labelled_ends(development: Development) -> Tensor:
    """2 x E classes, of the edges between training and validation nodes."""
    both = (*development.train, *development.validation)
    return torch.cat([class_ends([n for n in both if n.graph is train.graph]) for train in development.train], dim=1)


def class_ends(group: Sequence[Nodes]) -> Tensor:
    """Of the edges between these nodes of one graph."""
    y, index = group[0].y.new_full((group[0].graph.num_nodes,), UNKNOWN), group[0].graph.edges.index
    for nodes in group:
        y[nodes.index] = nodes.y
    ends = y.int()[index]
    return selected(ends, (ends != UNKNOWN).all(dim=0))
