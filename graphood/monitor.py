"""The Python API. A graph is a PyG `Data`, or a node and an edge table, each a data frame or a path."""

import json
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from torch import nn

from graphood.adapt.adapting import Adapting
from graphood.config.compose import compose_job
from graphood.data.dataset import Nodes
from graphood.data.scenario import stream
from graphood.data.sources.pyg import Pyg
from graphood.errors import GraphoodError, within_memory
from graphood.fit.supervised import Supervised
from graphood.jobs import preparation as fitting
from graphood.jobs.loading import source_for
from graphood.model.evaluation import planted_faults
from graphood.model.frames import plain, prediction_table, score_table
from graphood.model.model import Model
from graphood.nn.wrapped import Wrapped
from graphood.trust.quality import judged, quality
from graphood.trust.verdict import verdict

Options = Mapping[str, Any] | None
_TURN = threading.RLock()


@dataclass
class Monitor:
    """A trained model with its detector. `planted` says how well it found planted faults when it was fitted."""

    model: Model = field(repr=False)
    planted: pd.DataFrame | None = field(default=None, repr=False)

    @classmethod
    def fit(
        cls,
        nodes: Any,
        edges: Any = None,
        *,
        label: str | None = None,
        network: nn.Module | None = None,
        method: str = "fusion",
        false_alarm_rate: float = 0.05,
        seed: int = 0,
        options: Options = None,
    ) -> Self:
        """Train a model and its detector, or give a trained PyG `network` a detector. The network is left unchanged.

        `options` are the command's, as `{"backbone": "sage", "dataset.drop": ["email"]}`.
        """
        given = {"method": method, "false_alarm_rate": false_alarm_rate, "seed": seed, "shift": "none"}
        with _contained():
            job = _job("train", nodes, edges, given | ({"dataset.label": label} if label else {}) | dict(options or {}))
            if idle := [
                key for key in options or () if key.split(".")[0] in ("output_dir", "plots", "logger", "checkpoint")
            ]:
                raise GraphoodError(f"the option {idle[0]} has no effect in Monitor.fit, which reads and writes no run")
            prepared = fitting.prepare(job)
            fitting.refuse_domain_adaptation(job, prepared)
            if network is None:
                fitted = fitting.fit(job, prepared)
                model, notes = fitted.model, fitted.notes
            else:
                model, notes = _wrap(job, prepared, network), prepared.notes
            planted, missed = planted_faults(model, prepared.scenario.development)
            _warn(notes + model.notes() + missed)
            return cls(model, pd.DataFrame(planted).T)

    @classmethod
    def load(cls, path: str | PathLike[str], network: nn.Module | None = None) -> Self:
        """A `model.ckpt` from `save` or from a command. One that wraps a network needs an instance of it."""
        return cls(Model.load(Path(path), network))

    def score(self, nodes: Any, edges: Any = None, *, options: Options = None) -> pd.DataFrame:
        """The rows of `scores.csv`. Its `attrs` hold the `verdict`, and with labels the `quality`."""
        with _contained():
            _refuse_idle(options, "score", "false_alarm_rate")
            job, model = _job("train", nodes, edges, options), self.model
            if "false_alarm_rate" in job.description.overrides:  # for this call alone
                model = replace(model, calibration=copy(model.calibration))
                model.calibration.false_alarm_rate = job.false_alarm_rate
            unseen = self._read(job)
            scores = model.score(unseen.graph)
            table = plain(score_table(model, unseen.graph, scores))
            table.attrs = {
                "verdict": verdict(model, unseen.graph, scores),
                "quality": quality([judged(scores, unseen)]),
            }
            return table

    def adapt(self, nodes: Any, edges: Any = None, *, adapter: str = "align", options: Options = None) -> pd.DataFrame:
        """The rows of `predictions.csv`. Its `attrs` hold the `action`, and with labels the accuracies."""
        with _contained():
            _refuse_idle(options, "adapt", "adapter", "experiment", "trainer", "seed")
            job = _job("adapt", nodes, edges, {"adapter": adapter, **(options or {})})
            adapting = Adapting(self.model.to(job.trainer.device), job.adapter(), job.trainer, job.logger, job.seed)
            adapting.adapter.check(self.model.backbone)
            unseen = self._read(job)
            row, (outcome,) = adapting.target((unseen,), "accuracy")
            table = plain(prediction_table(self.model, unseen.graph, outcome.before, outcome.after.logits))
            table.attrs = row
            return table

    def save(self, path: str | PathLike[str]) -> None:
        self.model.save(Path(path))

    def _read(self, job: Any) -> Nodes:
        """The graph, and those of its nodes that the model was not fitted on."""
        dataset = source_for(job, self.model).load(job.data_dir, stream(job.seed, "dataset"))
        _warn([*dataset.notes, *self.model.notes()])
        nodes, expected = self.model.preprocess.dataset(dataset).only_source, self.model.backbone.num_features
        if nodes.graph.num_features != expected:
            raise GraphoodError(f"the model was trained on {expected} features, and gets {nodes.graph.num_features}")
        return nodes[~self.model.known(nodes)]


