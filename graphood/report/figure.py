"""The frame of every plot."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def panels(count: int, width: float = 5.2, height: float = 3.7) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(width * count, height), dpi=110, layout="constrained")
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def literal(text: object) -> str:
    """Matplotlib reads what lies between dollar signs as a formula."""
    return str(text).replace("$", r"\$")
