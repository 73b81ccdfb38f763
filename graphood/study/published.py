"""The papers' figures. `published.csv` has them all, with their sources, in the units of `MEASURES`."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

from graphood.study.records import Record


class Case(NamedTuple):
    """What a published figure was measured on."""

    command: str
    dataset: str
    shift: str  # or mean, over a data set's shifts
    target: str  # or empty, for the mean over them
    backbone: str
    method: str  # a variant is "method: the label of its row in a table"

    @classmethod
    def of(cls, record: Record) -> Case:
        names = record.names
        parts = [
            names["method"],
            *{names.get("generator", "ldm")} - {"ldm"},
            *{names.get("adapter", "none")} - {"none"},
        ]
        method = " ".join(parts).removeprefix("erm ")
        shift = names["shift"] if record.config["shift"].get("fraction", 1) == 1 else "scattered"
        return cls(record.command, names["dataset"], shift, "", names["backbone"], method)


class Published(NamedTuple):
    """A paper's figure, and its source."""

    value: str  # as printed, with any deviation after a ±
    source: str


@cache
def published() -> dict[tuple[Case, str], Published]:
    """By case and figure."""
    with Path(__file__).with_name("published.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {
        (Case(*(row[field] for field in Case._fields)), figure): Published(value, row["source"])
        for row in rows
        for figure, value in row.items()
        if value and figure not in ("source", *Case._fields)
    }
