"""Align: undo a drift in the features if that restores the class centroids, then propagate if the edges are sound."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from graphood.adapt.adapter import Adapted, Adapter, Correction, Fit
from graphood.adapt.smoothing import edge_agreement, smooth
from graphood.adapt.summary import Summary, column_moments, edge_covariance
from graphood.graph import Graph
from graphood.graph.features import column_sums
from graphood.nn.backbones import Backbone
from graphood.nn.classes import class_means
from graphood.nn.functional import frozen
from graphood.options import Finite, Weight

# Edges count as damaged when both the predictions' agreement and the features' covariance fall below these shares.
LEAST_AGREEMENT, LEAST_COVARIANCE = 0.68, 0.75
RECENTRING_DOUBT = 15
FAR, OTHER_UNIT = 1.0, 1.2  # a move in deviations, and the logarithm of a factor, that only a drift explains
SMALL = 1000  # nodes; so small a graph is mostly border, and is propagated gently


class Trial(NamedTuple):
    """A correction of the features, and what the backbone makes of it."""

    correction: Correction
    logits: Tensor
    gap: float


@dataclass
class Align(Adapter):
    """`conf/adapter/align.yaml` explains the settings."""

    match: bool = True
    propagate: bool = True
    least_skill: Finite = 0.2
    factor: Weight = 2.0
    margin: Weight = 0.03

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        with frozen(backbone):
            ones = torch.ones(graph.num_features, device=graph.device)
            unchanged = _try(Correction("", ones, 0 * ones), backbone, summary, graph)
            skilled = summary.skill >= self.least_skill
            best = self._match(unchanged, backbone, summary, graph) if self.match and skilled else unchanged
            strength = summary.strength if self.propagate and skilled and _edges_are_sound(best, summary, graph) else 0
            strength = min(strength, 0.5) if graph.num_nodes < SMALL else strength
            (logits,) = smooth(best.logits, graph.edges, [strength])
        done = [action for action in (best.correction.action, "propagated" if strength else "") if action]
        action = ", ".join(done) or ("nothing" if skilled else "nothing: the model is near chance")
        figures = {"gap_before": unchanged.gap, "gap_after": best.gap, "alpha": strength}
        stages, correction = {"matching": best.logits, "propagation": logits}, best.correction
        return Adapted(logits, action, figures, stages=stages, correction=correction if correction.action else None)

    def _match(self, unchanged: Trial, backbone: Backbone, summary: Summary, graph: Graph) -> Trial:
        # Centroids of few nodes miss the source's by chance alone.
        chance = len(summary.centroids) * summary.within / (summary.between + 1e-12) / graph.num_nodes
        unexplained = unchanged.gap - self.margin - 3 * chance
        if unexplained <= 0:
            return unchanged
        best = unchanged
        for correction in _corrections(summary, graph):  # the simplest first
            trial = _try(correction, backbone, summary, graph)
            # Re-centring a graph of few classes narrows the gap somewhat, and ruins it. So it must nearly close it.
            doubt = self.factor * trial.gap + (RECENTRING_DOUBT * trial.gap**2 if correction.offset.any() else 0)
            if doubt < unexplained and trial.gap < best.gap - 0.01:
                best = trial
        return best


def _corrections(summary: Summary, graph: Graph) -> Iterator[Correction]:
    means, variances, magnitude = column_moments([graph])
    old_means, old_variances = summary.column_means.to(graph.device), summary.column_variances.to(graph.device)
    ones = torch.ones_like(means)
    if magnitude > 0:
        yield Correction("rescaled", ones * (summary.magnitude / magnitude), 0 * ones)
    if not _has_drifted(summary, graph, means, variances):
        return
    yield Correction("re-centred", ones, old_means - means)
    if variances.any():
        # A column that hardly varies gets the scale of the typical one.
        scale = ((old_variances + 0.01 * old_variances.mean()) / (variances + 0.01 * variances.mean())).sqrt()
        yield Correction("rescaled and re-centred", scale, old_means - scale * means)


def _has_drifted(summary: Summary, graph: Graph, means: Tensor, variances: Tensor) -> bool:
    """Whether some column has moved as no change of population moves one: other class shares must not be undone.

    A column that is still mostly 0, or all 0 and 1, got no offset. But its other values may have a new unit.
    """
    old_means, old_variances = summary.column_means.to(graph.device), summary.column_variances.to(graph.device)
    deviations = (old_variances + 0.01 * old_variances.mean() + 1e-30).sqrt()
    moved, by_classes = (
        (means - old_means) / deviations,
        summary.class_directions.to(graph.device) / deviations[:, None],
    )
    # New shares move the means along the classes' directions, and no further than to one class's own.
    shares = (torch.linalg.pinv(by_classes, rtol=1e-3) @ moved).clamp(-1, 1)
    free = column_sums(graph.x, lambda x: ((x != 0) & (x != 1)).float()) > graph.num_nodes / 2
    offset = free & ((moved - by_classes @ shares).abs() > FAR)
    rescaled = free & ((variances / deviations**2 + 0.01).log().abs() > 2 * OTHER_UNIT) & (old_variances > 0)
    values, old_values = ((v + m**2) / m for m, v in ((means, variances), (old_means, old_variances)))
    sparse = ~free & (means > 0) & (old_means > 0) & ((values / old_values).log().abs() > OTHER_UNIT)
    return bool((offset | rescaled | sparse).any())


def _try(correction: Correction, backbone: Backbone, summary: Summary, graph: Graph) -> Trial:
    """The gap is how far the predicted classes' centroids lie from the source's. Class proportions do not move it."""
    hidden = backbone.embed_affine(graph, correction.scale, correction.offset)
    logits = backbone.head(hidden, graph)
    centroids, shares = class_means(hidden, logits.argmax(dim=1), logits.shape[1])
    gap = shares @ (centroids - summary.centroids.to(graph.device)).square().sum(dim=1) / (summary.between + 1e-12)
    return Trial(correction, logits, float(gap.nan_to_num(1e30, posinf=1e30)))


def _edges_are_sound(trial: Trial, summary: Summary, graph: Graph) -> bool:
    if not len(graph.edges):
        return False
    if edge_agreement(trial.logits.argmax(dim=1).short()[graph.edges.index]) >= LEAST_AGREEMENT * summary.agreement:
        return True
    (_, scale, offset), directions = trial.correction, summary.class_directions.to(graph.device)
    centred = graph.x @ (scale[:, None] * directions) + (offset - summary.column_means.to(graph.device)) @ directions
    return edge_covariance(centred, graph) >= LEAST_COVARIANCE * summary.covariance
