"""auto: undo a drift in the columns, refit, hedge or do nothing, by evidence that needs no label of the target."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from graphood.adapt.adapter import Adapted, Adapter, Fit, Subject
from graphood.adapt.align import LEAST_AGREEMENT, SMALL, Align
from graphood.adapt.change import CONFIDENCE, Change, Usual
from graphood.adapt.refit import refit
from graphood.adapt.smoothing import edge_agreement
from graphood.graph import Graph
from graphood.nn.convex import picked

FEWEST = 50  # nodes; a smaller graph shows too little of itself
SLIGHT = 0.25  # a change of this size calls for nothing
COST, RECOVERED = 0.004, 0.25  # on the source, refit may lose this much accuracy, plus this share of the target's fall
MOVED = 0.01  # a smaller move of the class shares calls for no hedge
CALIBRATED = 150  # held-out labels; with fewer, the probabilities cannot tell what a hedge costs
PREMIUM = 0.025  # hedging may add this share to the errors, if the class shares have not moved after all


@dataclass(frozen=True)
class Opinion:
    """Class probabilities that take the graph's change into account."""

    chances: Tensor
    action: str  # "refitted", "hedged", or "" if they are the classifier's own
    why: str


@dataclass
class Auto(Adapter):
    """A model that gives no risk is left to `align`."""

    def adapt_model(self, model: Subject, graph: Graph, fit: Fit) -> Adapted:
        if model.usual is None:
            return Align().adapt_model(model, graph, fit)
        usual, mix = model.usual, model.mixer(graph)
        matched = Align(propagate=False).adapt(model.backbone, model.summary, graph, fit)
        logits, done = model.predict(graph) if matched.correction else mix(matched.logits, None), []
        change = Change.of(usual.chances(logits), usual)
        if matched.correction:
            corrected = mix(matched.logits, matched.correction)
            then = Change.of(usual.chances(corrected), usual)
            if then.doubt <= change.doubt + CONFIDENCE:  # undoing a real drift leaves the classifier no less sure
                logits, change, done = corrected, then, [f"{matched.action} the columns, which had drifted"]
        opinion = second_opinion(usual.chances(logits), graph, usual, change, shifted=bool(done))
        done += [f"{opinion.action}, because {opinion.why}"] if opinion.action else []
        after = opinion.chances.clamp(min=1e-9).log() if opinion.action else logits
        action = "; ".join(done) or f"nothing, because {opinion.why}"
        return Adapted(after, action, matched.figures, calibrated=bool(opinion.action))


def second_opinion(chances: Tensor, graph: Graph, usual: Usual, change: Change, shifted: bool) -> Opinion:
    """`shifted` is other evidence that the graph has changed."""
    if graph.num_nodes < FEWEST:
        return Opinion(chances, "", "the graph is too small to learn from")
    if change.size <= SLIGHT and not shifted:
        return Opinion(chances, "", "the predictions look as they did in training")
    fall, skill = change.doubt + change.hidden_errors, max(usual.confidence - 1 / chances.shape[1], 1e-3)
    cheap = usual.refit_cost is not None and usual.refit_cost < COST + RECOVERED * fall
    # Even along sound edges, two predictions agree less when both are more often wrong.
    if cheap and agreement(chances, graph) >= LEAST_AGREEMENT * usual.agreement * max(0.6, 1 - fall / skill) ** 2:
        gently = graph.num_nodes < SMALL  # it is mostly border, and its class shares may be anything
        refitted = refit(chances, graph, usual, weight=0.4, balance=False) if gently else refit(chances, graph, usual)
        return Opinion(refitted, "refitted", "the graph has changed, and its edges join like nodes")
    if change.moved > MOVED and usual.count >= CALIBRATED and (hedged := _hedged(chances, usual)) is not chances:
        return Opinion(hedged, "hedged", "the class shares may have moved, and trusting them less costs little")
    return Opinion(chances, "", "no correction is safe without labels")


def agreement(chances: Tensor, graph: Graph) -> float:
    return edge_agreement(chances.argmax(dim=1).short()[graph.edges.index])


def _hedged(chances: Tensor, usual: Usual) -> Tensor:
    """Takes out a little of training's class prior, as far as the classifier itself expects to lose little."""
    best, top, prior = chances, chances.amax(dim=1), usual.shares.to(chances.device).clamp(min=0.01)
    most = min(
        1 / 3, 1 - usual.confidence
    )  # in log odds. A classifier that was sure of itself owes little to the prior
    for tilt in (most / 3, 2 * most / 3, most):
        trial = F.normalize(chances / prior ** (tilt / (prior.max() / prior.min()).log().clamp(min=0.4)), p=1)
        if (top - picked(chances, trial.argmax(dim=1))).mean() > PREMIUM * (1 - top.mean()).clamp(max=1 / 3):
            break
        best = trial
    return best
