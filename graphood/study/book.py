"""`graphood report`: every run under a folder, as one page and as Markdown, LaTeX and CSV tables."""

import base64
import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from graphood.errors import GraphoodError
from graphood.files import atomically, write_text
from graphood.report import formats
from graphood.study import layouts
from graphood.study.charts import grid_charts
from graphood.study.grid import Grid
from graphood.study.history import write_history
from graphood.study.records import Record
from graphood.study.sheets import Sheet, long_rows, name, problems, sheets
from graphood.study.sweep_charts import sweep_charts
from graphood.study.sweeps import FIGURES, Sweep, lay_out

STEM = "summary"
MARK = '<meta name="generator" content="graphood report">'


@dataclass
class Chapter:
    """The part of a report on one table or sweep."""

    title: str
    notes: list[str]
    sheets: list[Sheet]
    charts: list[bytes]
    pictures: list[tuple[str, bytes]]  # the runs' own, with their captions

    @classmethod
    def of(cls, grid: Grid, sweeps: list[Sweep]) -> Chapter:
        charts = [*grid_charts(grid), *(chart for sweep in sweeps for chart in sweep_charts(sweep))]
        tables = [*sheets(grid), *(sweep.sheet() for sweep in sweeps)]
        return cls(grid.title, [*problems(grid), *grid.notes], tables, list(map(_png, charts)), list(_pictures(grid)))


def write_report(folder: Path, baseline: str | None = None) -> str:
    """Returns what to print: each first table, and where the files are."""
    grids, others = _find(folder, baseline)
    if not grids and any(folder.rglob("metrics.json")):  # runs on a user's exports have nothing to compare
        return write_history(folder)
    page = folder / f"{STEM}.html"
    if (found := next(folder.glob(f"{STEM}[.-]*"), None)) and not (
        page.exists() and MARK.encode() in page.read_bytes()
    ):
        raise GraphoodError(f"{found} is not from an earlier report; move it, and try again")
    chapters = [Chapter.of(grid, sweeps) for grid, sweeps in grids]
    html = formats.template("book.html").render(title=folder.resolve().name, chapters=chapters, others=others, url=_url)
    write_text(page, html)
    write_text(folder / f"{STEM}.md", "\n\n".join(part for chapter in chapters for part in _markdown(chapter)) + "\n")
    tables = (layouts.latex(sheet, chapter.title) for chapter in chapters for sheet in chapter.sheets)
    write_text(folder / f"{STEM}.tex", "\n\n".join(tables) + "\n")
    write_text(folder / f"{STEM}.csv", _csv([row for grid, _ in grids for row in long_rows(grid)]))
    for stale in filter(lambda path: path.stem.removeprefix(f"{STEM}-").isdigit(), folder.glob(f"{STEM}-*.png")):
        stale.unlink()
    for number, chart in enumerate((chart for chapter in chapters for chart in chapter.charts), 1):
        with atomically(folder / f"{STEM}-{number}.png") as file:
            file.write(chart)
    shown = ("\n".join([one.title, layouts.plain(one.sheets[0]), *one.notes]) for one in chapters)
    return "\n\n".join([*shown, *others, f"The report is {page}, beside {STEM}.md, {STEM}.tex and {STEM}.csv"])


def _find(folder: Path, baseline: str | None) -> tuple[list[tuple[Grid, list[Sweep]]], list[str]]:
    if not folder.is_dir():
        raise GraphoodError(f"{folder} is not a folder")
    grids, records = list[tuple[Grid, list[Sweep]]](), []
    for parent, children, files in os.walk(folder):
        children.sort(key=lambda child: re.sub(r"\d+", lambda digits: digits[0].zfill(12), child))
        if "table.json" in files and "cells" in children:
            grids.append((Grid.of_table(Path(parent)), []))
            grids[-1][0].baseline = baseline or grids[-1][0].baseline
            children.clear()
        elif record := Record.read(Path(parent)):
            records.append(record)
    measured = [
        r for r in records if r.command in FIGURES and (r.failure or r.value(FIGURES[r.command][0]) is not None)
    ]
    for command in FIGURES:
        if own := [record for record in measured if record.command == command]:
            grids.append(lay_out(own, command, baseline))
    others = [
        f"{r.folder.relative_to(folder)}: {r.failure or r.metrics['verdict']['text']}"
        for r in records
        if r not in measured
    ]
    if not grids and not others:
        raise GraphoodError(f"{folder} holds no run folders")
    if baseline and not any(grid.baseline_of(grid.lines[0]) for grid, _ in grids):
        rows = dict.fromkeys(row for grid, _ in grids for _, row in grid.lines)
        raise GraphoodError(f"baseline={baseline} is not one of the rows: {'; '.join(rows)}")
    return grids, others


def _pictures(grid: Grid) -> Iterator[tuple[str, bytes]]:
    for (line, column), slot in grid.slots.items():
        for run in list(slot.runs.values())[:1]:
            paths = (run.folder / f"{Path(picture).name}.png" for picture in grid.pictures)
            yield from (
                (f"{name(line)}, on {column}: {path.stem}", path.read_bytes()) for path in paths if path.exists()
            )


def _png(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()


def _url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _markdown(chapter: Chapter) -> Iterable[str]:
    return [
        f"## {layouts.markdown_text(chapter.title)}",
        *map(layouts.markdown_text, chapter.notes),
        *map(layouts.markdown, chapter.sheets),
    ]


def _csv(rows: list[dict[str, Any]]) -> str:
    def cell(value: Any) -> Any:
        return formats.inert(value) if isinstance(value, str) else f"{value:.6g}" if isinstance(value, float) else value

    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(
        [*rows[:1], *(map(cell, row.values()) for row in rows)]
    )
    return text.getvalue()
