"""A run's plots."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter1d
from torch import Tensor

from graphood.metrics import roc_curve
from graphood.report.figure import literal, panels

MOST_DRAWN = 100_000  # nodes on each side of a curve
Pairs = dict[str, tuple[Tensor, Tensor]]  # by target: the scores of inliers and of outliers


def energy_histograms(training: dict[str, Tensor], margins: dict[str, float], pairs: Pairs) -> Figure:
    """GOLD's Figure 4: what training pulled apart, where a method tells, and the scores under test."""
    figure, axes = panels(2 if training else 1, fitted=False)
    if training:
        histograms(axes[0], training)
        for (name, margin), style in zip(margins.items(), ("--", ":"), strict=False):
            axes[0].axvline(margin, color="0.25", linestyle=style, linewidth=1, label=name)
        axes[0].set(title="Training nodes", xlabel="energy before (e) and after (e') the detector")
    inliers = next(iter(pairs.values()))[0]
    histograms(axes[-1], {"in-distribution": inliers} | {f"shifted: {name}": pair[1] for name, pair in pairs.items()})
    axes[-1].set(title="Test nodes", xlabel="score (higher is more out-of-distribution)")
    for panel in axes:
        panel.legend(frameon=False, fontsize="small", loc="upper left")
    return figure


def histograms(panel: Axes, groups: dict[str, Tensor]) -> None:
    edges = np.histogram_bin_edges(torch.cat(list(groups.values())).double().numpy(), bins=60)
    for name, values in groups.items():
        panel.stairs(
            np.histogram(values.numpy(), edges)[0] / len(values), edges, fill=True, alpha=0.55, label=literal(name)
        )
    panel.set_ylabel("share of nodes")


def roc_curves(pairs: Pairs, figures: dict[str, dict[str, float]]) -> Figure:
    figure, (panel,) = panels(1, fitted=False)
    for name, pair in pairs.items():
        curve = roc_curve(*(scores[:: 1 + len(scores) // MOST_DRAWN] for scores in pair))
        panel.plot(*curve, label=f"{literal(name)} (AUROC {100 * figures[name]['auroc']:.1f})")
    panel.plot([0, 1], [0, 1], color="0.7", linestyle=":", linewidth=1)
    panel.set(title="ROC curves", xlabel="shifted nodes accepted", ylabel="in-distribution nodes accepted")
    panel.legend(frameon=False, fontsize="small", loc="lower right")
    return figure


def gains(targets: dict[str, dict[str, Any]]) -> Figure:
    figure, (panel,) = panels(1)
    points = [100 * (row["gain"] or 0) for row in targets.values()]
    bars = panel.barh([*map(literal, targets)], points, color=["C0" if gain >= 0 else "C3" for gain in points])
    panel.bar_label(bars, fmt="%+.2f", padding=3, fontsize="small")
    panel.axvline(0, color="0.25", linewidth=1)
    panel.use_sticky_edges = False
    panel.margins(x=0.2)
    panel.invert_yaxis()
    panel.set(title="Gain by target", xlabel="points")
    return figure


def densities(by_graph: dict[str, dict[str, Tensor]]) -> Figure:
    """GOAT's Figure 5(c). Each curve peaks at 1, because their widths differ by orders of magnitude."""

    def draw(panel: Axes, label: str, values: np.ndarray, style: dict[str, Any]) -> None:
        everything = np.concatenate([[0], *(one[label].cpu().numpy() for one in by_graph.values())])
        margin = 0.05 * np.ptp(everything) or 1
        counts, edges = np.histogram(values, 400, (everything.min() - margin, everything.max() + margin))
        smooth = gaussian_filter1d(counts.astype(float), sigma=2.5)
        panel.plot((edges[:-1] + edges[1:]) / 2, smooth / smooth.max(), **style)
        panel.set(title="Measure of shift", xlabel=label, ylabel="density, relative to its peak")

    return _curves(by_graph, draw)


def spectra(by_graph: dict[str, dict[str, Tensor]]) -> Figure:
    """GOAT's Figure 5(a) and (b)."""

    def draw(panel: Axes, matrix: str, values: np.ndarray, style: dict[str, Any]) -> None:
        panel.plot(np.arange(1, len(values) + 1), values, marker=".", **style)
        panel.set(title=f"Singular values of {matrix}", xlabel="index")
        panel.update_datalim([(1, 0)])  # an axis from zero shows whether they really decay
        panel.locator_params(axis="x", integer=True)

    return _curves(by_graph, draw)


def _curves(by_graph: dict[str, dict[str, Tensor]], draw: Callable[..., None]) -> Figure:
    """A panel for each named quantity, and in it a curve for each graph."""
    quantities = list(next(iter(by_graph.values())))
    figure, axes = panels(len(quantities))
    many = len(by_graph) > 10
    colours = colormaps["viridis"].resampled(len(by_graph)) if many else colormaps["tab10"]
    for panel, quantity in zip(axes, quantities, strict=True):
        for number, (name, values) in enumerate(by_graph.items()):
            draw(panel, quantity, values[quantity].cpu().numpy(), {"label": literal(name), "color": colours(number)})
    axes[0].legend(frameon=False, fontsize="xx-small" if many else "small", ncols=3 if many else 1)
    return figure
