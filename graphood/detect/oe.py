"""Outlier exposure (Hendrycks et al., 2019): no class should be likelier than another at an exposure node."""

from torch import Tensor

from graphood.fit.term import Step, Term
from graphood.options import Weight


class Uniformity(Term):
    """The cross-entropy of the exposure nodes' predictions against the uniform distribution."""

    needs_exposure = True

    def __init__(self, weight: Weight) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, step: Step) -> Tensor:
        return -self.weight * step.other.logits.log_softmax(dim=1).mean()
