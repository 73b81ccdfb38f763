"""`train`: fit a method, and measure how well it finds the shifted nodes."""

from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from graphood.data.dataset import Nodes
from graphood.data.scenario import Target
from graphood.data.shifts.none import NoShift
from graphood.data.shifts.probes import probes
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.jobs.folder import ANSWERS
from graphood.jobs.job import Job
from graphood.jobs.preparation import Fitted, fit, refuse_domain_adaptation
from graphood.jobs.retraining import Answered, Earlier, compared
from graphood.jobs.session import start
from graphood.model.evaluation import Evaluation, planted_faults
from graphood.model.examination import Examination
from graphood.model.file import save_model
from graphood.options import Location
from graphood.report.csv_files import write_tables
from graphood.report.gold_figures import gold_figures
from graphood.report.page import FEW, LISTED, Section
from graphood.report.plots import energy_histograms, roc_curves
from graphood.report.text import classifier_tables, detection_table, planted_table, quality_table
from graphood.trust.quality import judged, quality, untested_classes
from graphood.trust.scores import Scores


@dataclass
class Training(Job):
    """The job of `graphood train`."""

    previous: Location | None

    def run(self) -> dict[str, Any]:
        if self.checkpoint and isinstance(self.shift, NoShift):
            raise GraphoodError("with checkpoint= and shift=none there is nothing to train or test; use graphood score")
        if self.checkpoint and (self.previous or self.answers):
            raise GraphoodError("previous= and answers= are for training again, and checkpoint= trains nothing")
        earlier, source = Earlier.of(self.previous) if self.previous else None, self.dataset
        self.split.earlier = earlier.model.known.part if earlier else None
        if self.answers or (earlier and earlier.answers):
            self.dataset = Answered(source, self.answers, earlier.answers if earlier else [])
        with start(self) as run:
            development, test = run.prepared.scenario.development, run.prepared.scenario.test
            refuse_domain_adaptation(self, run.prepared)
            for name in test.targets:
                _require_nodes(name, test.targets[name])
            fitted = fit(self, run.prepared, resumable=True)
            model, rows, sections = fitted.model, [], []

            def record(graph: Graph, scores: Scores) -> None:
                examined = Examination(model, Nodes.unlabelled(graph), scores)
                rows.append(examined.table())
                sections.append(Section.of(examined, rows[-1], FEW if test.targets else LISTED))

            evaluation = Evaluation(model, development.metric, record)
            metrics = evaluation.figures(test)
            if not test.targets:
                for nodes in development.train:
                    evaluation.scores(nodes.graph)
            metrics["seconds"] = {"fit": fitted.seconds, "score": evaluation.seconds}
            metrics["validation"] = evaluation.aside().figures(probes(development, model.settings["seed"]))
            metrics["quality"] = quality([judged(evaluation.held_out(nodes.graph), nodes) for nodes in test.held_out])
            metrics["notes"] = fitted.notes + model.notes() + _below_chance(metrics["validation"])
            tables = [detection_table(metrics)] if test.targets else []
            if model.schema or not test.targets:
                metrics["planted"], notes = planted_faults(model, development)
                metrics["notes"] += notes
                if not model.committee:
                    metrics["notes"] += untested_classes(model.class_names, model.summary, test.held_out)
                tables += [planted_table(metrics["planted"])] if metrics["planted"] else []
                tables += [quality_table(metrics["quality"])] if metrics["quality"] else []
            if model.measured and fitted.method and (model.committee or model.schema or not test.targets):
                metrics["classifier"] = model.measured
                tables += classifier_tables(model.measured)

            save_model(model, self.output_dir / "model.ckpt")
            if (answers := run.prepared.dataset.answers) is not None:
                write_tables(self.output_dir / ANSWERS, [answers])
            if earlier:
                metrics["previous"], note = compared(earlier.model, model, source, self.data_dir, development.train[0])
                metrics["notes"].append(note)
            write_tables(self.output_dir / f"scores.{self.output_format}", rows)
            figures = _figures(fitted, evaluation, metrics) if test.targets and self.plots != "none" else {}
            if self.plots == "all" and fitted.method and test.targets:
                figures |= gold_figures(fitted.method, next(iter(test.targets.values())))
            return run.publish(run.title("method"), sections, metrics, tables, figures)


def _require_nodes(name: str, target: Target) -> None:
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


def _figures(fitted: Fitted, evaluation: Evaluation, metrics: dict[str, Any]) -> dict[str, Figure]:
    training, margins = fitted.method.energies() if fitted.method else ({}, {})
    return {
        "energies": energy_histograms(training, margins, evaluation.pairs),
        "roc": roc_curves(evaluation.pairs, metrics["targets"]),
    }
