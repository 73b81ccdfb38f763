"""refit: the target's own structure corrects the predictions, in closed form."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.adapt.adapter import Adapted, Adapter, Fit, Subject
from graphood.adapt.change import Usual
from graphood.adapt.structure import Structure
from graphood.errors import GraphoodError
from graphood.graph import Graph

LIKE_JOINS_LIKE = 0.2  # from this homophily on, probabilities are spread along the edges
SHARPNESS = 8  # turns a regression's fit into logits


@dataclass
class Refit(Adapter):
    """With no guard: `adapter=auto` uses it only where it is safe."""

    def adapt_model(self, model: Subject, graph: Graph, fit: Fit) -> Adapted:
        if model.usual is None:
            raise GraphoodError("adapter=refit needs a model that gives a risk; retrain it, with enough labels")
        chances = model.usual.chances(model.predict(graph))
        return Adapted(refit(chances, graph, model.usual).clamp(min=1e-9).log(), "refitted", calibrated=True)


def refit(chances: Tensor, graph: Graph, usual: Usual, weight: float = 0.8, balance: bool = True) -> Tensor:
    """Regress the probabilities on the graph's structure, and spread them along its edges, a few times over."""
    structure, shares = Structure.of(graph), chances.mean(dim=0)

    def spread(values: Tensor, alpha: float) -> Tensor:
        return F.normalize(structure.spread(values, alpha), p=1) if usual.homophily > LIKE_JOINS_LIKE else values

    # A drift piles the predictions on a few classes, and seldom evens them out.
    if balance and torch.special.entr(shares).sum().cpu() < torch.special.entr(usual.shares).sum():
        shares = _unpiled(shares, usual.shares.to(shares.device))
    start = spread(chances, 0.7)
    anchor = current = _with_shares(start.square(), shares)
    for _ in range(3 if graph.is_large else 5):
        fitted = _with_shares((SHARPNESS * structure.regress(current)).softmax(dim=1), shares)
        current = spread(fitted, 0.6).lerp_(anchor, 0.3)
    return _with_shares(start, shares).lerp_(current, weight)


def _unpiled(shares: Tensor, usual: Tensor) -> Tensor:
    """Half-way back to the source's, but by little: the true shares may have moved too."""
    way = usual - shares
    return shares + way * (0.06 / (way.abs().sum() / 2 + 1e-9)).clamp(max=0.6)


def _with_shares(chances: Tensor, shares: Tensor) -> Tensor:
    """Rescales the classes until their mean probabilities are about these."""
    scale = torch.ones_like(shares)
    for _ in range(5):
        means = scale * ((chances @ scale).clamp_(min=1e-12).reciprocal_() @ chances) / len(chances)
        scale = scale * shares / means.clamp(min=1e-12)
    return (chances * scale).div_((chances @ scale).clamp_(min=1e-12)[:, None])
