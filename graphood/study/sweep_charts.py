"""A sweep's plots: slices and heat maps through its best setting, and all its settings in parallel."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from graphood.report.figure import literal, panels
from graphood.study.charts import axis_label, errorbar
from graphood.study.grid import Slot
from graphood.study.sweeps import Sweep


def sweep_charts(sweep: Sweep) -> Iterator[Figure]:
    trials = [
        (settings, slot) for settings, slot in sweep.trials if sweep.values(slot, True) and sweep.values(slot, False)
    ]
    if len(trials) < 2:
        return
    ticks = {key: _ordered({str(settings[key]) for settings, _ in trials}) for key in list(trials[0][0])[:6]}
    chosen = next((settings for settings, slot in trials if slot is sweep.best), trials[0][0])

    def through_best(*free: str) -> dict[tuple[str, ...], Slot]:
        """The trials that differ from the best in these keys alone."""
        alike = ((own, slot) for own, slot in trials if all(own[key] == chosen[key] for key in own if key not in free))
        return {tuple(str(own[key]) for key in free): slot for own, slot in alike}

    chart, axes = panels(len(ticks), width=4.2)
    for panel, (key, values) in zip(axes, ticks.items(), strict=True):
        line = through_best(key)
        places = [at for at, value in enumerate(values) if (value,) in line]
        for label in ("validation", "test"):
            errorbar(panel, places, [sweep.values(line[values[at],], label == "validation") for at in places], label)
        panel.set_xticks(range(len(values)), map(literal, values))
        panel.set(xlabel=literal(key), ylabel=axis_label(sweep.figure))
    axes[0].legend(frameon=False, fontsize="small")
    chart.suptitle("Each setting, with the others held as in the best run", fontsize="medium")
    if any(len(through_best(key)) > 1 for key in ticks):  # a random search has no two trials on one line
        yield chart
    planes = {
        pair: {at: sweep.merit(slot) for at, slot in through_best(*pair).items()} for pair in combinations(ticks, 2)
    }
    if planes := {pair: merits for pair, merits in planes.items() if len(merits) >= 4}:
        yield _heat_maps(ticks, dict(list(planes.items())[:6]), sweep.figure)
    if len(ticks) > 1:
        yield _parallel_coordinates(ticks, [(settings, sweep.merit(slot)) for settings, slot in trials], sweep.figure)


def _heat_maps(ticks: dict[str, list[str]], planes: dict[Any, dict[Any, float]], figure: str) -> Figure:
    chart, axes = panels(len(planes), width=4.2)
    every = [merit for merits in planes.values() for merit in merits.values()]
    scale = Normalize(min(every), max(every))
    for panel, ((across, up), merits) in zip(axes, planes.items(), strict=True):
        cells = np.array([[merits.get((x, y), np.nan) for x in ticks[across]] for y in ticks[up]])
        image = panel.imshow(cells, norm=scale, origin="lower", aspect="auto")
        for y, x in np.argwhere(~np.isnan(cells)).tolist() if cells.size <= 49 else ():
            colour = "black" if scale(cells[y, x]) > 0.6 else "white"
            panel.text(x, y, f"{cells[y, x]:.1f}", ha="center", va="center", fontsize="small", color=colour)
        panel.set_xticks(range(cells.shape[1]), map(literal, ticks[across]))
        panel.set_yticks(range(cells.shape[0]), map(literal, ticks[up]))
        panel.set(xlabel=literal(across), ylabel=literal(up))
        panel.grid(False)
    chart.colorbar(image, ax=axes, label=f"validation {axis_label(figure)}")
    chart.suptitle("Each pair of settings, with the others held as in the best run", fontsize="medium")
    return chart


def _ordered(values: set[str]) -> list[str]:
    return sorted(values, key=lambda text: (float(text) if re.fullmatch(r"-?[\d.]+(e-?\d+)?", text) else np.inf, text))


def _parallel_coordinates(
    ticks: dict[str, list[str]], trials: list[tuple[dict[str, Any], float]], figure: str
) -> Figure:
    chart, (panel,) = panels(1, width=3 + 1.6 * len(ticks))
    merits = [merit for _, merit in trials]
    colours = ScalarMappable(Normalize(min(merits), max(merits)), colormaps["viridis"])
    chart.colorbar(colours, ax=panel, label=f"validation {axis_label(figure)}", pad=0, shrink=0.93)
    heights = {key: dict(zip(values, np.linspace(0, 1, len(values)), strict=True)) for key, values in ticks.items()}
    for settings, merit in sorted(trials, key=lambda trial: trial[1]):
        path = np.append([heights[key][str(settings[key])] for key in ticks], colours.norm(np.array([merit])))
        panel.plot(path, color=colours.to_rgba(np.array([merit]))[0], alpha=0.8)
    for x, places in enumerate(heights.values()):
        panel.axvline(x, color="0.4", linewidth=0.8)
        for value, y in places.items():
            panel.text(
                x - 0.03, y, literal(value), ha="right", va="center", fontsize="small", backgroundcolor="#ffffffcc"
            )
    panel.set_xticks(range(len(ticks) + 1), [*map(literal, ticks), ""])
    panel.set(yticks=[], xlim=(-0.4, len(ticks)), ylim=(-0.04, 1.04))
    panel.spines[["left", "bottom"]].set_visible(False)
    return chart
