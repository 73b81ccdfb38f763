"""Small smooth problems: regressions, temperatures, the weights of a mix."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

TINY = 1e-3  # no probability counts as nearer to 0 or 1 than this


def minimise(loss: Callable[..., Tensor], start: Sequence[Tensor], steps: int = 30) -> list[Tensor]:
    """The arguments at which `loss` is least, by L-BFGS."""
    values = [one.clone().requires_grad_() for one in start]
    optimiser = torch.optim.LBFGS(values, max_iter=steps, history_size=8, line_search_fn="strong_wolfe")

    def evaluate() -> Tensor:
        optimiser.zero_grad()
        (reached := loss(*values)).backward()
        return reached.detach()

    optimiser.step(evaluate)
    return [one.detach() for one in values]


def temperatures(logits: Tensor, y: Tensor, counted: Tensor) -> Tensor:
    """The factor that calibrates each of k classifiers. `logits` is n x k x classes, and `counted` n x k."""

    def loss(logs: Tensor) -> Tensor:
        true = picked((logits * logs.exp()[:, None]).log_softmax(dim=2), y)
        return (logs.square().sum() - (true * counted).sum()) / len(y)

    return minimise(loss, [logits.new_zeros(logits.shape[1])], steps=15)[0].exp()


def picked(values: Tensor, classes: Tensor) -> Tensor:
    """Of each row of n x ... x classes, the entries of its class."""
    return values[torch.arange(len(classes), device=values.device), ..., classes]


def log_odds(chances: Tensor) -> Tensor:
    return chances.logit(eps=TINY)


def folds(y: Tensor, count: int) -> Tensor:
    """Each node's fold. Every class is spread evenly over them."""
    return y.argsort(stable=True).argsort() % count
