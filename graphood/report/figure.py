"""The frame of every plot."""

import re

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def panels(count: int, width: float = 5.2, height: float = 3.7, fitted: bool = True) -> tuple[Figure, list[Axes]]:
    """Fitting the margins to the labels takes a second drawing, so the plots that every run makes have fixed ones."""
    figure = Figure(figsize=(width * count, height), dpi=110, layout="constrained" if fitted else None)
    if not fitted:
        figure.subplots_adjust(left=0.14 / count, right=1 - 0.03 / count, bottom=0.13, top=0.92, wspace=0.2)
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def literal(text: object) -> str:
    """Matplotlib reads what lies between dollar signs as a formula, and leaves a label that starts with _ out."""
    return re.sub("^_", "\N{ZERO WIDTH SPACE}_", str(text).replace("$", r"\$"))
