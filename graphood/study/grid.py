"""Runs, laid out in rows and columns. Only seeds, and the means that a table declares, are ever averaged over."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from graphood.errors import reading
from graphood.study.published import Case, Published, published
from graphood.study.records import Record

Line = tuple[str, str]  # a block and a row


@dataclass
class Slot:
    """One row in one column."""

    runs: dict[int, Record] = field(default_factory=dict)  # by seed
    failures: list[str] = field(default_factory=list)
    waiting: int = 0  # seeds that have not been run yet
    skipped: str | None = None  # why the table leaves out some seeds
    plain: bool = True  # whether it is the method itself, and no variant of it

    def add(self, record: Record) -> None:
        if record.failure:
            self.failures.append(f"seed {record.config['seed']}: {record.failure}")
        else:
            self.runs[record.config["seed"]] = record

    @property
    def warnings(self) -> list[str]:
        """What its runs said of their own detector."""
        notes = [note for run in self.runs.values() for note in run.metrics.get("notes", ())]
        counts = {
            word: sum(note.startswith(f"the detector is {word}") for note in notes)
            for word in ("inverted", "untrained")
        }
        return [f"{word} in {count} of {len(self.runs)} runs" for word, count in counts.items() if count]

    @property
    def problem(self) -> str | None:
        if self.failures or self.waiting:
            return "failed" if self.failures else "unfinished"
        return None if self.runs else "not run"


class Column(NamedTuple):
    """One column of a grid."""

    label: str
    members: tuple[str, ...]  # several for a declared mean
    target: str = ""


@dataclass
class Grid:
    """Runs by row and column."""

    title: str
    command: str
    figures: list[str]
    slots: dict[tuple[Line, str], Slot]
    means: dict[str, str] = field(default_factory=dict)  # a pattern for the columns that each averages
    baseline: str | None = None
    by_target: bool = False
    pictures: list[str] = field(default_factory=list)
    paper_dataset: str | None = None
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_table(cls, folder: Path) -> Grid:
        with reading(folder / "table.json"):
            table = json.loads((folder / "table.json").read_bytes())
            keys = ("title", "command", "figures", "means", "baseline", "by_target", "pictures", "paper_dataset")
            grid = cls(slots={}, **{key: table[key] for key in keys})
            for number, cell in enumerate(table["cells"]):
                slot = grid.slots.setdefault(((cell["block"], cell["row"]), cell["column"]), Slot(plain=cell["plain"]))
                _fill(slot, cell, folder, folder / "cells" / f"{number}.json")
        return grid

    @property
    def lines(self) -> list[Line]:
        return list(dict.fromkeys(line for line, _ in self.slots))

    @property
    def columns(self) -> list[Column]:
        return [Column(label, (label,)) for label in dict.fromkeys(column for _, column in self.slots)]

    @property
    def mean_columns(self) -> list[Column]:
        found = {
            name: [c.label for c in self.columns if re.search(pattern, c.label)] for name, pattern in self.means.items()
        }
        return [Column(f"{name}, mean", tuple(members)) for name, members in found.items() if len(members) > 1]

    @property
    def target_columns(self) -> list[Column]:
        """Of the columns that have several targets."""
        names: dict[str, dict[str, Any]] = {}
        for (_, column), slot in self.slots.items():
            for run in slot.runs.values():
                names.setdefault(column, {}).update(run.metrics["targets"])
        return [
            Column(f"{c}: {name}", (c,), name) for c, targets in names.items() if len(targets) > 1 for name in targets
        ]

    def members(self, line: Line, column: Column) -> list[Slot]:
        return [self.slots.get((line, member), Slot()) for member in column.members]

    def values(self, line: Line, column: Column, figure: str) -> dict[int, float]:
        """By seed. There are none if any job has failed or is still to run, so no mean ever leaves one out."""
        slots = self.members(line, column)
        if any(slot.problem for slot in slots):
            return {}
        seeds = [seed for seed in slots[0].runs if all(seed in slot.runs for slot in slots)]
        each: dict[int, Any] = {
            seed: [slot.runs[seed].value(figure, column.target) for slot in slots] for seed in seeds
        }
        return {seed: fmean(values) for seed, values in each.items() if None not in values}

    def paper(self, line: Line, column: Column, figure: str) -> tuple[Published | None, list[str]]:
        """The paper's figure, and any reasons why it is not comparable."""
        slots = self.members(line, column)
        if not all(slot.runs for slot in slots):
            return None, []
        runs = [next(iter(slot.runs.values())) for slot in slots]
        cases, reasons = [Case.of(run) for run in runs], list(runs[0].substitutes)
        case = cases[0]._replace(target=column.target)
        if len(cases) > 1:  # the papers average a data set's three shifts
            whole = {one._replace(shift="") for one in cases} == {case._replace(shift="")} and len(set(cases)) == 3
            case = case._replace(shift="mean" if whole else "")
        if self.paper_dataset not in (None, case.dataset):
            reasons.append(f"the paper's figure is for {self.paper_dataset}")
            case = next(
                (
                    c._replace(method=case.method)
                    for c, _ in published()
                    if c.dataset == self.paper_dataset and c.command == case.command
                ),
                case,
            )
        methods = [f"{case.method}: {line[1]}", *[case.method] * slots[0].plain]
        return next(filter(None, (published().get((case._replace(method=m), figure)) for m in methods)), None), reasons

    def baseline_of(self, line: Line) -> Line | None:
        """In the line's own block, if that has one."""
        found = [other for other in self.lines if other[1] == self.baseline]
        return next((other for other in found if other[0] == line[0]), found[0] if found else None)

    def rivals(self, line: Line) -> list[Line]:
        """Rows are ranked within their block, unless some lie outside all blocks."""
        lines = self.lines
        return lines if any(not block for block, _ in lines) else [other for other in lines if other[0] == line[0]]


def _fill(slot: Slot, cell: dict[str, Any], folder: Path, path: Path) -> None:
    if cell["skip"]:
        slot.skipped = cell["skip"]
    elif not path.exists():
        slot.waiting += 1
    elif "error" in (outcome := json.loads(path.read_bytes())):
        slot.failures.append(f"seed {cell['seed']}: {outcome['error']}")
    elif record := Record.read(folder / outcome["run"]):
        slot.add(record)
    else:
        slot.waiting += 1
