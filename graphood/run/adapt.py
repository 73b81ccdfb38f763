"""`adapt`: train or load a model, adapt it to each target graph, and measure the gain."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from matplotlib.figure import Figure

from graphood.adapt.adapter import Adapter
from graphood.data.scenario import Development
from graphood.errors import GraphoodError
from graphood.report import plots
from graphood.report.table import adaptation_table, quality_table
from graphood.run.adaptation import Adapting, Outcome
from graphood.run.fitting import fit
from graphood.run.job import Job
from graphood.run.model import Model
from graphood.run.node_tables import prediction_table, score_table, write_tables
from graphood.run.search import Search, Settings, choose
from graphood.run.session import start
from graphood.run.tracking import Tracker
from graphood.run.verdict import quality


@dataclass
class Adaptation(Job):
    adapter: Callable[..., Adapter]
    search: Search

    def run(self) -> dict[str, Any]:
        candidates = self._candidates()
        adapters = [self.adapter(**settings) for settings in candidates]
        with start(self) as run:
            development, test = run.prepared.scenario.development, run.prepared.scenario.test
            targets = {name: target.outliers for name, target in test.targets.items()}
            targets = targets or {n.graph.name: (n,) for n in test.held_out or [n[:0] for n in development.train]}
            if self.search.trials and not development.validation:
                raise GraphoodError(f"search.trials={self.search.trials} needs validation nodes; leave out checkpoint=")
            for adapter in adapters:
                adapter.check(run.prepared.start.backbone)
            fitted = fit(self, run.prepared)
            model = fitted.model
            model.save(self.output_dir / "model.ckpt")

            chosen = self._search(candidates, model, development) if self.search.trials else {}
            started = time.perf_counter()
            adapting = Adapting(model, self.adapter(**chosen), self.trainer, self.logger, self.seed)
            metrics, outcomes = adapting.measure(targets, development.metric)
            metrics["seconds"] = {"fit": fitted.seconds, "adapt": time.perf_counter() - started}
            metrics["validation"] = self._validate(chosen, model, development)
            metrics["notes"] = fitted.notes + _failures(outcomes)
            if self.search.trials:
                metrics["search"] = {"trials": len(candidates), "chosen": chosen}
                metrics["notes"].append(_choice(chosen, len(candidates)))

            scored = {outcome.graph: model.score(outcome.graph) for outcome in outcomes}
            adapted = {o.graph: replace(scored[o.graph], logits=o.after.logits) for o in outcomes}
            metrics["quality"] = quality([(adapted[n.graph], n) for group in targets.values() for n in group])
            tables = [adaptation_table(metrics)]
            tables += [quality_table(metrics["quality"])] if model.schema and metrics["quality"] else []

            write_tables(self.output_dir / "predictions.csv", (prediction_table(model, one) for one in outcomes))
            judged = {scores: score_table(model, scores) for scores in adapted.values()}
            return run.publish(run.title("adapter"), model, judged, metrics, tables, _figures(metrics, outcomes))

    def _candidates(self) -> list[Settings]:
        fixed = {key.removeprefix("adapter.") for key in self.description.overrides if key.startswith("adapter.")}
        return self.search.candidates(fixed) if self.search.trials else [{}]

    def _validate(self, settings: Settings, model: Model, development: Development) -> dict[str, Any]:
        adapting = Adapting(model, self.adapter(**settings), self.trainer, Tracker(), self.seed)
        return adapting.measure({n.graph.name: (n,) for n in development.validation}, development.metric)[0]

    def _search(self, candidates: list[Settings], model: Model, development: Development) -> Settings:
        def gain(settings: Settings) -> float:
            figures = self._validate(settings, model, development)
            return -math.inf if any(row["diverged"] for row in figures["targets"].values()) else figures["mean"]["gain"]

        configured = {key: self.description.config["adapter"].get(key) for key in self.search.grid}
        return choose(candidates, configured, gain, self.output_dir / "search.csv")


def _failures(outcomes: list[Outcome]) -> list[str]:
    return [
        f"adaptation diverged on {outcome.graph.name}, which keeps its unadapted predictions: {outcome.failure}"
        for outcome in outcomes
        if outcome.failure
    ]


def _choice(chosen: Settings, trials: int) -> str:
    best = " ".join(f"adapter.{key}={value}" for key, value in chosen.items()) or "the configured settings"
    return f"the best of {trials} trials on the validation nodes, and used above: {best}"


def _figures(metrics: dict[str, Any], outcomes: list[Outcome]) -> dict[str, Figure]:
    figures = {} if metrics["mean"]["gain"] is None else {"gains": plots.gains(metrics["targets"])}
    if densities := {o.graph.name: o.after.densities for o in outcomes if o.after.densities}:
        figures["shift"] = plots.densities(densities)
    if spectra := {o.graph.name: o.after.spectra for o in outcomes if o.after.spectra}:
        figures["spectra"] = plots.spectra(spectra)
    return figures
