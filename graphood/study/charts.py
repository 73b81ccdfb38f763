"""A report's plots: curves, quality against time, and figures by target."""

import re
from collections.abc import Iterator
from statistics import fmean, pstdev
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from graphood.report.figure import literal, panels
from graphood.study.grid import Grid, Line
from graphood.study.records import MEASURES
from graphood.study.sheets import name
from graphood.study.statistics import complete

POINT = re.compile(r"(\S+)=([\d.e-]+)")  # a row with such a label lies on a curve


def grid_charts(grid: Grid) -> Iterator[Figure]:
    if any(POINT.fullmatch(row) for _, row in grid.lines):
        yield from (_curves(grid, figure) for figure in grid.figures[:2] if figure != "aupr")
    elif grid.figures[0] in ("auroc", "after", "gain"):
        yield from _quality_against_time(grid)
    if grid.by_target and grid.command == "adapt" and grid.target_columns:
        yield _by_target(grid)


def axis_label(figure: str) -> str:
    return {"after": "after adapting, in percent", "gain": "gain, in points"}.get(figure, figure.upper())


def errorbar(panel: Axes, x: Any, groups: list[list[float]], label: str, **style: Any) -> None:
    means, deviations = ([function(values) for values in groups] for function in (fmean, _deviation))
    panel.errorbar(x, means, deviations, marker="o", markersize=4, capsize=2, label=literal(label), **style)


def _deviation(values: list[float]) -> float:
    return pstdev(values) * (len(values) / max(1, len(values) - 1)) ** 0.5


def _curves(grid: Grid, figure: str) -> Figure:
    points = {line: found.groups() for line in grid.lines if (found := POINT.fullmatch(line[1]))}
    keys, blocks = list(dict.fromkeys(key for key, _ in points.values())), list(dict.fromkeys(b for b, _ in points))
    chart, axes = panels(len(keys), width=4.2)
    for panel, key in zip(axes, keys, strict=True):
        ticks = list(dict.fromkeys(value for own, value in points.values() if own == key))
        for (colour, column), (style, block) in ((c, b) for c in enumerate(grid.columns) for b in enumerate(blocks)):
            lines = [line for line in points if line[0] == block and points[line][0] == key]
            curve = {
                ticks.index(points[one][1]): [*v.values()] for one in lines if (v := grid.values(one, column, figure))
            }
            if curve:
                label = ", ".join(filter(None, (column.label, block)))
                errorbar(
                    panel, list(curve), list(curve.values()), label, color=f"C{colour}", linestyle=("-", ":")[style % 2]
                )
        panel.set_xticks(range(len(ticks)), ticks)
        panel.set(xlabel=literal(key), ylabel=axis_label(figure))
    chart.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False, fontsize="small"
    )
    return chart


def _quality_against_time(grid: Grid) -> Iterator[Figure]:
    figure, clock = grid.figures[0], "seconds_fit" if grid.command == "train" else "seconds_target"
    lines = grid.rivals(grid.lines[0])
    columns, means = complete(grid, lines, figure)
    if len(means) < 4:
        return
    seconds = {line: fmean(fmean(grid.values(line, c, clock).values()) for c in columns) for line in means}
    chart, (panel,) = panels(1, width=8.5, height=5.2)
    points = {line: (max(seconds[line], 1e-3), fmean(values)) for line, values in means.items()}
    panel.plot(*zip(*points.values(), strict=True), "o", markersize=4.5, zorder=3)
    panel.set(xscale="log", xlabel=MEASURES[clock].title.lower(), ylabel=axis_label(figure))
    panel.set_title(literal(f"The mean of {', '.join(c.label for c in columns)}"[:110]), fontsize="small")
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.minorticks_off()
    panel.margins(x=0.22, y=0.08)
    _annotate(panel, points, blocks=len({block for block, _ in lines}) > 1)
    yield chart


def _annotate(panel: Axes, points: dict[Line, tuple[float, float]], blocks: bool) -> None:
    """Each label goes to the nearest place beside its point, inside the panel, that covers no other label or point."""
    chart: Any = panel.figure
    chart.draw_without_rendering()
    spots = panel.transData.transform(list(points.values()))
    taken = [(x - 6, y - 6, x + 6, y + 6) for x, y in spots]
    for (line, point), (x, y) in zip(points.items(), spots, strict=True):
        text = f"{line[1]} ({line[0].split()[0].lower()})" if blocks and line[0] else line[1]
        probe = panel.text(*point, literal(text), fontsize=8)
        width = probe.get_window_extent().width
        probe.remove()
        boxes = [
            (x + left, y + up - 6, x + left + width, y + up + 6)
            for up in sorted(range(-78, 79, 6), key=abs)
            for left in (10 + abs(up), -10 - abs(up) - width)  # a slanted line is easier to follow
        ]
        inside = (b for b in boxes if panel.bbox.contains(*b[:2]) and panel.bbox.contains(*b[2:]))
        box = next(
            (b for b in inside if not any(b[0] < t[2] and t[0] < b[2] and b[1] < t[3] and t[1] < b[3] for t in taken)),
            boxes[0],
        )
        taken.append(box)
        right, up = box[0] > x, box[1] + 6 - y
        arrow = (
            {"arrowstyle": "-", "color": "0.7", "linewidth": 0.6, "relpos": (not right, 0.5)} if abs(up) > 1 else None
        )
        place = (box[0 if right else 2] - x, up)
        panel.annotate(
            literal(text),
            point,
            place,
            textcoords="offset pixels",
            ha="left" if right else "right",
            va="center",
            fontsize=8,
            arrowprops=arrow,
        )


def _by_target(grid: Grid) -> Figure:
    """GOAT's Figures 4 and 8, for the first block's rows."""
    figure, members = grid.figures[0], list(dict.fromkeys(column.members for column in grid.target_columns))
    chart, axes = panels(len(members), width=4.6)
    lines = grid.rivals(grid.lines[0])
    for panel, member in zip(axes, members, strict=True):
        columns = [column for column in grid.target_columns if column.members == member]
        for number, line in enumerate(lines):
            if all(groups := [list(grid.values(line, column, figure).values()) for column in columns]):
                x = np.arange(len(columns)) + 0.6 * ((number + 0.5) / len(lines) - 0.5)
                errorbar(panel, x, groups, name(line), linestyle="none", color=f"C{number}")
        labels = [literal(column.target) for column in columns]
        panel.set_xticks(range(len(columns)), labels, rotation=40, ha="right", fontsize="small")
        panel.set(title=literal(member[0]), ylabel=axis_label(figure))
    chart.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False, fontsize="small"
    )
    return chart
