"""Average ranks, and paired tests against a baseline."""

import math
from statistics import fmean, stdev
from typing import NamedTuple

from scipy.special import stdtr

from graphood.study.grid import Column, Grid, Line
from graphood.study.records import MEASURES


class Difference(NamedTuple):
    """Of a row from the baseline."""

    mean: float
    p: float | None  # two-sided; there is none with one seed


def paired(ours: dict[int, float], theirs: dict[int, float]) -> Difference | None:
    """Student's t-test on the seeds that both have."""
    gaps = [ours[seed] - theirs[seed] for seed in ours if seed in theirs]
    if len(gaps) < 2:
        return Difference(gaps[0], None) if gaps else None
    if not (error := stdev(gaps) / math.sqrt(len(gaps))):
        return Difference(gaps[0], float(gaps[0] == 0))
    return Difference(fmean(gaps), 2 * float(stdtr(len(gaps) - 1, -abs(fmean(gaps)) / error)))


def against_baseline(grid: Grid, line: Line, columns: list[Column], figure: str) -> Difference | None:
    """Each seed's mean over the columns that both rows have."""
    if (baseline := grid.baseline_of(line)) in (None, line):
        return None
    shared = [c for c in columns if all(grid.values(one, c, figure) for one in (line, baseline))]
    pooled = Column(
        "", tuple(member for column in shared for member in column.members), shared[0].target if shared else ""
    )
    return paired(grid.values(line, pooled, figure), grid.values(baseline, pooled, figure)) if shared else None


def complete(grid: Grid, lines: list[Line], figure: str) -> tuple[list[Column], dict[Line, list[float]]]:
    """The columns that most of the rows have, and the means of the rows that have all of those."""
    values = {line: {column: grid.values(line, column, figure) for column in grid.columns} for line in lines}
    present = [row for row in values.values() if any(row.values())]
    columns = [column for column in grid.columns if 2 * sum(bool(row[column]) for row in present) > len(present)]
    whole = {line: row for line, row in values.items() if columns and all(row[column] for column in columns)}
    return columns, {line: [fmean(row[column].values()) for column in columns] for line, row in whole.items()}


def average_ranks(grid: Grid, figure: str) -> dict[Line, float]:
    """1 is the best. Ties share their ranks."""
    sign, ranks = -1 if MEASURES[figure].lower_is_better else 1, {}
    for rivals in {tuple(grid.rivals(line)) for line in grid.lines}:
        _, means = complete(grid, list(rivals), figure)
        for line, own in means.items() if len(means) > 1 else ():
            gaps = (sign * (theirs - ours) for other in means.values() for theirs, ours in zip(other, own, strict=True))
            ranks[line] = 0.5 + sum(0.5 if abs(gap) < 1e-9 else gap > 0 for gap in gaps) / len(own)
    return ranks
