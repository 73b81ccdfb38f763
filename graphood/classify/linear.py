"""Logistic regression on a node's features, and on their means over one and two hops."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from graphood.classify.inputs import View
from graphood.nn.convex import folds, minimise, picked

FOLDS, STEPS = 5, 22
BIAS = 0.3  # the constant column; about as large as the others, so that L-BFGS moves all alike


class Linear(nn.Module):
    """logits = b + sum_k `hops`[k] L^k X W_k, with L the mean over a node and its neighbours."""

    weights: Tensor
    bias: Tensor

    def __init__(self, hops: Sequence[float]) -> None:
        super().__init__()
        self.hops = hops
        for name in Linear.__annotations__:
            self.register_buffer(name, torch.empty(0))

    def fit(self, view: View, index: Tensor, y: Tensor, classes: int) -> Tensor:
        """Returns out-of-fold logits. All folds are one problem, so they share each pass; the model is their mean."""
        fold, at_labels = folds(y, FOLDS), self._at(view, index)
        seen = fold[:, None] != torch.arange(FOLDS, device=y.device)

        def logits(weights: Tensor, bias: Tensor) -> Tensor:
            return at_labels(weights).unflatten(1, (FOLDS, classes)) + BIAS * bias

        def loss(weights: Tensor, bias: Tensor) -> Tensor:
            # The classes go in the middle: a softmax over a short last axis is several times slower.
            true = logits(weights, bias).permute(1, 2, 0).contiguous().log_softmax(dim=1).permute(2, 0, 1)
            penalty = 0.05 * weights.square().sum() + 0.005 * bias.square().sum()
            return (penalty - (picked(true, y) * seen).sum()) / len(y)

        zeros = view.degree.new_zeros
        start = zeros(view.width, len(self.hops), FOLDS * classes), zeros(FOLDS, classes)
        weights, bias = minimise(loss, start, STEPS)
        self.weights, self.bias = weights.unflatten(2, (FOLDS, classes)).mean(dim=2), BIAS * bias.mean(dim=0)
        return picked(logits(weights, bias).transpose(1, 2), fold)

    def forward(self, view: View) -> Tensor:
        return self._product(view, self.weights) + self.bias

    def _product(self, view: View, weights: Tensor) -> Tensor:
        """`weights` is columns x hops x outputs. The means are taken of the outputs, which are few."""
        *nearer, total = (view @ (weights * weights.new_tensor(self.hops)[:, None]).flatten(1)).chunk(len(self.hops), 1)
        for part in reversed(nearer):
            total = part + view.around(total)
        return total

    def _at(self, view: View, index: Tensor) -> Callable[[Tensor], Tensor]:
        """`_product` at some nodes. Narrow columns are averaged once, and then the graph's size does not matter."""
        if view.is_wide:
            return lambda weights: self._product(view, weights)[index]
        blocks = []
        for columns in view.narrow.split(32, dim=1):
            means = [columns]
            for _ in self.hops[1:]:
                means.append(view.around(means[-1]))
            blocks.append(torch.stack([hop * mean[index] for hop, mean in zip(self.hops, means, strict=True)], dim=2))
        rows = torch.cat(blocks, dim=1).flatten(1)
        return lambda weights: rows @ weights.flatten(0, 1)
