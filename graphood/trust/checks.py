"""Checks of an export against training's. Each allows for chance, and names what it found, before and now."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from graphood.data.tables.glimpses import Glimpses
from graphood.data.tables.qualities import Category, Text
from graphood.data.tables.quantities import Age, Date
from graphood.data.tables.schema import Schema
from graphood.graph import Graph
from graphood.options import Positive, Share
from graphood.trust.profile import Profile

LISTED = 40  # columns; of a wider table, only the checks that fail are listed one by one
LEAST_TIE = 0.2  # a column that was predicted less well cannot be seen to lose its ties


@dataclass(frozen=True)
class Limits:
    """`conf/score.yaml` explains them."""

    lost: Share = 0.2
    grown: Positive = 2.0
    lost_ids: Share = 0.2
    isolated: Share = 0.1
    class_shares: Share = 0.1
    blanks: Share = 0.1
    range: Share = 0.015
    repeats: Share = 0.05
    new_values: Share = 0.1
    ties: Share = 0.6


class Check(NamedTuple):
    """A failure is `gross` if no other population of nodes would explain it."""

    name: str
    column: str | None
    passed: bool
    text: str
    gross: bool = False

    def plain(self) -> dict[str, Any]:
        return {"name": self.name, "column": self.column, "passed": self.passed, "text": self.text}


def graph_checks(graph: Graph, profile: Profile, limits: Limits) -> Iterator[Check]:
    def count(name: str, what: str, now: float, before: float, form: str = ",") -> Check:
        passed = (1 - limits.lost) * before <= now <= (1 + limits.grown) * before or now == before
        return Check(name, None, passed, f"there are {now:{form}} {what}, and were {before:{form}} in training")

    size, edges = graph.num_nodes, len(graph.edges)
    yield count("nodes", "nodes", size, profile.nodes)
    yield count("edges", "links, counting each direction", edges, profile.edges)
    yield count("degrees", "neighbours a node", edges / size, profile.edges / profile.nodes, ".1f")
    now, before = float(graph.edges.isolated.float().mean()), profile.isolated
    passed = not _rose(np.array(now), np.array(before), limits.isolated, size, profile.nodes)
    yield Check("isolated nodes", None, passed, f"{now:.0%} of the nodes have no neighbour, and {before:.0%} had none")
    if profile.ids is not None:
        lost, new = profile.lost_and_new(graph)
        text = f"{lost:.0%} of training's ids are gone, and {new:.0%} of today's are new"
        yield Check("ids", None, lost <= limits.lost_ids, text)


def share_check(now: dict[str, float], before: dict[str, float], size: int, limits: Limits) -> Check:
    moved = {name: abs(now[name] - share) - 2.5 * (share * (1 - share) / size) ** 0.5 for name, share in before.items()}
    name, passed = (
        max(moved, key=moved.__getitem__),
        sum(max(0, one) for one in moved.values()) / 2 <= limits.class_shares,
    )
    text = f"{now[name]:.0%} of the nodes are predicted to be {name}, and {before[name]:.0%} were in training"
    return Check("class shares", None, passed, text)


def column_checks(graph: Graph, schema: Schema, profile: Profile, limits: Limits) -> list[Check]:
    if not (before := schema.glimpses) or not (now := graph.glimpses):
        return []
    wide = len(schema.encoding.columns) > LISTED
    checks = [*_Columns(schema, before, now, limits, wide).checks(), *_ties(graph, profile, limits)]
    if not wide:
        return checks
    failed = [check for check in checks if not check.passed]
    sound = [
        name for name in ("blanks", "range", "repeats", "new values", "ties") if all(c.name != name for c in failed)
    ]
    return failed[: 5 * LISTED] + [Check(name, None, True, "every column is as in training") for name in sound]


@dataclass
class _Columns:
    """The checks of each column's own values. All are judged at once, and only those that are listed get a text."""

    schema: Schema
    before: Glimpses
    now: Glimpses
    limits: Limits
    only_failed: bool

    def checks(self) -> Iterator[Check]:
        columns, sizes = self.schema.encoding.columns, (self.now.rows, self.before.rows)
        worded = np.array([isinstance(column, Category | Text | Age | Date) for column in columns])
        for name, figure, limit, among, what in (
            ("blanks", "blanks", self.limits.blanks, worded | ~worded, "is {:.0%} blank, and was {:.0%}"),
            (
                "new values",
                "novel",
                self.limits.new_values,
                worded,
                "has new values in {:.0%} of its cells, and had {:.0%}",
            ),
        ):
            now, before = (getattr(one, figure).numpy() for one in (self.now, self.before))
            failed = _rose(now, before, limit, *sizes)
            for at in self._listed(among, failed):
                text = f"{columns[at].name} {what.format(now[at], before[at])} in training"
                yield Check(name, columns[at].name, not failed[at], text, gross=name == "blanks")
        old, new = self.before.quantiles.numpy(), self.now.quantiles.numpy()
        dated = np.array([isinstance(column, Age | Date) for column in columns])
        yield from self._ranges(old, new, dated)
        yield from self._repeats(old, new, dated)

    def _ranges(self, old: np.ndarray, new: np.ndarray, dated: np.ndarray) -> Iterator[Check]:
        """The usual range leaves out a hundredth at each end, and has a margin. Dates may move on."""
        few = (np.diff(old, axis=1) > 0).sum(axis=1) < 10
        first, last = np.where(few, old[:, 0], old[:, 2]), np.where(few, old[:, -1], old[:, -3])
        span = np.where(last > first, last - first, np.maximum(np.abs(last), 1))
        low = np.where((first > 0) & ~dated, np.maximum(first - span / 4, first / 2), first - span / 4)
        high = np.where(dated, np.inf, last + span / 4)
        now, before = (((one < low[:, None]) | (one > high[:, None])).mean(axis=1) for one in (new, old))
        failed = _rose(now, np.maximum(before, 0.005), self.limits.range, self.now.rows, self.before.rows)
        far = ((new < (old[:, 0] - 2 * span)[:, None]) | (new > (old[:, -1] + 2 * span + high - last)[:, None])).mean(
            axis=1
        )
        for at in self._listed(~np.isnan(old[:, 0] + new[:, 0]), failed):
            name, ends = self.schema.encoding.columns[at].name, (new[at, 2], new[at, -3], old[at, 2], old[at, -3])
            text = "{} runs from {} to {}, and ran from {} to {} in training".format(
                name, *(shown(v, dated[at]) for v in ends)
            )
            text += f"; {now[at]:.0%} of it is out of range" * bool(failed[at])
            yield Check("range", name, not failed[at], text, gross=bool(far[at] >= 0.02))

    def _repeats(self, old: np.ndarray, new: np.ndarray, dated: np.ndarray) -> Iterator[Check]:
        """A default or a stand-in for blanks shows as one value in many cells."""
        (now, values), (commonest, _) = _run_shares(new), _run_shares(old)
        before = (old[:, None, :] == values[:, :, None]).mean(axis=2)
        before = np.where(dated[:, None], commonest.max(axis=1, keepdims=True), before)
        # A value that was already common may become more so with the population.
        failed = _rose(now, before, self.limits.repeats + before.clip(max=0.25), self.now.rows, self.before.rows)
        worst = np.where(failed, 2 + now - before, now).argmax(axis=1)
        for at in self._listed(~np.isnan(old[:, 0] + new[:, 0]), failed.any(axis=1)):
            name, place = self.schema.encoding.columns[at].name, (at, worst[at])
            text = f"{name} is {shown(values[place], dated[at])} in {now[place]:.0%} of its cells"
            text += f", and {'no date filled more than' if dated[at] else 'was in'} {before[place]:.0%} in training"
            yield Check(
                "repeats", name, not failed[place], text, gross=bool(before[place] < 0.1 and not self.only_failed)
            )

    def _listed(self, among: np.ndarray, failed: np.ndarray) -> list[int]:
        return np.flatnonzero(among & failed if self.only_failed else among).tolist()


