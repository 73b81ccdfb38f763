"""From a grid to tables of text, and to the rows of a CSV file."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from graphood.study.grid import Column, Grid, Line
from graphood.study.records import MEASURES
from graphood.study.statistics import against_baseline, average_ranks

LEVEL = 0.05


@dataclass
class Sheet:
    """A table of text, with its title and caption."""

    title: str
    header: list[str]
    rows: list[list[str]]
    names: int  # how many first columns hold names
    caption: str


def spread(values: list[float], digits: int) -> str:
    mean = f"{round(fmean(values), digits) + 0:.{digits}f}"
    return f"{mean} ± {stdev(values):.{digits}f}" if len(values) > 1 else mean


def sheets(grid: Grid) -> Iterator[Sheet]:
    for figure in grid.figures:
        if (
            any(grid.values(line, column, figure) for line in grid.lines for column in grid.columns)
            or figure == grid.figures[0]
        ):
            yield _sheet(grid, figure, grid.columns + grid.mean_columns, MEASURES[figure].title, overall=True)
    for member in dict.fromkeys(column.members for column in grid.target_columns) if grid.by_target else ():
        columns = [column._replace(label=column.target) for column in grid.target_columns if column.members == member]
        yield _sheet(
            grid, grid.figures[0], columns, f"{MEASURES[grid.figures[0]].title}: {member[0]}, by target", overall=False
        )


def _sheet(grid: Grid, figure: str, columns: list[Column], title: str, overall: bool) -> Sheet:
    lines, digits, ranks = grid.lines, MEASURES[figure].digits, average_ranks(grid, figure) if overall else {}
    blocks, tested = any(block for block, _ in lines), overall and grid.baseline_of(lines[0]) and len(lines) > 1
    header = [*[""] * blocks, "", *(column.label for column in columns), "Seeds", *["Rank"] * bool(ranks)]
    rows, sources, reasons = [], dict[str, None](), dict[str, None]()
    for line in lines:
        if all(slot.problem == "not run" for column in columns for slot in grid.members(line, column)):
            continue
        counts = {len(values) for column in columns if (values := grid.values(line, column, figure))}
        row = [*[line[0]] * blocks, line[1]]
        for column in columns:
            values, (paper, why) = grid.values(line, column, figure), grid.paper(line, column, figure)
            if not values:
                problems = {slot.problem for slot in grid.members(line, column)}
                row.append(next((word for word in ("failed", "unfinished", "not run") if word in problems), "-"))
                continue
            difference = against_baseline(grid, line, [column], figure)
            text = spread(list(values.values()), digits) + "*" * bool(
                difference and (difference.p or 0) < LEVEL and difference.p is not None
            )
            text += f" [{len(values)}]" * (len(values) < max(counts)) + (
                f" ({paper.value.partition('±')[0]})" if paper else ""
            )
            row.append(text + " †" * bool(why))
            sources |= {paper.source: None} if paper else {}
            reasons |= dict.fromkeys(why)
        row += [str(max(counts, default=0)), *[f"{ranks[line]:.1f}" if line in ranks else "-"] * bool(ranks)]
        if tested:
            difference = against_baseline(grid, line, grid.columns, figure)
            row += [f"{difference.mean:+.{digits}f}", _p(difference.p)] if difference else ["-", "-"]
        rows.append(row)
    header += [f"Against {grid.baseline}", "p"] if tested else []
    return Sheet(
        title, header, rows, 1 + blocks, _caption(grid, columns, rows, list(sources), list(reasons), bool(ranks))
    )


def _p(p: float | None) -> str:
    return "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def _caption(
    grid: Grid, columns: list[Column], rows: list[list[str]], sources: list[str], reasons: list[str], ranked: bool
) -> str:
    parts = ["Mean ± deviation over seeds."]
    parts += ["A seed's figure is its mean over a column's targets."] * (
        bool(grid.target_columns) and not columns[0].target
    )
    parts += [f"{c.label} is each seed's mean over {', '.join(c.members)}." for c in columns if len(c.members) > 1]
    parts += ["[n]: only n seeds."] * any(" [" in cell for row in rows for cell in row[1:])
    parts += [f"In brackets: {', '.join(sources)}."] * bool(sources)
    parts += [f"† Not comparable with the paper: {'; '.join(reasons)}."] * bool(reasons)
    parts += ["Rank: the mean over the columns that most rows have."] * ranked
    if grid.baseline_of(grid.lines[0]) and len(rows) > 1:
        parts += [f"* and p: a paired t-test over seeds against {grid.baseline}, at {LEVEL}, with no correction."]
    return " ".join(parts)


def problems(grid: Grid) -> list[str]:
    """Each failure and warning, and each reason for leaving out seeds."""
    failed = [
        f"{name(line)}, {column}, {text}" for (line, column), slot in grid.slots.items() for text in slot.failures
    ]
    skipped = dict.fromkeys(slot.skipped for slot in grid.slots.values() if slot.skipped)
    warned = [
        f"The detector is {text}: {name(line)}, {column}."
        for (line, column), slot in grid.slots.items()
        for text in slot.warnings
    ]
    left_out = [f"Some jobs are left out: {'; '.join(map(str, skipped))}."] if skipped else []
    return [*(f"Failed: {text}" for text in failed), *warned, *left_out]


def name(line: Line) -> str:
    return ": ".join(filter(None, line))


def long_rows(grid: Grid) -> Iterator[dict[str, Any]]:
    for figure in grid.figures:
        ranks = average_ranks(grid, figure)
        by_target = grid.target_columns if grid.by_target and MEASURES[figure].path[0] == "mean" else []
        for line, column in ((a, b) for a in grid.lines for b in grid.columns + grid.mean_columns + by_target):
            values, (paper, why) = list(grid.values(line, column, figure).values()), grid.paper(line, column, figure)
            difference, slots = against_baseline(grid, line, [column], figure), grid.members(line, column)
            yield {
                "table": grid.title,
                "block": line[0],
                "row": line[1],
                "schedule": next((run.schedule for slot in slots for run in slot.runs.values()), None),
                "column": column.label,
                "figure": figure,
                "status": next((slot.problem for slot in slots if slot.problem), "done"),
                "mean": fmean(values) if values else None,
                "deviation": stdev(values) if len(values) > 1 else None,
                "seeds": len(values),
                "rank": ranks.get(line),
                "difference": difference and difference.mean,
                "p": difference and difference.p,
                "paper": paper and paper.value.partition("±")[0],
                "paper_deviation": paper and paper.value.partition("±")[2],
                "source": paper and paper.source,
                "not_comparable": "; ".join(why),
            }
