"""GOLD's Figures 1, 3 and 5. They show test nodes, so they are drawn after fitting, from weights that it kept."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from matplotlib.figure import Figure
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.data.scenario import Target
from graphood.detect.gold.module import DRAWN, Gold
from graphood.nn.backbones import Forward
from graphood.nn.functional import energy
from graphood.report.figure import panels
from graphood.report.plots import histograms

GROUPS = ("in-distribution", "generated", "shifted")
MOMENTS = ("Round 1, after the generator", "Round 1, after the detector", "Round 2, after the generator")


class Seen(NamedTuple):
    """Each field has a tensor for each of the `GROUPS`."""

    title: str
    latents: list[Tensor]
    energies: list[Tensor]
    logits: list[Tensor]  # the detector's


def gold_figures(method: object, target: Target) -> dict[str, Figure]:
    if not isinstance(method, Gold):
        return {}
    moments = list(_replay(method, target))
    figures = {"moments": _moments(moments, method.detector.use_mlp), "latents": _latents([moments[0], moments[-1]])}
    return figures | ({"logits": _logits(moments[-1])} if method.detector.use_mlp else {})


@torch.no_grad()
def _replay(method: Gold, target: Target) -> Iterator[Seen]:
    """The last moment is the end of training, so the method is left as it was."""
    device = next(method.backbone.parameters()).device

    def real(nodes: Nodes) -> tuple[Tensor, Tensor]:
        forward = Forward(method.backbone, nodes.graph.to(device))
        energies = method.detector.before(energy(forward.logits), forward.graph.edges)
        return forward.hidden[nodes.index], energies[nodes.index]

    titles = [*MOMENTS[: len(method.moments) - 1], "The end"]
    for title, moment in zip(titles, method.moments, strict=True):
        method.restore(moment["weights"])
        groups = real(target.inliers[0]), (moment["generated"], moment["watched"][:, 1]), real(target.outliers[0])
        latents, energies = ([group[part].cpu() for group in groups] for part in (0, 1))
        yield Seen(title, latents, energies, [method.detector(_few(e, 2000).to(device)).cpu() for e in energies])


def _few(rows: Tensor, count: int) -> Tensor:
    return rows[:: -(-len(rows) // count)]


def _moments(moments: list[Seen], transformed: bool) -> Figure:
    """Figure 3, and Figure 1 (a) and (b)."""
    figure, axes = panels(len(moments), width=3.6)
    for panel, seen in zip(axes, moments, strict=True):
        histograms(panel, dict(zip(GROUPS, map(energy, seen.logits) if transformed else seen.energies, strict=True)))
        panel.set(title=seen.title, xlabel="transformed energy e'" if transformed else "energy e")
    axes[0].legend(frameon=False, fontsize="small")
    return figure


def _latents(moments: list[Seen]) -> Figure:
    """Figure 1 (c) and (d)."""
    from sklearn.manifold import TSNE  # a second of imports, which no other run needs

    figure, axes = panels(len(moments))
    for panel, seen in zip(axes, moments, strict=True):
        groups = [_few(latents, DRAWN) for latents in seen.latents]
        rows = torch.cat(groups).numpy()
        points = torch.from_numpy(TSNE(perplexity=min(30, len(rows) - 1), random_state=0).fit_transform(rows))
        _scatter(panel, points.split([len(group) for group in groups]))
        panel.set(title=f"Latents, by t-SNE. {seen.title}", xticks=[], yticks=[])
    return figure


def _logits(seen: Seen) -> Figure:
    """Figure 5."""
    figure, (left, right) = panels(2)
    _scatter(left, seen.logits)
    left.set(title="The detector's logits", xlabel="for a real node", ylabel="for a generated node")
    histograms(right, {name: logits.softmax(dim=1)[:, 0] for name, logits in zip(GROUPS, seen.logits, strict=True)})
    right.set(title="Their softmax", xlabel="the probability of a real node")
    return figure


def _scatter(panel: Any, groups: Any) -> None:
    for name, points in zip(GROUPS, groups, strict=True):
        panel.scatter(*points.T, s=7, alpha=0.55, linewidths=0, label=name)
    panel.legend(frameon=False, fontsize="small", markerscale=2)
