"""A graph's accuracy as a distribution, which labels narrow, and the status that follows from it."""

from dataclasses import dataclass, replace
from math import hypot
from typing import Self

import torch
from torch import Tensor

GRID = torch.linspace(0, 1, 2001, dtype=torch.float64, device="cpu")
FALL = 0.05  # of accuracy, from which a model is degraded
HOLDS, DEGRADED = 0.25, 0.95  # the most and the least chance of such a fall
# The scale of an estimate's error, downwards and upwards: on a graph like the source, and more on a changed one.
SOUND, DOWN, UP = 0.008, 0.062, 0.044
BLIND, BLIND_SCALE = 0.6, 0.16  # the weight and the scale of errors that only labels can show
UNEVEN = 0.04  # how far nodes that happen to have labels may differ in accuracy from the others


@dataclass(frozen=True, eq=False)
class Estimate:
    """The log of a density over `GRID`."""

    value: float
    log_density: Tensor

    @classmethod
    def unlabelled(cls, value: float, noise: float, change: float, hidden_errors: float) -> Self:
        """A t distribution. With `change`, from 0 to 1, it widens, most of all downwards, and its tails grow heavy."""
        down = hypot(noise, SOUND + max(change * DOWN, hidden_errors))
        up = hypot(noise, SOUND + max(change * UP, 0.6 * hidden_errors))
        freedom, errors = 30 - 26 * change**0.5, GRID - value
        scaled = errors / torch.where(errors < 0, down, up)
        return cls(value, -(freedom + 1) / 2 * (scaled.square() / freedom).log1p())

    def doubted(self) -> Self:
        """What to believe before labels come. The labelling itself may have changed, on a graph that looks the same."""
        blind = -2.5 * (((GRID - self.value) / BLIND_SCALE).square() / 4).log1p()
        return replace(self, log_density=self.log_density.softmax(dim=0).lerp(blind.softmax(dim=0), BLIND).log())

    def given(self, right: Tensor, stated: Tensor, mean: float, size: int, drawn: bool) -> Self:
        """With labels of some of `size` nodes, whose stated chances of being right have this `mean` over all.

        The labels measure how far those chances are off: prediction-powered inference (Angelopoulos et al., 2023).
        A draw comes in the order of its strata, and then only neighbours' differences count as noise.
        """
        residuals, unseen = right.double() - stated, 1 - len(right) / size
        if unseen <= 0:
            value = float(right.double().mean())
            return replace(self, value=value, log_density=-1e12 * (GRID - value).square())
        squares = residuals.diff().square().sum() / 2 if drawn else (residuals - residuals.mean()).square().sum()
        variance = (squares + 1.5) / len(right) ** 2 * unseen + (0 if drawn else (UNEVEN * unseen) ** 2)
        log_density = self.log_density - (GRID - mean - residuals.mean()).square() / (2 * variance)
        return replace(self, value=float(log_density.softmax(dim=0) @ GRID), log_density=log_density)

    def interval(self, coverage: float) -> tuple[float, float]:
        below = self.log_density.softmax(dim=0).cumsum(dim=0)
        ends = GRID[torch.searchsorted(below, below.new_tensor([1 - coverage, 1 + coverage]) / 2).clamp(max=2000)]
        low, high = ends.tolist()
        return (self.value, self.value) if low == high else (min(low, self.value), max(high, self.value))

    def status(self, source: float, source_noise: float) -> str:
        fallen = torch.special.ndtr((source - FALL - GRID) / source_noise)
        chance = self.log_density.softmax(dim=0) @ fallen
        return "holds" if chance <= HOLDS else "degraded" if chance >= DEGRADED else "unsure"
