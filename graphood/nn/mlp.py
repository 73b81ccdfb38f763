"""A plain multi-layer perceptron."""

from itertools import pairwise

from torch import nn


def mlp(*widths: int) -> nn.Sequential:
    """Linear maps between the widths, with ReLU between them."""
    steps = [step for pair in pairwise(widths) for step in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*steps[:-1])
