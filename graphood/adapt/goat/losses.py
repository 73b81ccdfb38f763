"""GOAT's three losses. Each list has one N x width embedding a view; f is the frozen backbone's `embed`."""

from itertools import permutations

import torch
import torch.nn.functional as F
from torch import Tensor


def symmetry_loss(adapted: list[Tensor], plain: list[Tensor]) -> Tensor:
    """f(A_p, X + E_p) against f(A_q, X) for all p != q. `plain` may hold one more graph than `adapted`."""
    pairs = [(p, q) for p, q in permutations(range(len(plain)), 2) if p < len(adapted)]
    return torch.stack([_squared_distance(adapted[p], plain[q]) for p, q in pairs]).mean()


def consistency_loss(adapted: list[Tensor], plain: list[Tensor], alone: list[Tensor]) -> Tensor:
    """f(A_p, X + E_p) against f(A_p, X) + f(A_p, E_p)."""
    return torch.stack([_squared_distance(adapted[p] - alone[p], plain[p]) for p in range(len(adapted))]).mean()


def offset_regulariser(alone: list[Tensor]) -> Tensor:
    """Algorithm 1's |f(A_1, E_1) + f(A_2, E_2)|: twice the views' mean, so that any number of them has its scale."""
    return 2 * torch.stack(alone).mean(dim=0).abs().mean()


def centring_regulariser(normalised: list[Tensor]) -> Tensor:
    """Eq. 11's bound on the expectation of f(A, X + E), taken over views and nodes at BatchNorm's output."""
    return 2 * torch.stack(normalised).mean(dim=(0, 1)).abs().mean()


def _squared_distance(first: Tensor, second: Tensor) -> Tensor:
    """The mean over nodes of a row's squared norm."""
    return F.mse_loss(first, second) * first.shape[1]
