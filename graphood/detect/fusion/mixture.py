"""The statistics of `fusion`. Arrays have a row a node and a column a signal."""

import torch
from torch import Tensor

KNOTS = torch.linspace(-2.3, 2.3, 47)  # the 1% to the 99% quantile of a normal distribution
LEAST_SPREAD = 0.01
FEW = 0.05  # of the nodes
STRONGEST = 8.0  # deviations; beyond that a signal only keeps its order


def rise(values: Tensor, reference: Tensor, share: float) -> Tensor:
    """How far each column's quantile at `share` lies above the reference's, or 0."""
    return (quantile(values, share) - quantile(reference, share)).clamp(min=0)


def spread(values: Tensor) -> Tensor:
    return values.std(dim=0, correction=0) + LEAST_SPREAD


def standardised(values: Tensor, reference: Tensor) -> Tensor:
    """Pins the median and the upper tail of `reference`, so that one threshold serves whatever its shape."""
    median, tail = reference.median(), reference.quantile(torch.linspace(0.9, 0.97, 8, device=values.device)).mean()
    return 1.5 * (values - median) / (tail - median + LEAST_SPREAD)


def normal_scores(values: Tensor, reference: Tensor) -> Tensor:
    """The increasing map that makes the vector `reference` standard normal, continued in a line past its tails."""
    knots, width = KNOTS.to(values.device), spread(reference)
    # The small slope keeps the map continuous where many references are equal.
    marks = reference.quantile(torch.special.ndtr(knots)) + 0.02 * width * knots
    inside = values.clamp(marks[0], marks[-1])
    upper = torch.searchsorted(marks, inside).clamp(min=1)
    along = (inside - marks[upper - 1]) / (marks[upper] - marks[upper - 1])
    scores = knots[upper - 1].lerp(knots[upper], along) + (values - inside) / width
    return scores.clamp(-STRONGEST, STRONGEST) + (scores - STRONGEST).clamp(min=0).log1p() / 10


def proportions(z: Tensor, steps: int = 30) -> Tensor:
    """By EM, for each k: the share of nodes whose signal k is N(1, 1), where all else is N(0, 1)."""
    ratios, shares = (z - 0.5).exp(), z.new_full((z.shape[1],), 0.1 / z.shape[1])
    for _ in range(steps):
        shares = shares * ((1 - shares.sum() + ratios @ shares).reciprocal() @ ratios) / len(z)
    return shares


def outlying(z: Tensor) -> Tensor:
    """The share of nodes far above the median, measured in the spread below it: a wider spread alone adds none."""
    low, median = quantile(z, 0.16), quantile(z, 0.5).clamp(min=0)  # where the bulk fell, its tail is still normal
    few = (z > median + 2.5 * (median - low).clamp(min=1)).float().mean(dim=0)
    # A shifted graph can grow such a tail too, so more counts only if the tails are more lopsided than it makes them.
    many = (z > median + 2).float().mean(dim=0) - (z < median - 2).float().mean(dim=0) - 0.13
    return few.clamp(max=FEW).maximum(many)


def quantile(values: Tensor, share: float) -> Tensor:
    return values.kthvalue(1 + round(share * (len(values) - 1)), dim=0).values
