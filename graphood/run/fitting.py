"""From a job to a scenario and a model, by training or from a checkpoint."""

import time
from dataclasses import dataclass, replace
from typing import Any, cast

import torch
from torch import Tensor

from graphood.adapt.summary import Summary
from graphood.data.dataset import Dataset, Nodes, Source
from graphood.data.sampling import Batches
from graphood.data.scenario import Development, Scenario, stream
from graphood.data.shifts.none import NoShift
from graphood.data.sources.user_tables import UserTables
from graphood.detect.calibration import Calibration
from graphood.detect.detector import Detector
from graphood.errors import GraphoodError
from graphood.fit.method import Method
from graphood.nn.backbones import Forward
from graphood.run.job import Job
from graphood.run.model import Model

# With a checkpoint these come from the file. The seed of the split and the shift does too.
MODEL_SETTINGS = ("preprocess", "backbone", "method")


@dataclass
class Prepared:
    """A scenario, and either a loaded model or a method that has passed its checks."""

    scenario: Scenario
    start: Model | Method
    settings: dict[str, Any]
    dataset: Dataset

    @property
    def notes(self) -> list[str]:
        return list(self.dataset.notes)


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
    preprocess, seed = (model.preprocess, model.settings["seed"]) if model else (job.preprocess, job.seed)
    dataset = source_for(job, model).load(job.data_dir, stream(seed, "dataset"))
    if model and isinstance(job.shift, NoShift):
        scenario = job.shift.unsplit(preprocess.dataset(dataset))
    else:
        scenario = job.shift(preprocess.dataset(dataset), job.split, seed)
    development = scenario.development
    torch.manual_seed(job.seed)
    if model is None:
        if sum(len(nodes.y.unique()) for nodes in development.train) < 2:
            raise GraphoodError("the training nodes hold only one class; label more nodes")
        method = job.method(job.backbone(development.num_features, len(development.class_names)))
        method.check(development)
        for part in (method.backbone, cast(Detector, method.detector)):
            part.describe()  # fails now if it could not be saved later
        return Prepared(scenario, method, settings, dataset)
    _check_match(job, model, scenario)
    if "false_alarm_rate" in job.description.overrides:
        model.calibration.false_alarm_rate = job.false_alarm_rate
    settings |= {key: model.settings[key] for key in MODEL_SETTINGS}
    settings["false_alarm_rate"] = model.calibration.false_alarm_rate
    scenario = replace(scenario, test=scenario.test.without(model.knows))
    return Prepared(scenario, model, settings, dataset)


def source_for(job: Job, model: Model | None) -> Source:
    """A trained model reads tables as it read its own."""
    if model is None:
        return job.dataset
    if isinstance(job.dataset, UserTables):
        if not model.schema:
            raise GraphoodError("the model was trained on another data set, and cannot read tables")
        return replace(job.dataset, schema=model.schema)
    if model.schema:
        raise GraphoodError("the model was trained on tables, and needs dataset=csv")
    return job.dataset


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


def fit(job: Job, prepared: Prepared) -> Fitted:
    if isinstance(prepared.start, Model):
        return Fitted(prepared.start.to(job.trainer.device), prepared.notes, seconds=0.0)
    started, method = time.perf_counter(), prepared.start
    job.trainer.fit(method, Batches(prepared.scenario.development), job.logger)
    model = assemble(job, prepared, method)
    return Fitted(model, prepared.notes + method.notes, time.perf_counter() - started, method)


def assemble(job: Job, prepared: Prepared, method: Method) -> Model:
    """All that follows training: fit the detector, calibrate it, and summarise the source."""
    development, device = prepared.scenario.development, job.trainer.device
    backbone, on_device = method.backbone.to(device).eval(), development.to(device)
    model = Model(
        job.preprocess,
        backbone,
        cast(Detector, method.detector),
        Calibration(job.false_alarm_rate),
        list(development.class_names),
        _known_ids(development),
        sum(len(nodes.labelled()) for nodes in prepared.dataset.sources),
        Summary.of(backbone, on_device),
        {key: prepared.settings[key] for key in (*MODEL_SETTINGS, "seed")},
        prepared.dataset.schema,
    ).to(device)
    _fit_detector(model, on_device.changed(model.undated))
    return model


@torch.no_grad()
def _fit_detector(model: Model, development: Development) -> None:
    model.detector.fit(model.backbone, development)
    scores = [model.detector.score(Forward(model.backbone, n.graph))[n.index] for n in development.calibration]
    model.calibration.fit(torch.cat(scores))


def _known_ids(development: Development) -> dict[str, Tensor | list[str]]:
    by_graph: dict[str, list[Nodes]] = {}
    for nodes in (*development.train, *development.validation, *development.calibration):
        by_graph.setdefault(nodes.graph.name, []).append(nodes)
    ids = {
        name: parts[0].graph.node_ids[torch.cat([n.index for n in parts]).numpy()] for name, parts in by_graph.items()
    }
    return {name: torch.from_numpy(v) if v.dtype.kind == "i" else v.tolist() for name, v in ids.items()}
