"""From a job to a scenario and a model, by training or from a checkpoint."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, cast

import torch
from torch import Tensor

from graphood.adapt.summary import Summary
from graphood.data.dataset import Dataset, Nodes
from graphood.data.scenario import Development, Scenario
from graphood.detect.detector import Detector
from graphood.detect.threshold import Calibration
from graphood.errors import GraphoodError
from graphood.fit.callbacks import Resumable
from graphood.fit.method import Method
from graphood.graph import Graph
from graphood.jobs.folder import PROGRESS
from graphood.jobs.job import Job
from graphood.jobs.loading import Data, load
from graphood.jobs.training import check_training, train
from graphood.memory import require_memory
from graphood.model.known import Known
from graphood.model.model import Model
from graphood.nn.backbones import Backbone
from graphood.nn.layers import Layer

# With a checkpoint these come from the file. The seed of the split and the shift does too.
MODEL_SETTINGS = ("preprocess", "backbone", "method")


@dataclass
class Prepared:
    """A scenario, and either a loaded model or a method that has passed its checks."""

    scenario: Scenario
    start: Model | Method
    settings: dict[str, Any]
    data: Data

    @property
    def dataset(self) -> Dataset:
        return self.data.dataset

    @property
    def notes(self) -> list[str]:
        return list(self.dataset.notes)

    @property
    def needs_target(self) -> bool:
        return isinstance(self.start, Method) and self.start.needs_target

    def developing(self, **changes: Any) -> Prepared:
        development = replace(self.scenario.development, **changes)
        return replace(self, scenario=replace(self.scenario, development=development))


@dataclass
class Fitted:
    model: Model
    notes: list[str]
    seconds: float
    method: Method | None = None


def prepare(job: Job) -> Prepared:
    """Everything that can be refused is refused here, before any training."""
    settings = job.description.settings
    settings.pop("generator", None)  # it is under `method` too, where a method has one
    model = Model.load(job.checkpoint) if job.checkpoint else None
    data, scenario = load(job, model)
    development = scenario.development
    if model is None:
        if sum(len(nodes.y.unique()) for nodes in development.train) < 2:
            raise GraphoodError("the training nodes hold only one class; label more nodes")
        method = new_method(job, development)
        method.check(development)
        for part in (method.backbone, cast(Detector, method.detector)):
            part.describe()  # fails now if it could not be saved later
        check_training(job, method, development)
        prepared = Prepared(scenario, method, settings, data)
    else:
        _check_match(job, model, scenario)
        _refuse_other_settings(job, model)
        if "false_alarm_rate" in job.description.overrides:
            model.calibration.false_alarm_rate = job.false_alarm_rate
        settings |= {key: model.settings[key] for key in MODEL_SETTINGS}
        settings["false_alarm_rate"] = model.calibration.false_alarm_rate
        prepared = Prepared(replace(scenario, test=scenario.test.without(model.known)), model, settings, data)
    _check_scoring(job, prepared.start.backbone, scenario)
    return prepared if model is None and method.needs_exposure else prepared.developing(exposure=())


def new_method(job: Job, development: Development) -> Method:
    torch.manual_seed(job.seed)
    method = job.method(job.backbone(development.num_features, len(development.class_names)))
    method.attach(development)
    return method


def refuse_domain_adaptation(job: Job, prepared: Prepared) -> None:
    if prepared.needs_target:
        name = job.description.choices["method"]
        raise GraphoodError(f"method={name} trains on the target graph, which only `graphood adapt` may show it")


def _check_match(job: Job, model: Model, scenario: Scenario) -> None:
    development, held_out = scenario.development, scenario.test.held_out
    sizes = {"features": (model.backbone.num_features, (development.train or held_out)[0].graph.num_features)}
    if development.train:
        sizes["classes"] = (len(model.class_names), len(development.class_names))
    for what, (expected, found) in sizes.items():
        if expected != found:
            choices = job.description.choices
            raise GraphoodError(
                f"checkpoint={job.checkpoint} was trained on {expected} {what}, and dataset={choices['dataset']}"
                f" with shift={choices['shift']} has {found}"
            )


def _refuse_other_settings(job: Job, model: Model) -> None:
    """A checkpoint brings its own, so an option that differs from them would be ignored."""

    def at(settings: Any, key: str) -> Any:
        for name in key.replace("generator", "method.generator", key.startswith("generator")).split("."):
            settings = settings.get(name) if isinstance(settings, dict) else None
        return settings.get("name") if isinstance(settings, dict) else settings

    for key, value in job.description.overrides.items():
        if key.split(".")[0] in (*MODEL_SETTINGS, "generator") and at(job.description.settings, key) != at(
            model.settings, key
        ):
            raise GraphoodError(
                f"{key}={value} has no effect, since the model was trained with {at(model.settings, key)}"
            )


def _check_scoring(job: Job, backbone: Backbone, scenario: Scenario) -> None:
    """Scoring holds the operators, and one layer's input and output."""
    graph = max((n.graph for n in (*scenario.development.train, *scenario.test.held_out)), key=lambda g: g.num_nodes)
    layers = [module for module in backbone.modules() if isinstance(module, Layer)]
    needed = 4 * graph.num_nodes * max((one.weight.shape[1] + one.width for one in layers), default=0) + 24 * len(
        graph.edges
    )
    remedy = "lower backbone.hidden" + ", or use trainer=cpu" * (job.trainer.accelerator != "cpu")
    require_memory(needed, f"scoring {graph.name}", remedy, job.trainer.device)


