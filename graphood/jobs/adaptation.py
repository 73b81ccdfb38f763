"""`adapt`: train or load a model, adapt it to each target graph, and measure the gain."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from torch import Tensor

from graphood.adapt.adapter import Adapter
from graphood.adapt.adapting import Row, check_memory, summarised
from graphood.data.answers import Answers, read_answers
from graphood.data.dataset import Nodes
from graphood.data.scenario import Development, Scenario, Target
from graphood.errors import GraphoodError
from graphood.fit.fitter import Fitter
from graphood.jobs.job import Job
from graphood.jobs.preparation import Prepared, fit, new_method
from graphood.jobs.search import Search, Settings, choose
from graphood.jobs.session import start
from graphood.model.examination import Examination, Request
from graphood.model.file import save_model
from graphood.model.frames import prediction_table
from graphood.model.model import Model
from graphood.report import plots
from graphood.report.csv_files import write_tables
from graphood.report.page import FEW, Section
from graphood.report.text import adaptation_table, quality_table
from graphood.trust.quality import judged, quality


@dataclass
class Result:
    """All that is kept of a target, so that its graphs can be freed."""

    row: Row
    seconds: dict[str, float]
    predictions: list[pd.DataFrame] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    judged: list[Tensor] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    densities: dict[str, dict[str, Tensor]] = field(default_factory=dict)  # by graph
    spectra: dict[str, dict[str, Tensor]] = field(default_factory=dict)


@dataclass
class Adaptation(Job):
    """The job of `graphood adapt`."""

    adapter: Callable[..., Adapter]
    search: Search

    def run(self) -> dict[str, Any]:
        candidates = self._candidates()
        adapters = [self.adapter(**settings) for settings in candidates]
        with start(self) as run:
            names, metric = list(_targets(run.prepared.scenario)), run.prepared.scenario.development.metric
            self._check(adapters, run.prepared)
            if not run.prepared.scenario.test.targets:  # then the held-out labels measure the gain
                run.prepared.scenario = replace(run.prepared.scenario, spare=())
            if self.answers:  # a fault in them is found before training
                self._answers(run.prepared)
            fitted = fit(self, _toward(run.prepared, names[0]), resumable=True)
            model = fitted.model
            save_model(model, self.output_dir / "model.ckpt")

            chosen = self._search(candidates, model, run.prepared.scenario.development) if self.search.trials else {}
            validation = self._validate(chosen, model, run.prepared.scenario.development)
            if not run.prepared.needs_target:  # the validation graphs make room for the targets
                run.prepared = run.prepared.developing(validation=(), calibration=(), exposure=())
            worker = replace(self, trainer=self.trainer.unlogged())  # it may go to another process
            results = self.trainer.map(partial(worker._on_target, run.prepared, model, chosen), names)
            metrics = summarised(dict(zip(names, (one.row for one in results), strict=True)), metric)
            metrics["seconds"] = {key: sum(one.seconds[key] for one in results) for key in ("fit", "adapt")}
            metrics["seconds"]["fit"] += fitted.seconds
            metrics["validation"] = validation
            metrics["notes"] = fitted.notes + [note for one in results for note in one.notes]
            if self.search.trials:
                metrics["search"] = {"trials": len(candidates), "chosen": chosen}
                metrics["notes"].append(_choice(chosen, len(candidates)))
            metrics["quality"] = quality([part for one in results for part in one.judged])
            tables = [adaptation_table(metrics)]
            tables += [quality_table(metrics["quality"])] if model.schema and metrics["quality"] else []

            predictions = (table for one in results for table in one.predictions)
            write_tables(self.output_dir / f"predictions.{self.output_format}", predictions)
            sections = [section for one in results for section in one.sections]
            figures = {} if self.plots == "none" else _figures(metrics, results)
            return run.publish(run.title("adapter"), sections, metrics, tables, figures)

    def _check(self, adapters: list[Adapter], prepared: Prepared) -> None:
        development, backbone = prepared.scenario.development, prepared.start.backbone
        if self.search.trials and not development.validation:
            raise GraphoodError(f"search.trials={self.search.trials} needs validation nodes; leave out checkpoint=")
        for adapter in adapters:
            adapter.check(backbone)
            for nodes in development.train:
                check_memory(adapter, backbone, nodes.graph, self.trainer)

    def _on_target(self, prepared: Prepared, model: Model, chosen: Settings, fitter: Fitter, name: str) -> Result:
        seconds, notes, number = {"fit": 0.0}, [], list(_targets(prepared.scenario)).index(name)
        if prepared.needs_target and number:
            job, development = replace(self, trainer=fitter), prepared.scenario.development
            fitted = fit(job, _toward(replace(prepared, start=new_method(job, development)), name))
            model, seconds["fit"] = fitted.model, fitted.seconds
            save_model(model, self.output_dir / f"model{number + 1}.ckpt")
            notes.append(f"model{number + 1}.ckpt was trained for {name}")
        group, started = _targets(prepared.scenario)[name].outliers, time.perf_counter()
        metric, names = prepared.scenario.development.metric, prepared.data.class_names
        by_name = self._answers(prepared) if self.answers else {}
        answers = {
            n.graph: replace(one, nodes=one.nodes.on(n.graph)) for n in group if (one := by_name.get(n.graph.name))
        }
        adapter = self.adapter(**chosen)
        row, outcomes = model.to(fitter.device).adapt(group, adapter, fitter, self.seed, metric, answers, names)
        result = Result(row, seconds | {"adapt": time.perf_counter() - started}, notes=notes)
        for nodes, outcome in zip(group, outcomes, strict=True):
            graph, after = nodes.graph, outcome.after
            own, scores = answers.get(graph), model.score(graph)
            examined = Examination(model, Nodes.unlabelled(graph), scores, Request(answers=own))
            result.predictions.append(prediction_table((own or model).class_names, graph, outcome.before, after.logits))
            result.sections.append(Section.of(examined, examined.table(), FEW))
            result.judged.append(
                judged(replace(scores, logits=after.logits), own.others(nodes, names) if own else nodes)
            )
            result.notes += own.notes if own else []
            result.densities |= {graph.name: after.densities} if after.densities else {}
            result.spectra |= {graph.name: after.spectra} if after.spectra else {}
            if outcome.failure:
                kept = f"adaptation diverged on {graph.name}, which keeps its unadapted predictions"
                result.notes.append(f"{kept}: {outcome.failure}")
        return result

    def _answers(self, prepared: Prepared) -> dict[str, Answers]:
        """By the name of their graph."""
        graphs = [nodes.graph for target in _targets(prepared.scenario).values() for nodes in target.outliers]
        start, schema = prepared.start, prepared.dataset.schema
        names = start.class_names if isinstance(start, Model) else prepared.scenario.development.class_names
        return {graph.name: own for graph, own in read_answers(self.answers, graphs, names, schema).items()}

    def _candidates(self) -> list[Settings]:
        fixed = {key.removeprefix("adapter.") for key in self.description.overrides if key.startswith("adapter.")}
        return self.search.candidates(fixed) if self.search.trials else [{}]

    def _validate(self, settings: Settings, model: Model, development: Development) -> dict[str, Any]:
        adapter, fitter, metric = self.adapter(**settings), self.trainer.unlogged(), development.metric
        model = replace(model, committee=None)  # its other members saw these labels
        rows = {n.graph.name: model.adapt([n], adapter, fitter, self.seed, metric)[0] for n in development.validation}
        return summarised(rows, development.metric)

    def _search(self, candidates: list[Settings], model: Model, development: Development) -> Settings:
        def gain(settings: Settings) -> float:
            figures = self._validate(settings, model, development)
            return -math.inf if any(row["diverged"] for row in figures["targets"].values()) else figures["mean"]["gain"]

        configured = {key: self.description.config["adapter"].get(key) for key in self.search.grid}
        return choose(candidates, configured, gain, self.output_dir / "search.csv")


def _targets(scenario: Scenario) -> Mapping[str, Target]:
    """Without a shift, the graphs as they are."""
    unshifted = scenario.test.held_out or [nodes[:0] for nodes in scenario.development.train]
    return scenario.test.targets or {nodes.graph.name: Target((nodes,), ()) for nodes in unshifted}


def _toward(prepared: Prepared, name: str) -> Prepared:
    """Domain adaptation trains on the target's graphs, and never sees their labels."""
    if not prepared.needs_target:
        return prepared
    graphs = [nodes.graph for nodes in _targets(prepared.scenario)[name].outliers]
    return prepared.developing(exposure=tuple(map(Nodes.unlabelled, graphs)))


def _choice(chosen: Settings, trials: int) -> str:
    best = " ".join(f"adapter.{key}={value}" for key, value in chosen.items()) or "the configured settings"
    return f"the best of {trials} trials on the validation nodes, and used above: {best}"


def _figures(metrics: dict[str, Any], results: list[Result]) -> dict[str, Figure]:
    figures = {} if metrics["mean"]["gain"] is None else {"gains": plots.gains(metrics["targets"])}
    if densities := {name: curves for one in results for name, curves in one.densities.items()}:
        figures["shift"] = plots.densities(densities)
    if spectra := {name: curves for one in results for name, curves in one.spectra.items()}:
        figures["spectra"] = plots.spectra(spectra)
    return figures
