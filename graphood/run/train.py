"""`train`: fit a method, and measure how well it finds the shifted nodes."""

import time
from typing import Any

from matplotlib.figure import Figure

from graphood.data.scenario import Test
from graphood.errors import GraphoodError
from graphood.report.plots import energy_histograms, roc_curves
from graphood.report.table import detection_table
from graphood.run.evaluation import Evaluation, validation_test
from graphood.run.fitting import Fitted, fit
from graphood.run.job import Job
from graphood.run.node_tables import write_scores
from graphood.run.session import start


class Training(Job):
    def run(self) -> dict[str, Any]:
        with start(self) as run:
            development, test = run.prepared.scenario.development, run.prepared.scenario.test
            _require_nodes(test)
            fitted = fit(self, run.prepared)
            model = fitted.model

            started = time.perf_counter()
            evaluation = Evaluation(model, development.metric)
            metrics = evaluation.figures(test)
            metrics["seconds"] = {"fit": fitted.seconds, "score": time.perf_counter() - started}
            probes = validation_test(development, model.settings["seed"])
            metrics["validation"] = Evaluation(model, development.metric).figures(probes)
            metrics["notes"] = fitted.notes + model.calibration.notes() + _below_chance(metrics["validation"])

            model.save(self.output_dir / "model.ckpt")
            write_scores(self.output_dir / "scores.csv", model, evaluation.scored.values())
            table = detection_table(run.title("method"), metrics)
            return run.publish(metrics, table, _figures(fitted, evaluation, test))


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
