"""Laying out runs that are no table's. Where a cell was run with several settings, validation figures choose."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import hypot
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from graphood.study.grid import Grid, Slot
from graphood.study.records import MEASURES, Record
from graphood.study.sheets import Sheet, spread

Settings = dict[str, Any]  # under dotted keys

OF_THE_TASK = ("dataset", "shift", "preprocess", "split", "isolated_nodes", "data")
IGNORED = ("seed", "output_dir", "data_dir", "weights_dir", "plots", "logger", "trainer", "choices", "generator")
FIGURES = {"train": ["auroc", "aupr", "fpr95", "id_score", "seconds_fit"], "adapt": ["after", "gain", "seconds_target"]}
TITLES = {"train": "Detection", "adapt": "Adaptation"}


@dataclass
class Sweep:
    """The settings that one cell was run with."""

    title: str
    figure: str
    trials: list[tuple[Settings, Slot]]

    def values(self, slot: Slot, validation: bool) -> list[float]:
        values = [run.value(self.figure, validation=validation) for run in slot.runs.values()]
        return [] if slot.problem or None in values else [value for value in values if value is not None]

    def merit(self, slot: Slot) -> float:
        return fmean(self.values(slot, validation=True) or [-float("inf")])

    @property
    def best(self) -> Slot:
        """A setting with fewer seeds than another could win by luck, so it does not take part."""
        return max((slot for _, slot in self.trials), key=lambda s: (not s.problem, len(s.runs), self.merit(s)))

    def ties(self, slot: Slot) -> bool:
        """Whether the seeds cannot tell it from the best. With one seed, only the shown digits can."""
        own, best = (self.values(one, validation=True) for one in (slot, self.best))
        if not own or not best:
            return False
        noise = hypot(*(stdev(values) / len(values) ** 0.5 for values in (own, best) if len(values) > 1))
        return fmean(best) - fmean(own) <= max(2 * noise, 10 ** -MEASURES[self.figure].digits)

    def sheet(self) -> Sheet:
        digits, rows = MEASURES[self.figure].digits, []
        tied = [slot for _, slot in self.trials if self.ties(slot)]
        for settings, slot in sorted(self.trials, key=lambda trial: -self.merit(trial[1])):
            both = (self.values(slot, validation) for validation in (True, False))
            cells = [spread(values, digits) if values else slot.problem or "-" for values in both]
            words = ["tie" if len(tied) > 1 else "chosen"] * any(slot is one for one in tied) + slot.warnings
            rows.append([*map(str, settings.values()), *cells, str(len(slot.runs)), ", ".join(words)])
        keys, caption = list(self.trials[0][0]), f"{MEASURES[self.figure].title}: mean ± deviation over seeds."
        caption += " The validation figure chooses, and those within two standard errors of the best tie."
        return Sheet(f"Sweep of {self.title}", [*keys, "Validation", "Test", "Seeds", ""], rows, len(keys), caption)


def lay_out(records: list[Record], command: str, baseline: str | None) -> tuple[Grid, list[Sweep]]:
    """Methods and backbones are rows, and tasks are columns. Runs that are averaged differ in the seed alone."""
    hashes = _hashes(records)
    columns = _grouped(records, lambda r: _settings(r, task=True) | {"data": hashes[r]})
    task_names = [_task_name(group[0]) for _, group in columns]
    varied = _varied([record.names for record in records])
    grid, sweeps = Grid(TITLES[command], command, FIGURES[command], {}, by_target=True), []
    for (task, group), name in zip(columns, task_names, strict=True):
        alike = [other for (other, _), own in zip(columns, task_names, strict=True) if own == name]
        column = " ".join([name, *(f"{key}={task.get(key)}" for key in _varied(alike))])
        for row, runs in _grouped(group, lambda record: _row_name(record, varied)):
            trials = _grouped(runs, lambda record: _settings(record, task=False))
            keys = _varied([settings for settings, _ in trials])
            slots = [({key: settings.get(key) for key in keys}, _slot(some, grid.notes)) for settings, some in trials]
            sweep = Sweep(f"{row} on {column}", grid.figures[0], slots)
            grid.slots[("", row), column] = sweep.best
            sweeps += [sweep] * (len(slots) > 1)
            grid.notes += [
                f"Failed: {sweep.title}, {text}" for _, s in slots if s is not sweep.best for text in s.failures
            ]
    grid.baseline = baseline or grid.lines[0][1]
    grid.notes += ["Where a cell was swept, it shows the setting with the best validation figure."] * bool(sweeps)
    return grid, sweeps


def _hashes(records: list[Record]) -> dict[Record, str | None]:
    """Of the data, unless it is drawn from the seed. A failed run has none, and goes with the others of its config."""
    known = {r: r.metrics["data_hash"][:8] for r in records if r.metrics.get("data_seed", 0) is None}
    by_task = {json.dumps(_settings(record, task=True)): value for record, value in known.items()}
    return {r: known.get(r, by_task.get(json.dumps(_settings(r, task=True))) if r.failure else None) for r in records}


def _slot(records: list[Record], notes: list[str]) -> Slot:
    slot = Slot()
    for seed, repeats in _grouped(records, lambda record: record.config["seed"]):
        slot.add(max(repeats, key=lambda one: (not one.failure, one.folder.stat().st_mtime)))
        notes += [f"Seed {seed} of {repeats[0].folder.name} was run {len(repeats)} times, and counts once."] * (
            len(repeats) > 1
        )
    return slot


def _task_name(record: Record) -> str:
    tables = record.config["dataset"].get("nodes")
    return f"{Path(str(tables)).name if tables else record.names['dataset']} {record.names['shift']}"


def _row_name(record: Record, varied: list[str]) -> str:
    subject = "method" if record.command == "train" else "adapter"
    names = record.names | {"experiment": record.names.get("experiment", "")}
    others = [names.get(group) for group in varied if group not in (subject, "dataset", "shift")]
    return ", ".join(filter(None, [names[subject], *others, record.schedule and f"{record.schedule} schedule"]))


def _settings(record: Record, task: bool) -> Settings:
    def flat(node: Any, key: str) -> Settings:
        if not isinstance(node, dict):
            return {key: node}
        named = {name: child for name, child in node.items() if name == "_target_" or not name.startswith("_")}
        return {k: v for name, child in named.items() for k, v in flat(child, f"{key}.{name}".lstrip(".")).items()}

    return flat({k: v for k, v in record.config.items() if k not in IGNORED and (k in OF_THE_TASK) == task}, "")


def _varied(group: list[Settings]) -> list[str]:
    keys = dict.fromkeys(key for settings in group for key in settings)
    return [key for key in keys if any(settings.get(key) != group[0].get(key) for settings in group)]


def _grouped(records: Iterable[Record], key: Callable[[Record], Any]) -> list[tuple[Any, list[Record]]]:
    """By equality, under which 1 and 1.0 are one setting."""
    groups: list[tuple[Any, list[Record]]] = []
    for record in records:
        own = key(record)
        if (found := next((group for other, group in groups if other == own), None)) is None:
            groups.append((own, [record]))
        else:
            found.append(record)
    return groups
