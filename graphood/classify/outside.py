"""Watching another model, with our own classifier as the second opinion."""

import torch
from torch import Tensor

from graphood.errors import GraphoodError
from graphood.nn.convex import TINY, minimise, picked

FEWEST = 30  # unlabelled nodes, by which to tell how the model does on nodes that it cannot have seen


def pooled(ours: Tensor, given: Tensor, weights: Tensor) -> Tensor:
    """Logits from both opinions. Where the other model has none, ours stand."""
    theirs = given.clamp(min=ours.new_tensor(TINY).log())
    return torch.where(given.isnan(), ours, weights[0] * ours + weights[1] * theirs)


def fit_pool(ours: Tensor, given: Tensor, y: Tensor) -> Tensor:
    def loss(logs: Tensor) -> Tensor:
        misfit = -picked(pooled(ours, given, logs.exp() * start).log_softmax(dim=1), y).sum()
        return (misfit + logs.square().sum() / 2) / len(y)

    start = ours.new_tensor([0.7, 0.3])
    return (minimise(loss, [torch.zeros_like(start)])[0].exp() * start).cpu()


def bare_share(given: Tensor) -> float:
    """Of the predictions that are a class and no more."""
    sure = given.amax(dim=1)
    return float((sure[~sure.isnan()] > -TINY).float().mean())


def refuse_if_seen(ours: Tensor, given: Tensor, index: Tensor, y: Tensor) -> None:
    """A model that saw these labels beats ours on them by far, and acts otherwise than on unlabelled nodes."""
    (sure, predicted), second = given.softmax(dim=1).max(dim=1), ours.argmax(dim=1)
    errors, our_errors = (int((classes[index] != y).sum()) for classes in (predicted, second))
    if our_errors - errors < 3 * (our_errors + errors) ** 0.5 or 2 * errors > our_errors:
        return
    others = (~sure.isnan()).index_fill(0, index, False)

    def differs(values: Tensor) -> bool:
        here, there = values[index].float(), values[others].float()
        return bool((here.mean() - there.mean()).abs() > 3 * (here.var() / len(here) + there.var() / len(there)).sqrt())

    compared = others.sum() >= FEWEST
    modest = len(y) - errors - sure[index].sum() > 0.03 * len(y) and 10 * errors <= our_errors
    if (modest or differs(sure) or differs(predicted == second)) if compared else 4 * errors <= our_errors:
        more = "" if compared else "; if it saw none, add its predictions for unlabelled nodes, which will show that"
        raise GraphoodError(
            f"the predictions look as if they saw their labels: {1 - errors / len(y):.1%} are right, where our own"
            f" held-out ones reach {1 - our_errors / len(y):.1%}. Leave out the nodes that the model was trained on,"
            f" or give out-of-fold predictions{more}"
        )
