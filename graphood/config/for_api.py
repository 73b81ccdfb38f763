"""From the API's names and options to objects."""

import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from graphood.adapt.adapter import Adapter
from graphood.config.compose import compose_job
from graphood.data.dataset import Source
from graphood.data.sources.user_tables import UserTables
from graphood.detect.detector import Detector
from graphood.errors import GraphoodError
from graphood.fit.fitter import Fitter
from graphood.fit.method import Method
from graphood.jobs.job import Job
from graphood.nn.backbones import Backbone


def fitting_job(source: Source, method: Any, backbone: Any, options: Mapping[str, Any]) -> Job:
    """A part that is given as an object takes the place of its group."""
    parts = {"method": method, "backbone": backbone}
    names = {"method": "erm"} | {group: part for group, part in parts.items() if isinstance(part, str)}
    objects = {group: part for group, part in parts.items() if part is not None and not isinstance(part, str)}
    replaced = {"method.detector" if isinstance(part, Detector) else group for group, part in objects.items()}
    replaced |= {"backbone"} if isinstance(method, Method) else set()
    for key in (*options, *(["backbone"] if isinstance(method, Method) and backbone is not None else [])):
        if any(f"{key.lstrip('+')}.".startswith(f"{group}.") for group in replaced):
            raise GraphoodError(f"{key} has no effect, since that part is given as an object")
    for group, part in objects.items():
        if not callable(part):
            raise GraphoodError(f"{group} must be a name, an object or a class, and is a {type(part).__name__}")
    job = _job("train", source, {**names, "shift": "none", **options})
    for group in objects.keys() | (replaced & {"backbone"}):
        part = objects.get(group) or method.backbone
        job.description.config[group], job.description.choices[group] = (
            {},
            getattr(part, "__name__", type(part).__name__),
        )
    if "backbone" in objects:
        job.backbone = (lambda *_: deepcopy(backbone)) if isinstance(backbone, Backbone) else backbone
    if isinstance(method, Detector):
        job.method = partial(job.method, detector=deepcopy(method))
    elif "method" in objects:
        job.method = (lambda _: deepcopy(method)) if isinstance(method, Method) else method
    return job


def named_adapter(source: Source, options: Mapping[str, Any]) -> tuple[Adapter, Fitter, int]:
    job = _job("adapt", source, options)
    return job.adapter(), job.trainer, job.seed


def _job(entry: str, source: Source, options: Mapping[str, Any]) -> Any:
    """The command's job, with the data in memory. It never runs as a whole, so it writes nothing."""
    tables = isinstance(source, UserTables)
    stand_in = (
        ["dataset.nodes=.", "dataset.edges=."] if tables else ["dataset=pyg", "dataset.data._target_=builtins.object"]
    )
    overrides = [f"{key}={_literal(key, value)}" for key, value in options.items()]
    job = compose_job(entry, [*stand_in, "logger=none", *overrides], Path())
    job.dataset = (
        replace(
            job.dataset, nodes=source.nodes, edges=source.edges, predictions=source.predictions, network=source.network
        )
        if isinstance(source, UserTables)
        else source
    )
    return job


def _literal(key: str, value: Any) -> str:
    """In Hydra's grammar, where a group's choice takes no quotes."""
    if isinstance(value, str) and "." not in key and value.isidentifier():
        return value
    return json.dumps(
        value, ensure_ascii=False, default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other)
    )
