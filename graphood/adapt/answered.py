"""Adapting with a few labels of the target, which the user has given for that."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.adapt.change import Usual
from graphood.adapt.refit import refit
from graphood.adapt.structure import Structure
from graphood.data.dataset import Nodes
from graphood.nn.convex import TINY, folds, minimise, picked

FOLDS = 10
TRUST = (0.3, 0.5)  # before any answer, the weights of the classifier's and of the adapted log-probabilities
FIRMNESS, BIAS, NEW_BIAS = 6.0, 2.0, 0.1  # the penalties on leaving those weights, and on a class's bias
NEW_CLASS = 0.15  # the probability that a class starts from, if only the answers know it


@dataclass(frozen=True, eq=False)
class Taught:
    """Probabilities over the model's classes and the answers' new ones."""

    chances: Tensor  # the best; 1 for an answer's own class
    pooled: Tensor  # the regression's, which `held_out` can calibrate
    held_out: Tensor  # of each answer's class, by a regression that did not see it
    accuracy: float  # of those regressions


def learn(own: Tensor, adapted: Tensor, answers: Nodes, usual: Usual | None) -> Taught:
    """logits = w . (log own, log adapted) + b + Z B, with Z the structure and degree, shrunk to no change."""
    graph, given = answers.graph, len(answers)
    every = answers.joined(_anchors(adapted, answers))
    index, y = every.index, every.y
    known, classes = own.shape[1], max(own.shape[1], int(y.max()) + 1)
    opinions = F.pad(torch.stack([own, adapted], dim=1), (0, classes - known)).clamp(min=TINY)
    new = (opinions[:, 0].amax(dim=0) < NEW_CLASS) & (y.bincount(minlength=classes) > 0)
    opinions = opinions.masked_fill_(new, NEW_CLASS).log_()
    degree = graph.edges.adjacency().row_sums().log1p()[:, None]
    z = torch.cat([Structure.of(graph).z, 0.4 * degree / degree.std(correction=0).clamp(min=0.1)], dim=1)
    centre, size = z.mean(dim=0), z.var(dim=0, correction=0).sum().sqrt().clamp(min=1e-6)
    # Where even training's labels were hard to predict, a few answers show little of the structure.
    clarity = (0.18 / (1.03 - usual.confidence)) ** 0.5 if usual else 1.0
    reach, trust = (1 + new) * clarity / size, own.new_tensor(TRUST)

    def logits(rows: Tensor | slice, weights: Tensor, biases: Tensor, slopes: Tensor) -> Tensor:
        """n x models x classes."""
        linear = (z[rows] @ slopes.flatten(1)).sub_(centre @ slopes.flatten(1)).unflatten(1, (-1, classes))
        return weights @ opinions[rows] + biases + reach * linear

    fold = folds(y, FOLDS)
    seen = fold[:, None] != torch.arange(FOLDS + 1, device=y.device)  # the last model sees every answer

    def loss(weights: Tensor, biases: Tensor, slopes: Tensor) -> Tensor:
        misfit = -(picked(logits(index, weights, biases, slopes).log_softmax(dim=2), y) * seen).sum()
        held = (torch.where(new, NEW_BIAS, BIAS) * biases.square()).sum() + slopes.square().sum()
        return (misfit + (FIRMNESS * (weights - trust).square().sum() + held) / 2) / len(y)

    start = trust.repeat(FOLDS + 1, 1), own.new_zeros(FOLDS + 1, classes), own.new_zeros(z.shape[1], FOLDS + 1, classes)
    weights, biases, slopes = minimise(loss, start)
    held_out = picked(logits(index, weights, biases, slopes).softmax(dim=2).transpose(1, 2), fold)
    pooled = logits(slice(None), weights[-1:], biases[-1:], slopes[:, -1:]).squeeze(1).softmax(dim=1)
    index, y, held_out = index[:given], y[:given], held_out[:given]
    certain = F.one_hot(y, classes).to(pooled.dtype)
    chances = pooled.index_copy(0, index, certain)
    if usual and usual.refit_cost is not None:
        chances = refit(chances, graph, usual, weight=0.35, balance=False).index_copy_(0, index, certain)
    return Taught(chances, pooled, picked(held_out, y), float((held_out.argmax(dim=1) == y).float().mean()))


def _anchors(adapted: Tensor, answers: Nodes) -> Nodes:
    """A handful of answers, or a list of the model's mistakes, is no sample. Its own predictions then stand beside."""
    predicted, size = adapted.argmax(dim=1), len(adapted)
    if len(answers) >= FOLDS and (predicted[answers.index] == answers.y).float().mean() >= 0.15:
        return answers[:0]
    index = torch.arange(0, size, 1 + size // max(30, 2 * len(answers)), device=predicted.device)
    index = index[~torch.isin(index, answers.index)]
    return Nodes(answers.graph, index, predicted[index])
