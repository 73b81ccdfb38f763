"""`score`: which nodes of a new graph a saved model should not be trusted on."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from graphood.adapt.adapter import Adapter, Unadapted
from graphood.adapt.adapting import Row
from graphood.data.dataset import Nodes
from graphood.data.shifts.none import NoShift
from graphood.errors import GraphoodError, Shifted
from graphood.jobs.job import Job
from graphood.jobs.preparation import fit
from graphood.jobs.session import section, start
from graphood.model.frames import class_names, confidence, score_table
from graphood.model.model import Model
from graphood.options import Location
from graphood.report.csv_files import as_text, flagged_before, write_tables
from graphood.report.text import quality_table
from graphood.trust.quality import judged, quality

FOR_TRAINING = ("split", "sampling", "protocol", "isolated_nodes", "weights_dir")


@dataclass
class Scoring(Job):
    """The job of `graphood score`."""

    adapter: Callable[..., Adapter]
    previous: Location | None
    fail_on_shift: bool

    def run(self) -> dict[str, Any]:
        if not self.checkpoint:
            raise GraphoodError("score needs checkpoint=, the model.ckpt of a training run")
        if not isinstance(self.shift, NoShift):
            raise GraphoodError("score takes graphs as they are; `graphood train checkpoint=...` tests on a shift")
        for key, value in self.description.overrides.items():
            if key.split(".")[0] in FOR_TRAINING or key == "dataset.periods":
                raise GraphoodError(f"{key}={value} has no effect in score")
        earlier, adapter = flagged_before(self.previous) if self.previous else None, self.adapter()
        with start(self) as run:
            adapter.check(run.prepared.start.backbone)
            model, graphs = fit(self, run.prepared).model, run.prepared.scenario.test.held_out
            started = time.perf_counter()
            scored = [(nodes, model.score(nodes.graph)) for nodes in graphs]
            rows = [score_table(model, nodes.graph, scores) for nodes, scores in scored]
            metrics: dict[str, Any] = {"seconds": {"score": time.perf_counter() - started}}
            metrics["quality"] = quality([judged(scores, nodes) for nodes, scores in scored])
            metrics["notes"] = run.prepared.notes + model.notes()
            if earlier is not None:
                metrics["newly_flagged"] = sum(_mark_new(table, earlier) for table in rows)
                metrics["notes"].append(f"{metrics['newly_flagged']} nodes are newly flagged")
            if not isinstance(adapter, Unadapted):
                metrics["adapted"] = {
                    n.graph.name: self._adapt(model, adapter, n, t) for n, t in zip(graphs, rows, strict=True)
                }
                metrics["notes"] += [
                    f"the adapter on {name}: {row['action']}" for name, row in metrics["adapted"].items()
                ]

            write_tables(self.output_dir / "scores.csv", rows)
            tables = [quality_table(metrics["quality"])] if metrics["quality"] else []
            sections = [section(model, n.graph, scores, t) for (n, scores), t in zip(scored, rows, strict=True)]
            metrics = run.publish(run.title("method"), sections, metrics, tables, figures={})
        if self.fail_on_shift and (shifted := metrics["verdict"]["shifted"]) is not False:
            raise Shifted(f"the graph {'has' if shifted else 'may have'} shifted, and fail_on_shift is set")
        return metrics

    def _adapt(self, model: Model, adapter: Adapter, nodes: Nodes, table: pd.DataFrame) -> Row:
        row, (outcome,) = model.adapt([nodes], adapter, self.trainer, self.seed)
        table["adapted_prediction"] = class_names(model, outcome.after.logits)
        table["adapted_confidence"] = confidence(outcome.after.logits)
        return row


def _mark_new(table: pd.DataFrame, earlier: dict[str, pd.Series]) -> int:
    """A run that split a table by time or domain has its nodes under other graphs' names, and then all count."""
    name = table["graph"].iloc[0]
    before = earlier[name] if name in earlier else [node for nodes in earlier.values() for node in nodes]
    table["newly_flagged"] = table["flagged"] * ~as_text(table["node"]).astype(str).isin(before)
    return int(table["newly_flagged"].sum())