def fit(job: Job, prepared: Prepared, resumable: bool = False) -> Fitted:
    if isinstance(prepared.start, Model):
        return Fitted(prepared.start.to(job.trainer.device), prepared.notes, seconds=0.0)
    method = prepared.start
    resume = Resumable(job.output_dir / PROGRESS, prepared.data.hash) if resumable else None
    seconds = train(job, method, prepared.scenario.development, resume)
    started = time.perf_counter()
    model = assemble(job, prepared, method)
    return Fitted(model, prepared.notes + method.notes, seconds + time.perf_counter() - started, method)


def assemble(job: Job, prepared: Prepared, method: Method) -> Model:
    """All that follows training: fit the detector, calibrate it, and summarise the source."""
    torch.manual_seed(job.seed)  # what follows is then the same, wherever the weights came from
    development, device = prepared.scenario.development, job.trainer.device
    backbone, on_device = method.backbone.to(device).eval(), development.to(device)
    model = Model(
        job.preprocess,
        backbone,
        cast(Detector, method.detector),
        Calibration(job.false_alarm_rate),
        list(development.class_names),
        Known.of(development),
        prepared.data.labelled,
        Summary.of(backbone, on_device),
        {key: prepared.settings[key] for key in (*MODEL_SETTINGS, "seed")},
        prepared.dataset.schema,
    ).to(device)
    _fit_detector(model, on_device)
    return model


@torch.no_grad()
def _fit_detector(model: Model, development: Development) -> None:
    model.detector.fit(model.backbone, development.changed(model.undated))

    @cache
    def scored(graph: Graph) -> tuple[Tensor, Tensor]:
        forward, watched = model.passes(graph)
        return model.detector.score(watched), forward.logits

    def pooled(group: Sequence[Nodes]) -> list[Tensor]:
        return [torch.cat([scored(nodes.graph)[part][nodes.index] for nodes in group]) for part in (0, 1)]

    if model.schema or model.known.rows is not None:  # on the benchmarks, detectors stay as they were published
        labelled = (*development.train, *development.validation)
        scores, logits = pooled(labelled)
        model.calibration.allow_for_classes(scores, torch.cat([nodes.y for nodes in labelled]), logits.shape[1])
    model.calibration.fit(model.calibration.allowing(*pooled(development.calibration)))
