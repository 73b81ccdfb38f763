"""`train`: fit a method, and measure how well it finds the shifted nodes."""

import time
from typing import Any

from matplotlib.figure import Figure

from graphood.data.scenario import Test
from graphood.data.shifts.none import NoShift
from graphood.errors import GraphoodError
from graphood.report.plots import energy_histograms, roc_curves
from graphood.report.table import detection_table, planted_table, quality_table
from graphood.run.evaluation import Evaluation, planted_faults, validation_test
from graphood.run.fitting import Fitted, fit
from graphood.run.job import Job
from graphood.run.node_tables import score_table, write_tables
from graphood.run.session import start
from graphood.run.verdict import quality


class Training(Job):
    def run(self) -> dict[str, Any]:
        if self.checkpoint and isinstance(self.shift, NoShift):
            raise GraphoodError("with checkpoint= and shift=none there is nothing to train or test; use graphood score")
        with start(self) as run:
            development, test = run.prepared.scenario.development, run.prepared.scenario.test
            _require_nodes(test)
            fitted = fit(self, run.prepared)
            model = fitted.model

            started = time.perf_counter()
            evaluation = Evaluation(model, development.metric)
            metrics = evaluation.figures(test)
            if not test.targets:
                for nodes in development.train:
                    evaluation.scores(nodes.graph)
            metrics["seconds"] = {"fit": fitted.seconds, "score": time.perf_counter() - started}
            probes = validation_test(development, model.settings["seed"])
            metrics["validation"] = Evaluation(model, development.metric).figures(probes)
            metrics["quality"] = quality([(evaluation.scores(nodes.graph), nodes) for nodes in test.held_out])
            metrics["notes"] = fitted.notes + model.notes() + _below_chance(metrics["validation"])
            tables = [detection_table(metrics)] if test.targets else []
            if model.schema or not test.targets:
                metrics["planted"], notes = planted_faults(model, development)
                metrics["notes"] += notes
                tables += [planted_table(metrics["planted"])] if metrics["planted"] else []
                tables += [quality_table(metrics["quality"])] if metrics["quality"] else []

            model.save(self.output_dir / "model.ckpt")
            scored = {scores: score_table(model, scores) for scores in evaluation.scored.values()}
            write_tables(self.output_dir / "scores.csv", scored.values())
            figures = _figures(fitted, evaluation, test) if test.targets else {}
            return run.publish(run.title("method"), model, scored, metrics, tables, figures)


def _require_nodes(test: Test) -> None:
    for name, target in test.targets.items():
        if not any(len(nodes) for nodes in target.outliers):
            raise GraphoodError(f"the target {name} has no nodes")
        if not any(len(nodes) for nodes in target.inliers):
            raise GraphoodError(f"no test nodes are left to compare {name} with: all were used in fitting")


def _below_chance(validation: dict[str, Any]) -> list[str]:
    return [
        f"a synthetic {name} shift scores as more normal than the validation nodes (AUROC {row['auroc']:.1%}),"
        " so this detector would miss it"
        for name, row in validation["targets"].items()
        if row["auroc"] < 0.5
    ]


def _figures(fitted: Fitted, evaluation: Evaluation, test: Test) -> dict[str, Figure]:
    pairs = {name: (evaluation.pooled(t.inliers), evaluation.pooled(t.outliers)) for name, t in test.targets.items()}
    training, margins = fitted.method.energies() if fitted.method else ({}, {})
    return {"energies": energy_histograms(training, margins, pairs), "roc": roc_curves(pairs)}
