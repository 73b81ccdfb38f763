"""`score`: which nodes of a new graph a saved model should not be trusted on."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from graphood.adapt.adapter import Adapter, Unadapted
from graphood.adapt.adapting import Row
from graphood.adapt.auto import Auto
from graphood.data.answers import only_rows
from graphood.data.shifts.none import NoShift
from graphood.data.sources.user_tables import UserTables
from graphood.errors import GraphoodError, Stopped
from graphood.jobs.folder import ANSWERS, ASK
from graphood.jobs.job import Job
from graphood.jobs.preparation import fit
from graphood.jobs.session import start
from graphood.model.examination import Examination, Request
from graphood.model.frames import adapted_columns
from graphood.options import Count, Gates, Location, Rate
from graphood.report.csv_files import as_text, flagged_before, has_answers, write_questions, write_tables
from graphood.report.page import Section
from graphood.report.text import quality_table
from graphood.trust.checks import Limits
from graphood.trust.quality import quality

FOR_TRAINING = ("split", "sampling", "protocol", "isolated_nodes", "weights_dir")


@dataclass
class Scoring(Job):
    """The job of `graphood score`."""

    adapter: Callable[..., Adapter]
    previous: Location | None
    coverage: Rate
    probabilities: bool
    ask: Count | None
    only: Location | None
    checks: Limits
    overwrite: bool
    fail_on: Gates
    fail_on_shift: bool

    def run(self) -> dict[str, Any]:
        self._check()
        earlier, adapter = flagged_before(self.previous) if self.previous else None, self.adapter()
        adapter = Auto() if self.answers and "adapter" not in self.description.overrides else adapter
        with start(self, self.overwrite) as run:
            adapter.check(run.prepared.start.backbone)
            model, graphs = fit(self, run.prepared).model, run.prepared.scenario.test.held_out
            if (self.ask or self.only) and len(graphs) > 1:
                raise GraphoodError(f"ask= and only= take one graph, and this data set has {len(graphs)}")
            if "export" in self.fail_on and not model.profile:
                raise GraphoodError("fail_on has export, and this model needs retraining on your data to check one")
            answers, started = run.answers([nodes.graph for nodes in graphs], model), time.perf_counter()
            request = Request(
                self.coverage, self.probabilities, self.checks, only=only_rows(self.only, graphs[0].graph)
            )
            examined = [Examination.of(model, n, replace(request, answers=answers.get(n.graph))) for n in graphs]
            notes = run.prepared.notes + model.notes() + [note for one in examined for note in one.notes()]
            metrics: dict[str, Any] = {"seconds": {"score": time.perf_counter() - started}, "notes": notes}
            metrics["quality"] = quality([one.judged for one in examined])
            added: list[dict[str, Any]] = [{} for _ in examined]
            if earlier is not None:
                for one, columns in zip(examined, added, strict=True):
                    columns["newly_flagged"] = _newly_flagged(one, earlier)
                metrics["newly_flagged"] = sum(int(columns["newly_flagged"].sum()) for columns in added)
                notes.append(f"{metrics['newly_flagged']} nodes are newly flagged")
            if answers or not isinstance(adapter, Unadapted):
                names = run.prepared.data.class_names
                pairs = zip(examined, added, strict=True)
                metrics["adapted"] = {one.graph.name: self._adapt(one, adapter, names, own) for one, own in pairs}
                notes += [f"the adapter on {name}: {row['action']}" for name, row in metrics["adapted"].items()]

            rows = [one.table(**columns) for one, columns in zip(examined, added, strict=True)]
            write_tables(self.output_dir / f"scores.{self.output_format}", rows)
            if answers:
                write_tables(self.output_dir / ANSWERS, [one.frame() for one in answers.values()])
            if self.ask:
                notes.append(self._ask(examined[0], self.ask))
            tables = [quality_table(metrics["quality"])] if metrics["quality"] else []
            metrics = run.publish(
                f"Report on {run.data_name}",
                [*map(Section.of, examined, rows, strict=True)],
                metrics,
                tables,
                figures={},
            )
        self._gate(metrics["verdict"])
        return metrics

    def _check(self) -> None:
        if not self.checkpoint:
            raise GraphoodError("score needs checkpoint=, the model.ckpt of a training run")
        if not isinstance(self.shift, NoShift):
            raise GraphoodError("score takes graphs as they are; `graphood train checkpoint=...` tests on a shift")
        if self.only and (self.fail_on or self.fail_on_shift):
            raise GraphoodError("with only= there is no verdict to fail on")
        for key, value in self.description.overrides.items():
            if key.split(".")[0] in FOR_TRAINING or key == "dataset.periods":
                raise GraphoodError(f"{key}={value} has no effect in score")

    def _adapt(self, one: Examination, adapter: Adapter, names: list[str], columns: dict[str, Any]) -> Row:
        own = one.request.answers
        answers = {one.graph: own} if own else {}
        row, (outcome,) = one.model.adapt([one.nodes], adapter, self.trainer, self.seed, answers=answers, names=names)
        columns |= adapted_columns((own or one.model).class_names, outcome.after.logits)
        return row

    def _ask(self, one: Examination, count: int) -> str:
        rows, schema = one.ask(count).numpy(), one.model.schema
        cells = self.dataset.cells(rows, schema) if isinstance(self.dataset, UserTables) and schema else None
        if has_answers(self.output_dir / ASK):
            return f"{self.output_dir / ASK} has been filled in, and is left as it is"
        write_questions(self.output_dir / ASK, one.graph.node_ids[rows], cells)
        return f"fill in the column label of {self.output_dir / ASK}, and score again with answers= that file"

    def _gate(self, verdict: dict[str, Any]) -> None:
        shifted = verdict["shifted"]
        if shifted is not False and (self.fail_on_shift or "shifted" in self.fail_on):
            option = "fail_on_shift is set" if self.fail_on_shift else "fail_on has shifted"
            raise Stopped(f"the graph {'has' if shifted else 'may have'} shifted, and {option}")
        each = verdict.get("graphs", {"": verdict}).values()
        failed = [check for one in each for check in one["checks"] if not check["passed"]]
        if failed and "export" in self.fail_on:
            raise Stopped(f"{failed[0]['text']}, and fail_on has export")
        statuses = {one["status"] for one in each}
        if met := sorted(statuses.intersection(self.fail_on)):
            raise Stopped(f"the status is {met[0]}, and fail_on has it")


def _newly_flagged(one: Examination, earlier: dict[str, pd.Series]) -> Any:
    """A run that split a table by time or domain has its nodes under other graphs' names, and then all count."""
    name, ids = one.graph.name, as_text(pd.Series(one.graph.node_ids)).astype(str)
    before = earlier[name] if name in earlier else [node for nodes in earlier.values() for node in nodes]
    return one.scores.flagged.int().numpy() * ~ids.isin(before).to_numpy()
