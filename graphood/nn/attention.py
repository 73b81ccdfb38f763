"""A softmax over each node's edges and the mean that it weighs, as one step with its own backward pass."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.graph.sparse import Pattern, SparseMatrix

TAME = 15


def softmax_mean(links: SparseMatrix, scores: Tensor, values: Tensor, weighted: bool) -> Tensor:
    """Of heads x N x d `values`, with a score for each entry of `links`. An edge's weight multiplies its share."""
    return _SoftmaxMean.apply(scores, links.values if weighted else None, values.flatten(0, 1), links.pattern).view_as(
        values
    )


def end_sums(links: SparseMatrix, sent: Tensor, received: Tensor) -> Tensor:
    """heads x entries: for each entry of `links`, its column's row of `sent` plus its row's of `received`."""
    return _EndSums.apply(sent, received, links.pattern)


class _EndSums(torch.autograd.Function):
    """All heads of a node are fetched together, and their gradients added up by row, which beats `index_add`."""

    @staticmethod
    def forward(ctx: Any, sent: Tensor, received: Tensor, pattern: Pattern) -> Tensor:
        ctx.pattern = pattern
        return sent.index_select(0, pattern.col).add_(received.index_select(0, pattern.row)).T.contiguous()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        grad, pattern, (transposed, order) = grad.T.contiguous(), ctx.pattern, ctx.pattern.transposed
        in_turn = torch.arange(len(order), dtype=order.dtype, device=order.device)
        to_sent = F.embedding_bag(order, grad, transposed.crow, mode="sum", include_last_offset=True)
        return to_sent, F.embedding_bag(in_turn, grad, pattern.crow, mode="sum", include_last_offset=True), None


def _are_tame(scores: Tensor) -> bool:
    """Then `exp` is safe as it is. A GPU is not made to wait for the answer."""
    return scores.is_cpu and len(scores) > 0 and all(abs(float(end)) < TAME for end in scores.aminmax())


def _below_peaks(scores: Tensor, weights: Tensor | None, pattern: Pattern) -> Tensor:
    present = scores if weights is None else scores.masked_fill(weights == 0, torch.finfo(scores.dtype).min)
    peaks = torch.segment_reduce(present, "max", offsets=pattern.crow, unsafe=True).index_select(0, pattern.row)
    return torch.sub(scores, peaks, out=peaks).clamp_(max=2 * TAME)  # only a dropped edge can lie above its peak


class _SoftmaxMean(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, weights: Tensor | None, values: Tensor, pattern: Pattern) -> Tensor:
        plain = scores.exp() if _are_tame(scores) else _below_peaks(scores, weights, pattern).exp_()
        shares = plain if weights is None else plain * weights
        totals = torch.segment_reduce(shares, "sum", offsets=pattern.crow, unsafe=True)[:, None]
        ctx.pattern, totals = pattern, totals.masked_fill_(totals == 0, 1)
        means = (SparseMatrix(pattern, shares) @ values).div_(totals)
        ctx.save_for_backward(plain, shares, totals, values, means)
        return means

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (plain, shares, totals, values, means), pattern = ctx.saved_tensors, ctx.pattern
        grad = (grad / totals).contiguous()
        to_shares = pattern.sampled_product(grad, values).sub_((grad * means).sum(dim=1).index_select(0, pattern.row))
        to_weights = to_shares * plain if ctx.needs_input_grad[1] else None
        return to_shares.mul_(shares), to_weights, SparseMatrix(pattern, shares).T @ grad, None
