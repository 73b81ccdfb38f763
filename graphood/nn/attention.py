"""A softmax over each node's edges and the mean that it weighs, as one step with its own backward pass."""

from typing import Any

import torch
from torch import Tensor

from graphood.graph.sparse import Pattern, SparseMatrix


def softmax_mean(links: SparseMatrix, scores: Tensor, values: Tensor, weighted: bool) -> Tensor:
    """Of heads x N x d `values`, with a score for each entry of `links`. An edge's weight multiplies its share."""
    return _SoftmaxMean.apply(scores, links.values if weighted else None, values.flatten(0, 1), links.pattern).view_as(
        values
    )


class _SoftmaxMean(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, weights: Tensor | None, values: Tensor, pattern: Pattern) -> Tensor:
        present = scores if weights is None else scores.masked_fill(weights == 0, torch.finfo(scores.dtype).min)
        peaks = torch.segment_reduce(present, "max", offsets=pattern.crow, unsafe=True).index_select(0, pattern.row)
        below = torch.sub(scores, peaks, out=peaks)
        # The cap binds only on dropped edges, which may lie above the peak.
        plain = below.exp_() if weights is None else below.clamp_(max=30).exp_()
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
