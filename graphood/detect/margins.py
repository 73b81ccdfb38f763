"""Training nodes' energies below one margin and exposure nodes' above another.

On the plain energy this is Energy-FT (Liu et al., 2020), and on the propagated one GNNSafe++ (Wu et al., 2023).
"""

from torch import Tensor

from graphood.errors import GraphoodError
from graphood.fit.term import Side, Step, Term
from graphood.nn.functional import Propagation, energy, hinge
from graphood.options import Finite, Isolated, Natural, Probability, Weight


class Margins(Term):
    """mean relu(e - t_id)^2 + mean relu(t_ood - e_exposure)^2, times a weight."""

    needs_exposure = True

    def __init__(
        self, weight: Weight, inside: Finite, outside: Finite, steps: Natural, alpha: Probability, isolated: Isolated
    ) -> None:
        super().__init__()
        if inside >= outside:
            raise GraphoodError(f"the margin inside={inside} must be below outside={outside}")
        self.weight, self.inside, self.outside = weight, inside, outside
        self.propagation = Propagation(steps, alpha, isolated)

    def forward(self, step: Step) -> Tensor:
        source, exposure = self._energies(step.source), self._energies(step.other)
        return self.weight * (hinge(source - self.inside) + hinge(self.outside - exposure))

    def _energies(self, side: Side) -> Tensor:
        return self.propagation(energy(side.forward.logits), side.forward.graph.edges)[side.index]
