"""GOLD's three regularisers. The paper prints Eqs. 4 and 12 with their inequalities reversed.

Energies come as n x 2: real nodes in column 0 and generated ones in column 1.
"""

from torch import Tensor

from graphood.nn.functional import hinge


def energy_regulariser(energies: Tensor, t_id: float, t_ood: float) -> Tensor:
    """Eq. 4: real energies below `t_id`, generated ones above `t_ood`."""
    real, generated = energies.unbind(1)
    return hinge(real - t_id) + hinge(t_ood - generated)


def uncertainty_loss(logits: Tensor) -> Tensor:
    """Eq. 10: the detector's n x 2 x 2 logits tell real from generated."""
    return -logits.log_softmax(dim=2).diagonal(dim1=1, dim2=2).mean()


def divergence_regulariser(energies: Tensor, transformed: Tensor) -> Tensor:
    """Eq. 12: the detector lowers real energies and raises generated ones."""
    real, generated = (transformed - energies).unbind(1)
    return hinge(real) + hinge(-generated)
