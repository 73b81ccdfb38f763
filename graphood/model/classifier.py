"""Fitting the committee, and calibrating trust on predictions that did not see their label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from graphood.adapt.auto import agreement
from graphood.adapt.change import Usual
from graphood.adapt.refit import refit
from graphood.adapt.smoothing import class_ends, edge_agreement
from graphood.classify.committee import Committee
from graphood.classify.outside import bare_share, fit_pool, pooled, refuse_if_seen
from graphood.data.dataset import Nodes
from graphood.data.pooling import united
from graphood.data.scenario import Development
from graphood.data.split import lots
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.graph.features import joined
from graphood.nn.backbones import Backbone
from graphood.nn.convex import log_odds, picked, temperatures
from graphood.trust.quality import by_class, figures
from graphood.trust.risk import FEWEST, Risk, fit_odds

MOST_LABELS = 50_000  # that the cheap members are fitted on
SURE, MOST_DOUBTFUL = 0.9, 100
HOMOPHILOUS = 0.5  # from here on, refit is tried on the source


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions that did not see their label. Nodes are numbered through the graphs in turn."""

    starts: dict[str, int]  # of each graph's numbers
    index: Tensor
    y: Tensor
    logits: Tensor

    def of(self, graph: Graph) -> tuple[Nodes, Tensor]:
        index = self.index - self.starts.get(graph.name, -graph.num_nodes)
        inside = (index >= 0) & (index < graph.num_nodes)
        return Nodes(graph, index[inside], self.y[inside]), self.logits[inside]

    def within(self, graph: Graph, logits: Tensor) -> Tensor:
        """A source graph's logits, with these in place."""
        nodes, own = self.of(graph)
        return logits.index_copy(0, nodes.index, own)


@dataclass(frozen=True, eq=False)
class Classified:
    """What a model gets from its labels, beyond the backbone."""

    committee: Committee | None
    usual: Usual | None
    risk: Risk | None
    held_out: HeldOut
    measured: dict[str, Any]
    doubtful: list[dict[str, Any]]
    pool: Tensor | None


@torch.no_grad()
def classify(backbone: Backbone, development: Development, spare: Sequence[Nodes] | None) -> Classified:
    """With `spare`, the labels that the backbone and the detector leave, there is a committee."""
    seen, unseen = (*development.train, *development.validation), (*development.calibration, *(spare or ()))
    homophily = _homophily((*seen, *unseen))
    # A backbone alone needs no graph but those of its held-out nodes, and joining large ones would copy them.
    seen = () if spare is None and unseen else seen
    labelled, starts = united((*seen, *unseen))
    honest = torch.arange(len(labelled), device=labelled.y.device) >= sum(map(len, seen))
    logits = torch.cat([backbone(graph) for graph in dict.fromkeys(nodes.graph for nodes in (*seen, *unseen))])
    committee, rows = None, dict[str, Any]()
    if spare is None:
        labelled = labelled[honest]
        held = logits[labelled.index]
    else:
        chosen = _at_most(MOST_LABELS, labelled.y)
        labelled, honest, committee = labelled[chosen], honest[chosen], Committee().to(logits.device)
        held, members = committee.fit(labelled, logits[labelled.index], honest)
        for name, weight, own in zip(committee.names, committee.weights.tolist(), members.unbind(1), strict=True):
            counted = honest if name == committee.names[0] else slice(None)
            rows[name] = figures(own[counted].argmax(dim=1), labelled.y[counted]) | {"weight": weight}
        logits = committee.mixer(labelled.graph)(logits, None).index_copy_(0, labelled.index, held)
    rows["committee" if committee else "backbone"] = figures(held.argmax(dim=1), labelled.y)
    doubtful, given, pool = _doubtful(labelled, held, development.class_names), labelled.graph.given, None
    shown = logits if given is None else given.to(logits)
    if given is not None:
        labelled = labelled[labelled.covered]
        if len(labelled) < FEWEST:
            raise GraphoodError(
                f"the predictions cover {len(labelled)} held-out labelled nodes, and must cover {FEWEST}"
            )
        refuse_if_seen(logits, shown, labelled.index, labelled.y)
        pool = fit_pool(logits[labelled.index], shown[labelled.index], labelled.y)
        logits = pooled(logits, shown, pool.to(logits))
        rows["your model"] = figures(shown[labelled.index].argmax(dim=1), labelled.y)
    predicted, y, names = shown[labelled.index].argmax(dim=1), labelled.y, development.class_names
    rows["largest class"] = figures(y.mode().values.expand(len(y)), y)
    usual, risk = _calibrated(labelled, logits, predicted, homophily) if len(y) >= FEWEST else (None, None)
    counts = shown[~shown[:, 0].isnan()].argmax(dim=1).bincount(minlength=len(names))
    measured: dict[str, Any] = {"members": rows, "classes": by_class(predicted, y, names)}
    measured["class_shares"] = dict(zip(names, (counts / counts.sum()).tolist(), strict=True))
    measured |= {} if given is None else {"bare_predictions": bare_share(given)}
    held_out = HeldOut(starts, labelled.index.cpu(), y.cpu(), shown[labelled.index].cpu())
    return Classified(committee, usual, risk, held_out, measured, doubtful, pool)


