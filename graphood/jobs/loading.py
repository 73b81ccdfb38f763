"""From a job to its scenario. The jobs of a sweep share what they can."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from graphood.data.dataset import Dataset, Source
from graphood.data.scenario import Scenario, stream
from graphood.data.shifts.none import NoShift
from graphood.data.sources.pyg import Pyg
from graphood.data.sources.user_tables import UserTables
from graphood.errors import GraphoodError
from graphood.jobs.fingerprint import data_hash, digest
from graphood.jobs.job import Job
from graphood.model.model import Model

_last: dict[str, tuple[str, Any]] = {}  # of each stage, the latest result and its key


@dataclass
class Data:
    dataset: Dataset
    hash: str
    labelled: int  # how many nodes of the sources have labels
    seed: int | None  # if the data was drawn from it


def load(job: Job, model: Model | None) -> tuple[Data, Scenario]:
    """The `Data` comes without its graphs, so that those which the scenario does not use are freed."""
    seed, config = model.settings["seed"] if model else job.seed, job.description.config
    key = digest(job.description.sweep, *(config[key] for key in ("dataset", "data_dir", "preprocess", "checkpoint")))
    if (kept := _last.get("data")) and kept[1].seed not in (None, seed):
        forget()
    data = _stage("data", key, lambda: _read(job, model, seed), job)

    def shifted() -> Scenario:
        if model and isinstance(job.shift, NoShift):
            return job.shift.unsplit(data.dataset)
        return job.shift(data.dataset, job.split, seed)

    scenario = _stage("scenario", digest(key, config["shift"], config["split"], seed), shifted, job)
    if any(nodes.graph.is_large for nodes in data.dataset.sources):
        forget()
    return replace(data, dataset=replace(data.dataset, sources=(), validation=(), targets={})), scenario


def forget() -> None:
    _last.clear()


def _stage[T](name: str, key: str, make: Callable[[], T], job: Job) -> T:
    if not job.description.sweep:
        return make()
    if name not in _last or _last[name][0] != key:
        _last.pop(name, None)
        _last[name] = key, make()
    return _last[name][1]


def _read(job: Job, model: Model | None, seed: int) -> Data:
    rng = stream(seed, "dataset")
    untouched = rng.bit_generator.state
    dataset = source_for(job, model).load(job.data_dir, rng)
    labelled = sum(len(nodes.labelled()) for nodes in dataset.sources)
    preprocessed = (model.preprocess if model else job.preprocess).dataset(dataset)
    return Data(preprocessed, data_hash(dataset), labelled, None if rng.bit_generator.state == untouched else seed)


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
    return replace(job.dataset, class_names=model.class_names) if isinstance(job.dataset, Pyg) else job.dataset