def _wrap(job: Any, prepared: fitting.Prepared, network: nn.Module) -> Model:
    method, development = prepared.start, prepared.scenario.development
    if prepared.dataset.schema or "train" not in prepared.dataset.public_split:
        raise GraphoodError("to wrap a network, give a PyG Data whose train_mask marks the nodes it was trained on")
    if not torch.isin(prepared.dataset.public_split["validation"], development.validation[0].index).any():
        raise GraphoodError("to wrap a network, give labelled nodes outside train_mask and test_mask, as in a val_mask")
    if type(method) is not Supervised or method.terms:
        raise GraphoodError(
            f"method={job.description.choices['method']} trains its own backbone, so it cannot wrap one"
        )
    method.backbone = Wrapped.around(network, development.train[0].graph)
    classes = method.backbone(development.train[0].graph).shape[1]
    if classes < len(development.class_names):
        raise GraphoodError(f"the network has {classes} outputs, and y has {len(development.class_names)} classes")
    names = (*development.class_names, *map(str, range(len(development.class_names), classes)))
    development = replace(development, class_names=names)
    prepared.settings["backbone"] = {"name": type(network).__name__}
    return fitting.assemble(
        job, replace(prepared, scenario=replace(prepared.scenario, development=development)), method
    )


def _refuse_idle(options: Options, call: str, *working: str) -> None:
    for key in options or ():
        if key.lstrip("+").split(".")[0] not in ("dataset", *working) or key in (
            "dataset",
            "dataset.time",
            "dataset.domain",
        ):
            raise GraphoodError(f"the option {key} has no effect in Monitor.{call}")


def _job(entry: str, nodes: Any, edges: Any, options: Options) -> Any:
    """The command's job, with the data in memory. It never runs as a whole, so it writes nothing."""
    if (edges is None) == isinstance(nodes, pd.DataFrame | str | PathLike):
        raise GraphoodError("give a PyG Data alone, or a table of nodes and a table of edges")
    source = (
        ["dataset=pyg", "dataset.data._target_=builtins.object"]
        if edges is None
        else ["dataset.nodes=.", "dataset.edges=."]
    )
    overrides = [f"{key}={_literal(key, value)}" for key, value in (options or {}).items()]
    job = compose_job(entry, [*source, "logger=none", *overrides], Path())
    if edges is None:
        job.dataset = Pyg(lambda: nodes)
    else:
        nodes, edges = (Path(table) if isinstance(table, str | PathLike) else table for table in (nodes, edges))
        job.dataset = replace(job.dataset, nodes=nodes, edges=edges)
    return job


def _literal(key: str, value: Any) -> str:
    """In Hydra's grammar, where a group's choice takes no quotes."""
    if isinstance(value, str) and "." not in key and value.isidentifier():
        return value
    return json.dumps(
        value, ensure_ascii=False, default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other)
    )


@contextmanager
def _contained() -> Iterator[None]:
    """The caller's random numbers and gradient mode stay as they were. Threads take turns with those."""
    with _TURN, torch.random.fork_rng(), torch.inference_mode(False), torch.enable_grad(), within_memory():
        yield


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)
