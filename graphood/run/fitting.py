"""From a job to a scenario and a model, by training or from a checkpoint."""

import time
from dataclasses import dataclass, replace
from typing import Any, cast

import torch
from torch import Tensor

from graphood.adapt.summary import Summary
from graphood.data.dataset import Nodes
from graphood.data.sampling import Batches
from graphood.data.scenario import Development, Scenario, stream
from graphood.detect.calibration import Calibration
from graphood.detect.detector import Detector
from graphood.errors import GraphoodError
from graphood.fit.method import Method
from graphood.nn.backbones import Forward
from graphood.run.job import Job
from graphood.run.model import Model
from graphood.run.provenance import data_hash

# With a checkpoint these come from the file. The seed of the split and the shift does too.
MODEL_SETTINGS = ("preprocess", "backbone", "method")


@dataclass
class Prepared:
    """A scenario, and either a loaded model or a method that has passed its checks."""

    scenario: Scenario
    start: Model | Method
    settings: dict[str, Any]
    data_hash: str
    notes: list[str]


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
    dataset = job.dataset.load(job.data_dir, stream(seed, "dataset"))
    scenario = job.shift(preprocess.dataset(dataset), job.split, seed)
    development = scenario.development
    torch.manual_seed(job.seed)
    if model is None:
        method = job.method(job.backbone(development.num_features, len(development.class_names)))
        method.check(development)
        for part in (method.backbone, cast(Detector, method.detector)):
            part.describe()  # fails now if it could not be saved later
        return Prepared(scenario, method, settings, data_hash(dataset), list(dataset.notes))
    _check_match(job, model, development)
    if "false_alarm_rate" in job.description.overrides:
        model.calibration.false_alarm_rate = job.false_alarm_rate
    settings |= {key: model.settings[key] for key in MODEL_SETTINGS}
    settings["false_alarm_rate"] = model.calibration.false_alarm_rate
    scenario = replace(scenario, test=scenario.test.without(model.knows))
    return Prepared(scenario, model, settings, data_hash(dataset), list(dataset.notes))


def _check_match(job: Job, model: Model, development: Development) -> None:
    sizes = {
        "features": (model.backbone.num_features, development.num_features),
        "classes": (len(model.class_names), len(development.class_names)),
    }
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
        Summary.of(backbone, on_device),
        {key: prepared.settings[key] for key in (*MODEL_SETTINGS, "seed")},
    ).to(device)
    _fit_detector(model, on_device)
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