def _homophily(group: Sequence[Nodes]) -> float:
    graphs = dict.fromkeys(nodes.graph for nodes in group)
    return edge_agreement(joined([class_ends([n for n in group if n.graph is one]).T for one in graphs]).T)


def _doubtful(labelled: Nodes, held: Tensor, names: Sequence[str]) -> list[dict[str, Any]]:
    """The labels that a held-out prediction contradicts most surely."""
    chances, likely = held.softmax(dim=1).cpu().max(dim=1)
    order, y = chances.argsort(descending=True), labelled.y.cpu()
    order = order[((likely != y) & (chances >= SURE))[order]][:MOST_DOUBTFUL]
    hashes = lots(labelled.graph.node_ids[labelled.index.cpu()[order].numpy()], 0).tolist()
    return [
        {"lot": lot, "label": names[int(y[at])], "likely": names[int(likely[at])], "chance": float(chances[at])}
        for lot, at in zip(hashes, order.tolist(), strict=True)
    ]


def _calibrated(labelled: Nodes, logits: Tensor, predicted: Tensor, homophily: float) -> tuple[Usual, Risk]:
    """`logits` are of the whole graph, and held out at the labelled nodes."""
    index, y = labelled.index, labelled.y
    temperature = float(temperatures(logits[index, None], y, logits.new_ones(len(y), 1)))
    chances = (temperature * logits).softmax(dim=1)
    held = chances[index]
    top, likeliest = held.max(dim=1)
    right, along_edges = predicted == y, agreement(chances, labelled.graph)
    usual = Usual(len(y), temperature, held.mean(dim=0).cpu(), float(top.mean()), homophily, along_edges)
    refitted = None
    if homophily > HOMOPHILOUS:
        other = refit(chances, labelled.graph, usual, balance=False)[index]
        losses = (likeliest == y).float() - (other.argmax(dim=1) == y).float()
        usual.refit_cost = float(losses.mean() - losses.norm() / len(y))
        refitted = fit_odds(log_odds(picked(other, predicted))[:, None], right)
    own = fit_odds(log_odds(picked(held, predicted))[:, None], right)
    return usual, Risk(float(right.float().mean()), own, refitted, Risk.kept(picked(held, y)))


def _at_most(count: int, y: Tensor) -> Tensor:
    """Some positions, with each class in proportion."""
    shuffled = torch.randperm(len(y), device="cpu").to(y.device)
    return shuffled[y[shuffled].argsort(stable=True)][:: -(-len(y) // count)]
