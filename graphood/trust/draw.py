"""Which nodes to ask about. The draw follows from the model and the graph, and a longer one extends a shorter."""

import torch
from torch import Tensor

GOLDEN = (5**0.5 - 1) / 2
ANSWERED = 0.5  # the least share of a draw that must have answers
FLUKE = 1e-3  # the most chance that answers which were chosen otherwise look like a draw


def draw(places: Tensor, lots: Tensor, count: int) -> Tensor:
    """`places` orders the nodes into strata, and `lots` are their random whole numbers.

    The strata are halved again and again, and each gives the node with its least lot. So every node is as likely
    to be drawn, and a rounding error that moves a node a few places hardly ever changes the draw.
    """
    size, by_lot = len(places), lots.argsort(stable=True)
    places, turn = places[by_lot], float(lots.min() % 1009) / 1009
    taken, drawn = torch.zeros_like(places, dtype=torch.bool), list[Tensor]()
    for strata in (2**level for level in range((min(count, size) - 1).bit_length() + 1)):
        stratum = places * strata // size
        first = places.new_full((strata,), size).scatter_reduce(0, stratum, torch.arange(size), "amin")
        first = first[(first < size) & ~taken[first.clamp(max=size - 1)]]
        drawn.append(first[((stratum[first].double() + turn * strata) * GOLDEN % 1).argsort()])  # any part is spread
        taken[first] = True
    return by_lot[torch.cat(drawn)[:count]]


def drawn_part(answered: Tensor, places: Tensor, lots: Tensor) -> Tensor:
    """Of a mask of answered nodes, those that fill the start of the draw. None, if they only chance to be in it."""
    size, total = len(answered), int(answered.sum())
    if total == size:
        return answered
    order = draw(places, lots, int(total / ANSWERED))
    hits, asked = answered[order].double().cumsum(dim=0), torch.arange(1, len(order) + 1).double()

    def ways(n: Tensor, k: Tensor) -> Tensor:
        return (n + 1).lgamma() - (k + 1).lgamma() - (n - k + 1).lgamma()

    everyone, answers = asked.new_tensor(size), asked.new_tensor(total)
    log_chance = ways(asked, hits) + ways(everyone - asked, answers - hits) - ways(everyone, answers)
    log_chance[(hits < ANSWERED * asked) | (hits * size <= asked * total)] = 0
    end = int(log_chance.argmin()) + 1 if len(order) and log_chance.min().exp() < FLUKE / len(order) else 0
    return answered & torch.zeros_like(answered).index_fill(0, order[:end], True)
