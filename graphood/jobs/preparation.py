"""From a job to a scenario and a model, by training or from a checkpoint."""

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import torch

from graphood.data.dataset import Dataset
from graphood.data.scenario import Development, Scenario
from graphood.data.shifts.domain import DomainShift
from graphood.data.shifts.none import NoShift
from graphood.data.shifts.time import TimeShift
from graphood.errors import GraphoodError
from graphood.graph.budget import job_bytes, make_room
from graphood.jobs.job import Job
from graphood.jobs.loading import Data, load
from graphood.jobs.training import check_training, train
from graphood.model.file import load_model
from graphood.model.model import Model
from graphood.model.training import Origin, assemble
from graphood.nn.backbones import Backbone
from graphood.nn.layers import Layer

if TYPE_CHECKING:  # scoring imports no Lightning
    from graphood.fit.method import Method

# With a checkpoint these come from the file. The seed of the split and the shift does too.
MODEL_SETTINGS = ("preprocess", "backbone", "method", "classifier")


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
        return not isinstance(self.start, Model) and self.start.needs_target

    def developing(self, **changes: Any) -> Prepared:
        development = replace(self.scenario.development, **changes)
        return replace(self, scenario=replace(self.scenario, development=development))


@dataclass
class Fitted:
    """A model, and what its fit left to report."""

    model: Model
    notes: list[str]
    seconds: float
    method: Method | None = None


def prepare(job: Job) -> Prepared:
    """Everything that can be refused is refused here, before any training."""
    settings = job.description.settings
    settings.pop("generator", None)  # it is under `method` too, where a method has one
    model = load_model(job.checkpoint) if job.checkpoint else None
    job.trainer.check()
    data, scenario = load(job, model)
    development = scenario.development
    if getattr(job.dataset, "predictions", None) is not None and not isinstance(
        job.shift, NoShift | DomainShift | TimeShift
    ):
        raise GraphoodError(
            "dataset.predictions are of the graph as it is, so they cannot go with a shift that changes it"
        )
    if model is None:
        if sum(len(nodes.y.unique()) for nodes in development.train) < 2:
            raise GraphoodError("the training nodes hold only one class; label more nodes")
        method = new_method(job, development)
        method.check(development)
        for part in filter(None, (method.backbone, method.detector)):
            part.describe()  # type: ignore[operator]  # fails now if it could not be saved later
        check_training(job, method, development)
        prepared = Prepared(scenario, method, settings, data)
    else:
        _check_match(job, model, scenario)
        _refuse_other_settings(job, model)
        if "false_alarm_rate" in job.description.overrides:
            model.calibration.false_alarm_rate = job.false_alarm_rate
        settings |= {key: model.settings[key] for key in MODEL_SETTINGS}
        settings["false_alarm_rate"] = model.calibration.false_alarm_rate
        prepared = Prepared(
            replace(scenario, test=scenario.test.without(model.known, model.saw)), model, settings, data
        )
    _check_scoring(job, prepared.start.backbone, scenario)
    return prepared if model is None and method.needs_exposure else prepared.developing(exposure=())


def new_method(job: Job, development: Development) -> Method:
    torch.manual_seed(job.seed)
    method = job.method(job.backbone(development.num_features, len(development.class_names)))
    method.prepare(development)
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
    widths = [one.weight.shape[1] + one.width for one in backbone.modules() if isinstance(one, Layer)]
    needed = 4 * graph.num_nodes * max(widths, default=0) + 24 * len(graph.edges)
    later = max(0, job_bytes(graph.num_nodes, 0, len(graph.edges) / 2) - needed)
    remedy = "lower backbone.hidden" + ("" if job.trainer.accelerator == "cpu" else ", or use trainer=cpu")
    make_room(needed, f"scoring {graph.name}", remedy, job.trainer.device, later)


def fit(job: Job, prepared: Prepared, resumable: bool = False) -> Fitted:
    if isinstance(prepared.start, Model):
        return Fitted(prepared.start.to(job.trainer.device), prepared.notes, seconds=0.0)
    method = prepared.start
    seconds = train(job, method, prepared.scenario.development, prepared.data.hash if resumable else None)
    started = time.perf_counter()
    model = assembled(job, prepared, method)
    return Fitted(model, prepared.notes + method.notes, seconds + time.perf_counter() - started, method)


def assembled(job: Job, prepared: Prepared, method: Method) -> Model:
    settings = {key: prepared.settings[key] for key in MODEL_SETTINGS}
    origin = Origin(job.preprocess, prepared.dataset.schema, prepared.data.labelled, settings)
    scenario, device, committee = prepared.scenario, job.trainer.device, job.classifier == "committee"
    return assemble(
        method, scenario.development, origin, job.false_alarm_rate, job.seed, device, committee, scenario.spare
    )
