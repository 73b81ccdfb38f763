"""The `table` of an experiment's YAML file, and its jobs. `docs/experiments.md` explains the keys."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from hydra.core.override_parser.overrides_parser import OverridesParser
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from graphood.errors import GraphoodError
from graphood.options import Columns, Natural, Seed
from graphood.study.records import MEASURES

Overrides = dict[str, str]  # by key, each as it is typed
Axis = dict[str, Overrides]  # by label


class Strict(BaseModel):
    """Refuses keys that it does not know."""

    model_config = ConfigDict(extra="forbid")


class Limit(Strict):
    """Fewer seeds for some cells. The patterns are searched for in "block: row" and in the column's label."""

    rows: re.Pattern[str] = re.compile("")
    columns: re.Pattern[str] = re.compile("")
    seeds: Natural
    why: str = "for time"


class Study(Strict):
    """A table of jobs: its rows, columns and seeds."""

    title: str
    command: Literal["train", "adapt"]
    common: str = ""
    rows: dict[str, str]
    blocks: dict[str, str] = {"": ""}
    references: dict[str, str] = {}
    columns: dict[str, str]
    means: dict[str, re.Pattern[str]] = {}
    figures: list[str] = Field(min_length=1)
    baseline: str | None = None
    by_target: bool = False
    pictures: list[str] = []
    paper_dataset: str | None = None
    seeds: list[Seed] = Field([0, 1, 2], min_length=1)
    limits: list[Limit] = []
    add: Columns = []


@dataclass
class Cell:
    """One seed of one row and column. With a reason to `skip` it, it is not run."""

    block: str
    row: str
    column: str
    seed: int
    overrides: list[str]
    plain: bool  # whether the row chooses among YAML files, and sets nothing in them
    skip: str | None


def parse(node: Any) -> Study:
    try:
        table = Study.model_validate(node)
    except ValidationError as error:
        first = error.errors()[0]
        raise GraphoodError(f"table.{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    if unknown := set(table.figures) - set(MEASURES):
        raise GraphoodError(f"table.figures has {unknown.pop()}, which is not one of {', '.join(MEASURES)}")
    return table


def cells(table: Study, given: Sequence[str]) -> list[Cell]:
    """In the order of running. A `given` override narrows the axis that sets its key, or else goes to every job."""
    rows, blocks, references, columns = map(_axis, (table.rows, table.blocks, table.references, table.columns))
    subject = "method" if table.command == "train" else "adapter"
    lines = {("", row): overrides for row, overrides in references.items()}
    lines |= {(block, row): _merged(blocks[block], rows[row]) for block in blocks for row in rows}
    seeds, extra = table.seeds, Overrides()
    for override in given:
        key, values = _key(override), _alternatives(override)
        if key == "seed":
            seeds = parse(table.model_dump() | {"seeds": [value.partition("=")[2] for value in values]}).seeds
        elif any(key in column for column in columns.values()):
            columns = _narrowed(columns, key, values)
        elif any(key in line for line in lines.values()):
            lines = _narrowed(lines, key, values)
        elif len(values) > 1:
            raise GraphoodError(f"{override} is a sweep, and no row or column of this table sets {key}")
        else:
            extra[key] = override
    for name in table.add:
        added = _overrides(name if "=" in name else f"{subject}={name}")
        in_blocks = [""] if references else dict.fromkeys(block for block, _ in lines)
        lines |= {(block, name): _merged(blocks.get(block, {}), added) for block in in_blocks}

    def each() -> Iterator[Cell]:
        for turn, seed in enumerate(dict.fromkeys(seeds)):
            for column, (block, row) in ((column, line) for column in columns for line in lines):
                parts = (
                    _overrides(table.common),
                    columns[column],
                    lines[block, row],
                    extra,
                    _overrides(f"seed={seed}"),
                )
                limits = (
                    one for one in table.limits if one.rows.search(f"{block}: {row}") and one.columns.search(column)
                )
                skip = next((limit.why for limit in limits if turn >= limit.seeds), None)
                plain = not any(key.startswith(("method.", "adapter.", "generator.")) for key in lines[block, row])
                yield Cell(block, row, column, seed, list(_merged(*parts).values()), plain, skip)

    return list(each())


def _narrowed(axis: dict[Any, Overrides], key: str, values: list[str]) -> dict[Any, Overrides]:
    """The entries that have one of the values. A value that none has replaces the key's first value."""
    narrowed: dict[Any, Overrides] = {}
    first = next(entry[key] for entry in axis.values() if key in entry)
    for value in values:
        found = {label: entry for label, entry in axis.items() if entry.get(key) == value}
        for label, entry in {} if found else axis.items():
            if entry.get(key) == first:
                changed = entry | {key: value}
                found[(label[0], value) if isinstance(label, tuple) else " ".join(changed.values())] = changed
        narrowed |= found
    return narrowed


def _axis(entries: dict[str, str]) -> Axis:
    return {label: _overrides(text) for label, text in entries.items()}


def _overrides(text: str) -> Overrides:
    return {_key(override): override for override in shlex.split(text)}


def _merged(*parts: Overrides) -> Overrides:
    return {key: override for part in parts for key, override in part.items()}


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _alternatives(override: str) -> list[str]:
    parsed = OverridesParser.create().parse_override(override)
    if not parsed.is_sweep_override():
        return [override]
    return [f"{override.partition('=')[0]}={value}" for value in parsed.sweep_string_iterator()]
