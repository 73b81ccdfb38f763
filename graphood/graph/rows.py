"""Computing an array a block of rows at a time. The processes of a cluster share out the rows."""

from collections.abc import Callable
from contextvars import ContextVar
from itertools import pairwise

import torch
from torch import Tensor

from graphood.graph.disk import blocks

sharing: ContextVar[bool] = ContextVar("sharing", default=False)  # then all processes make the same calls


def by_rows(compute: Callable[[slice], Tensor], count: int, step: int) -> Tensor:
    """`compute(slice(0, count))`, of which no call makes more than `step` rows."""
    shared = sharing.get() and count >= torch.distributed.get_world_size()
    rank, ranks = (torch.distributed.get_rank(), torch.distributed.get_world_size()) if shared else (0, 1)
    if count <= step and not shared:
        return compute(slice(0, count))
    shares, whole = list(pairwise(count * number // ranks for number in range(ranks + 1))), None
    first, end = shares[rank]
    for block in blocks(end - first, step):
        with sharing.set(False):
            part = compute(rows := slice(first + block.start, first + block.stop))
        whole = part.new_empty(count, *part.shape[1:]) if whole is None else whole
        whole[rows] = part
    assert whole is not None
    for owner, (first, end) in enumerate(shares) if shared else ():
        torch.distributed.broadcast(whole[first:end], owner)
    return whole


def selected(columns: Tensor, mask: Tensor) -> Tensor:
    """`columns[..., mask]`, without torch's list of all the places."""
    chosen, filled = columns.new_empty(*columns.shape[:-1], int(mask.count_nonzero())), 0
    for block in blocks(len(mask)):
        part = columns[..., block][..., mask[block]]
        chosen[..., filled : (filled := filled + part.shape[-1])] = part
    return chosen