def _run_shares(quantiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each row's three longest runs of one value: their shares, and the values."""
    places = np.arange(quantiles.shape[1])
    starts = np.maximum.accumulate(np.where(np.diff(quantiles, prepend=np.nan) != 0, places, 0), axis=1)
    lengths = (places - starts + 1) * (np.diff(quantiles, append=np.nan) != 0)
    longest = np.argpartition(-lengths, 3, axis=1)[:, :3]
    return np.take_along_axis(lengths, longest, 1) / len(places), np.take_along_axis(quantiles, longest, 1)


def _ties(graph: Graph, profile: Profile, limits: Limits) -> Iterator[Check]:
    if not profile.tied:
        return
    ties, chance = profile.ties_of(graph), 3 * (1 / graph.num_nodes + 2 / profile.nodes) ** 0.5
    for at in torch.argsort(ties / profile.ties).tolist():  # the column that broke comes before those it drags down
        name, now, before = profile.tied[at], float(ties[at]), float(profile.ties[at])
        if before >= LEAST_TIE and now == now:
            passed = before - now <= max(limits.ties * before, chance)
            how = "goes" if passed else "no longer goes"
            figures = f"a correlation of {now:.2f}, and {before:.2f} in training"
            text = f"{name} {how} with the other columns and the neighbours ({figures})"
            yield Check("ties", name, passed, text + ", as after a bad join or a swap of columns" * (not passed))


def _rose(now: np.ndarray, before: np.ndarray, limit: float | np.ndarray, rows: int, earlier_rows: int) -> np.ndarray:
    share = (now * rows + before * earlier_rows) / (rows + earlier_rows)
    return now - before > np.maximum(limit, 4 * np.sqrt(share * (1 - share) * (1 / rows + 1 / earlier_rows)))


def shown(value: float, dated: bool) -> str:
    if dated:
        return str(np.datetime64(int(value), "D"))
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
