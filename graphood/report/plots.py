"""A run's plots."""

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from graphood.metrics import auroc, roc_curve

Pairs = dict[str, tuple[Tensor, Tensor]]  # by target: the scores of inliers and of outliers


def panels(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(5.2 * count, 3.7), dpi=110, layout="constrained")
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def energy_histograms(training: dict[str, Tensor], margins: dict[str, float], pairs: Pairs) -> Figure:
    """GOLD's Figure 4: what training pulled apart, where a method tells, and the scores under test."""
    figure, axes = panels(2 if training else 1)
    if training:
        _histograms(axes[0], training)
        for (name, margin), style in zip(margins.items(), ("--", ":"), strict=False):
            axes[0].axvline(margin, color="0.25", linestyle=style, linewidth=1, label=name)
        axes[0].set(title="Training nodes", xlabel="energy before (e) and after (e') the detector")
    inliers = next(iter(pairs.values()))[0]
    _histograms(
        axes[-1], {"in-distribution": inliers} | {f"shifted: {name}": pair[1] for name, pair in pairs.items()}
    )
    axes[-1].set(title="Test nodes", xlabel="score (higher is more out-of-distribution)")
    for panel in axes:
        panel.legend(frameon=False, fontsize="small", loc="upper left")
    return figure


def _histograms(panel: Axes, groups: dict[str, Tensor]) -> None:
    edges = np.histogram_bin_edges(torch.cat(list(groups.values())).double().numpy(), bins=60)
    for name, values in groups.items():
        panel.stairs(
            np.histogram(values.numpy(), edges)[0] / len(values), edges, fill=True, alpha=0.55, label=name
        )
    panel.set_ylabel("share of nodes")


def roc_curves(pairs: Pairs) -> Figure:
    figure, (panel,) = panels(1)
    for name, pair in pairs.items():
        panel.plot(*roc_curve(*pair), label=f"{name} (AUROC {100 * auroc(*pair):.1f})")
    panel.plot([0, 1], [0, 1], color="0.7", linestyle=":", linewidth=1)
    panel.set(title="ROC curves", xlabel="shifted nodes accepted", ylabel="in-distribution nodes accepted")
    panel.legend(frameon=False, fontsize="small", loc="lower right")
    return figure
