"""NODESAFE (Yang et al., 2024): logits of one length and one sum give energies with no extremes."""

import torch
from torch import Tensor

from graphood.fit.term import Step, Term
from graphood.options import Natural, Probability, Weight


class Evenness(Term):
    """`weight` ((1 - `share`) R(lengths) + `share` R(sums)), with R a variance over a mean.

    Each part has a first epoch. With `exposure`, the exposure nodes count too, as in NODESAFE++.
    """

    def __init__(
        self, weight: Weight, share: Probability, lengths_from: Natural, sums_from: Natural, exposure: bool
    ) -> None:
        super().__init__()
        self.weight, self.share, self.lengths_from, self.sums_from = weight, share, lengths_from, sums_from
        self.needs_exposure = exposure

    def forward(self, step: Step) -> Tensor:
        groups = [step.source.logits, step.other.logits] if self.needs_exposure else [step.source.logits]
        lengths = (step.epoch >= self.lengths_from) * _dispersion(torch.cat(groups).norm(dim=1))
        sums = (step.epoch >= self.sums_from) * sum(_dispersion(logits.sum(dim=1)) for logits in groups)
        return self.weight * ((1 - self.share) * lengths + self.share * sums)


def _dispersion(values: Tensor) -> Tensor:
    # The logits' sums may have a mean near zero or below it, which the released code divides by.
    return values.var(correction=min(1, len(values) - 1)) / values.mean().detach().abs().clamp(min=0.01)
