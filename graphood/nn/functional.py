"""Energy and its propagation over a graph (GOLD's Eqs. 2 and 5), and passes that change no module."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphood.graph.edges import Edges
from graphood.options import Isolated


def energy(logits: Tensor) -> Tensor:
    return -logits.logsumexp(dim=-1)


def hinge(excess: Tensor) -> Tensor:
    return excess.relu().square().mean()


@dataclass(frozen=True)
class Propagation:
    """`steps` times, v <- alpha v + (1 - alpha) (the mean of v over in-neighbours).

    A node with no neighbours keeps its value, or shrinks by alpha each step as in the benchmark's code.
    """

    steps: int
    alpha: float
    isolated: Isolated

    def __call__(self, values: Tensor, edges: Edges) -> Tensor:
        """`values` is N or N x k."""
        columns = values.reshape(len(values), -1)
        for _ in range(self.steps):
            around = edges.mean() @ columns
            if self.isolated == "keep":
                around = torch.where(edges.isolated[:, None], columns, around)
            columns = around.lerp(columns, self.alpha)
        return columns.view_as(values)


@contextmanager
def frozen(module: nn.Module) -> Iterator[None]:
    """No gradients, and BatchNorm's statistics stay put."""
    training = [part for part in module.modules() if part.training]
    for part in training:
        vars(part)["training"] = False  # `eval` takes ten times as long, which a small graph's epoch feels
    try:
        with torch.no_grad():
            yield
    finally:
        for part in training:
            vars(part)["training"] = True
