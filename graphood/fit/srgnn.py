"""SR-GNN (Zhu et al., 2021): source and target latents with the same central moments."""

from torch import Tensor

from graphood.fit.term import Step, Term
from graphood.metrics import central_moments, cmd
from graphood.options import Weight


class Discrepancy(Term):
    """The central moment discrepancy between the two sides' latents."""

    needs_target = True

    def __init__(self, weight: Weight) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, step: Step) -> Tensor:
        # Its own network ends in tanh. Unbounded, the fifth moments would drown the classification loss.
        return self.weight * cmd(*(central_moments(side.hidden.tanh()) for side in (step.source, step.other)))
