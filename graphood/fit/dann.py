"""DANN (Ganin et al., 2016): latents from which a discriminator cannot tell the source from the target."""

import math

import torch.nn.functional as F
from torch import Tensor, nn

from graphood.fit.term import Step, Term
from graphood.nn.backbones import Backbone
from graphood.nn.block import Dropout
from graphood.options import Count, DropRate, Weight


class Adversary(Term):
    """The backbone gets the discriminator's gradient, reversed, at a strength that rises to at most `strength`."""

    needs_target = True

    def __init__(self, hidden: Count, dropout: DropRate, strength: Weight) -> None:
        super().__init__()
        self.hidden, self.dropout, self.strength = hidden, dropout, strength

    def attach(self, backbone: Backbone) -> None:
        layers = nn.Linear(backbone.width, self.hidden), nn.ReLU(), Dropout(self.dropout), nn.Linear(self.hidden, 1)
        self.discriminator = nn.Sequential(*layers)

    def forward(self, step: Step) -> Tensor:
        strength = min(self.strength, math.tanh(5 * step.progress))
        source, target = (self.discriminator(reversed_(side.hidden, strength)) for side in (step.source, step.other))
        return F.softplus(source).mean() + F.softplus(-target).mean()


def reversed_(values: Tensor, strength: float) -> Tensor:
    """The same values, whose gradient is multiplied by -`strength`."""
    return values.detach() - strength * (values - values.detach())
