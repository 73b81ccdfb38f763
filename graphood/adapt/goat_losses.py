"""GOAT's three losses. Each list has one N x width embedding a view; f is the frozen backbone's `embed`."""

from itertools import permutations

import torch
import torch.nn.functional as F
from torch import Tensor


def symmetry_loss(adapted: list[Tensor], plain: list[Tensor]) -> Tensor:
    """f(A_p, X + E_p) against f(A_q, X) for all p != q. `plain` may hold one more graph than `adapted`."""
    pairs = [(p, q) for p, q in permutations(range(len(plain)), 2) if p < len(adapted)]
    return torch.stack([F.mse_loss(adapted[p], plain[q]) for p, q in pairs]).mean()


def consistency_loss(adapted: list[Tensor], plain: list[Tensor], alone: list[Tensor]) -> Tensor:
    """f(A_p, X + E_p) against f(A_p, X) + f(A_p, E_p)."""
    return torch.stack([F.mse_loss(adapted[p] - alone[p], plain[p]) for p in range(len(adapted))]).mean()


def regulariser(alone: list[Tensor]) -> Tensor:
    """|f(A_1, E_1) + f(A_2, E_2)|. With other than two views, twice their mean, so that the scale stays."""
    return 2 * torch.stack(alone).mean(dim=0).abs().mean()
