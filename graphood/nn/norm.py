"""BatchNorm whose result does not depend on the number of threads, so that a parallel sweep equals a serial one."""

from typing import Any

import torch
from torch import Tensor, nn


class BatchNorm(nn.BatchNorm1d):
    """In a sample of a graph, only the `typical` first rows give the statistics."""

    running_mean: Tensor
    running_var: Tensor

    def forward(self, rows: Tensor, typical: int | None = None) -> Tensor:
        if not self.training:
            return super().forward(rows)
        count = typical or len(rows)
        normalised, mean, variance = _Normalise.apply(rows, self.weight, self.bias, count, self.eps)
        self.running_mean.lerp_(mean, self.momentum or 0)
        self.running_var.lerp_(variance * (count / max(1, count - 1)), self.momentum or 0)
        return normalised


class _Normalise(torch.autograd.Function):
    """Torch's own kernel adds up each thread's rows apart. `sum` shares out the columns."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor, count: int, eps: float) -> tuple[Tensor, ...]:
        mean = rows[:count].mean(dim=0)
        centred = rows - mean
        variance = centred[:count].square().mean(dim=0)
        inverse, ctx.count = (variance + eps).rsqrt(), count
        ctx.save_for_backward(centred, inverse, weight)
        ctx.mark_non_differentiable(mean, variance)
        return torch.addcmul(bias, centred, weight * inverse), mean, variance

    @staticmethod
    def backward(ctx: Any, grad: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        (centred, inverse, weight), count = ctx.saved_tensors, ctx.count
        to_rows, scale = grad * centred, weight * inverse
        to_weight, to_bias = to_rows.sum(dim=0) * inverse, grad.sum(dim=0)
        torch.mul(grad, scale, out=to_rows)
        to_rows[:count].sub_(scale * to_bias / count).addcmul_(
            centred[:count], scale * inverse * to_weight, value=-1 / count
        )
        return to_rows, to_weight, to_bias, None, None
