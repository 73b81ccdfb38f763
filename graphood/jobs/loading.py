"""From a job to its scenario. The jobs of a sweep share what they can."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from graphood.data.dataset import Dataset
from graphood.data.scenario import Scenario, stream
from graphood.data.shifts.none import NoShift
from graphood.jobs.fingerprint import data_hash, digest
from graphood.jobs.job import Job
from graphood.model.model import Model

_last: dict[str, tuple[str, Any]] = {}  # of each stage, the latest result and its key


@dataclass
class Data:
    """A loaded data set, and what identifies it."""

    dataset: Dataset
    hash: str
    labelled: int  # how many nodes of the sources have labels
    seed: int | None  # if the data was drawn from it
    class_names: list[str]  # of all labels, also those that a model does not know


def load(job: Job, model: Model | None) -> tuple[Data, Scenario]:
    """The `Data` comes without its graphs, so that those which the scenario does not use are freed."""
    seed, config = model.settings["seed"] if model else job.seed, job.description.config
    inputs = ("dataset", "data_dir", "preprocess", "checkpoint", "answers", "previous")
    key = digest(job.description.sweep, *map(config.get, inputs))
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
    dataset = (model.reading(job.dataset) if model else job.dataset).load(job.data_dir, rng)
    labelled = sum(len(nodes.labelled()) for nodes in dataset.sources)
    preprocessed = (model.preprocess if model else job.preprocess).dataset(dataset)
    drawn_from = None if rng.bit_generator.state == untouched else seed
    return Data(preprocessed, data_hash(dataset), labelled, drawn_from, dataset.all_class_names)
