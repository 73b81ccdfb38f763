"""The Python API: a thin door to `Model`. A graph is a PyG `Data`, or a node and an edge table."""

import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from torch import nn

from graphood.adapt.adapter import Adapter
from graphood.adapt.auto import Auto
from graphood.data.answers import Answers, only_rows, read_answers
from graphood.data.dataset import Nodes
from graphood.data.sources.pyg import Pyg
from graphood.data.sources.user_tables import UserTables
from graphood.errors import GraphoodError, within_memory
from graphood.files import write_text
from graphood.fit.fitter import Fitter
from graphood.graph.budget import limited
from graphood.model.evaluation import planted_faults
from graphood.model.examination import Examination, Request
from graphood.model.file import load_model, save_model
from graphood.model.frames import adapted_columns, plain, prediction_table
from graphood.model.model import Model
from graphood.model.training import Origin, assemble
from graphood.options import Bytes, Count, Location, Rate, Seed, checked, checked_fields
from graphood.trust.checks import Limits
from graphood.trust.quality import quality

Options = Mapping[str, Any] | None
FOR_FITTING = ("nodes", "edges", "predictions", "network", "schema", "time", "periods", "domain", "source", "targets")
FOR_COMMANDS = ("output_dir", "output_format", "plots", "logger", "checkpoint", "previous", "answers")
FOR_SCORING = {"false_alarm_rate": Rate, "coverage": Rate, "probabilities": bool}
_TURN = threading.RLock()


@dataclass
class Monitor:
    """A trained model with its detector. `planted` says how well it found planted faults when it was fitted.

    A table is a data frame or a path. `options` are the commands', as `{"dataset.drop": ["email"]}`.
    """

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
        predictions: Any = None,
        method: Any = "fusion",
        backbone: Any = None,
        classifier: str | None = None,
        false_alarm_rate: float = 0.05,
        seed: int = 0,
        options: Options = None,
    ) -> Self:
        """Train a model and its detector, or give a trained PyG `network` a detector. What you pass is left unchanged.

        With `predictions`, a frame or a path, it watches the model that made them.
        `method` is a name, a `Detector`, a `Method`, or a callable that makes one from a backbone. `backbone` is a
        name, a `Backbone`, or a callable that makes one from the numbers of features and classes.
        """
        from graphood.config.for_api import fitting_job
        from graphood.jobs.in_memory import fit_in_memory

        with _contained(options) as options:
            _refuse(options, "fit", lambda key: key.split(".")[0] in FOR_COMMANDS)
            given: dict[str, Any] = {"false_alarm_rate": false_alarm_rate, "seed": seed}
            given |= {key: value for key, value in (("dataset.label", label), ("classifier", classifier)) if value}
            given |= options or {}
            source = _source(nodes, edges, predictions=given.pop("dataset.predictions", predictions))
            if network is not None and source.predictions is not None:
                raise GraphoodError("give a network, or its predictions, and not both")
            if isinstance(source, UserTables):  # there the network is watched, as any other model
                source.network, network = deepcopy(network), None
            model, development, notes = fit_in_memory(fitting_job(source, method, backbone, given), network)
            model.network = getattr(source, "network", None)
            return cls._tried(model, development, notes)

    @classmethod
    def of(cls, method: Any, data: Any, false_alarm_rate: float = 0.05) -> Self:
        """From a `Method` that your own Trainer has fitted, and its `GraphDataModule`."""
        with _contained():
            rate, origin = checked(false_alarm_rate, Rate, "false_alarm_rate"), Origin(schema=data.dataset.schema)
            return cls._tried(
                assemble(deepcopy(method), data.development, origin, rate, data.seed), data.development, method.notes
            )

    @classmethod
    def load(cls, path: str | PathLike[str], network: nn.Module | None = None) -> Self:
        """A `model.ckpt` from `save` or from a command. One that wraps a network needs an instance of it."""
        return cls(load_model(Path(path), network))

    def save(self, path: str | PathLike[str]) -> None:
        save_model(self.model, Path(path))

    def score(
        self,
        nodes: Any,
        edges: Any = None,
        *,
        predictions: Any = None,
        answers: Any = None,
        only: Any = None,
        report: str | PathLike[str] | None = None,
        options: Options = None,
    ) -> pd.DataFrame:
        """The rows of `scores.csv`. Its `attrs` hold the `verdict`, and with labels the `quality`.

        `answers` has the classes of the nodes that `ask` gave, as `{id: class}`, a frame or a path. `only` lists the
        ids to score. `report` is where to write the page.
        """
        with _contained(options) as options:
            _refuse(
                options,
                "score",
                lambda key: not (key in FOR_SCORING or _group(key) == "checks" or _is_for_reading(key)),
            )
            given = {
                key: checked(value, FOR_SCORING[key], key)
                for key, value in (options or {}).items()
                if key in FOR_SCORING
            }
            model = self.model.at(given.pop("false_alarm_rate")) if "false_alarm_rate" in given else self.model
            limits = Limits(**checked_fields(Limits, _within("checks", options), "checks"))
            unseen, names, answered = self._read(nodes, edges, predictions, options, answers)
            request = Request(**given, limits=limits, answers=answered, only=only_rows(only, unseen.graph))
            examined, adapted = Examination.of(model, unseen, request), {}
            _warn(examined.notes())
            if answered:
                fitter = Fitter("cpu" if model.device.type == "cpu" else "auto")
                (outcome,) = model.adapt([unseen], Auto(), fitter, 0, answers={unseen.graph: answered}, names=names)[1]
                adapted = adapted_columns(answered.class_names, outcome.after.logits)
            rows = examined.table(**adapted)
            if report:
                from graphood.report.page import Section, render

                page = render("An export", examined.verdict, [], examined.notes(), [Section.of(examined, rows)])
                write_text(Path(report), page)
            table = plain(rows)
            table.attrs = {"verdict": examined.verdict, "quality": quality([examined.judged])}
            return table

    def ask(
        self, nodes: Any, edges: Any = None, *, count: int = 50, predictions: Any = None, options: Options = None
    ) -> list[Any]:
        """The ids of the nodes to label. A model and a graph always give the same, and a larger `count` adds more."""
        with _contained(options) as options:
            _refuse(options, "ask", lambda key: not _is_for_reading(key))
            unseen, count = self._read(nodes, edges, predictions, options)[0], checked(count, Count, "count")
            return unseen.graph.node_ids[Examination.of(self.model, unseen, Request()).ask(count).numpy()].tolist()

    def adapt(
        self,
        nodes: Any,
        edges: Any = None,
        *,
        adapter: str | Adapter = "auto",
        predictions: Any = None,
        answers: Any = None,
        options: Options = None,
    ) -> pd.DataFrame:
        """The rows of `predictions.csv`. Its `attrs` hold the `action`, and with labels the accuracies."""
        with _contained(options) as options:
            others = {key: value for key, value in (options or {}).items() if not _is_for_reading(key)}
            adapter = Auto() if adapter == "auto" and others.keys() <= {"seed"} else adapter  # it needs no config
            working = (
                ("seed",) if isinstance(adapter, Adapter) else ("adapter", "experiment", "trainer", "callbacks", "seed")
            )
            _refuse(others, "adapt", lambda key: _group(key) not in working)
            if isinstance(adapter, Adapter):
                fitter, seed = Fitter(), checked(others.get("seed", 0), Seed, "seed")
            else:
                from graphood.config.for_api import named_adapter

                adapter, fitter, seed = named_adapter(_source(nodes, edges), {"adapter": adapter, **others})
            unseen, names, answered = self._read(nodes, edges, predictions, options, answers)
            model, given = self.model.to(fitter.device), {unseen.graph: answered} if answered else {}
            row, (outcome,) = model.adapt([unseen], adapter, fitter, seed, answers=given, names=names)
            classes = (answered or model).class_names
            table = plain(prediction_table(classes, unseen.graph, outcome.before, outcome.after.logits))
            table.attrs = row
            return table

    @classmethod
    def _tried(cls, model: Model, development: Any, notes: list[str]) -> Self:
        planted, missed = planted_faults(model, development)
        _warn(notes + model.notes() + missed)
        return cls(model, pd.DataFrame(planted).T)

    def _read(
        self, nodes: Any, edges: Any, predictions: Any, options: Options, answers: Any = None
    ) -> tuple[Nodes, list[str], Answers | None]:
        """The nodes whose labels are new to the model, the names of their classes, and the answers."""
        model = self.model
        unseen, dataset = model.read(_source(nodes, edges, _within("dataset", options), predictions))
        _warn([*dataset.notes, *model.notes()])
        answered = {} if answers is None else read_answers(answers, [unseen.graph], model.class_names, model.schema)
        return unseen, dataset.all_class_names, answered.get(unseen.graph)


def _source(nodes: Any, edges: Any, options: Options = None, predictions: Any = None) -> Pyg | UserTables:
    if (edges is None) == isinstance(nodes, pd.DataFrame | str | PathLike):
        raise GraphoodError("give a PyG Data alone, or a table of nodes and a table of edges")
    if edges is None:
        if options:
            raise GraphoodError(f"the option dataset.{next(iter(options))} has no effect on a PyG Data")
        return Pyg(lambda: nodes, predictions=predictions)
    nodes, edges = (Path(table) if isinstance(table, str | PathLike) else table for table in (nodes, edges))
    return UserTables(nodes, edges, predictions=predictions, **checked_fields(UserTables, options or {}, "dataset"))


def _group(key: str) -> str:
    return key.lstrip("+").partition(".")[0]


def _within(group: str, options: Options) -> dict[str, Any]:
    return {key.partition(".")[2]: value for key, value in (options or {}).items() if _group(key) == group}


def _is_for_reading(key: str) -> bool:
    group, _, name = key.lstrip("+").partition(".")
    return group == "dataset" and name not in ("", *FOR_FITTING)


def _refuse(options: Options, call: str, is_idle: Any) -> None:
    if idle := next(filter(is_idle, options or ()), None):
        raise GraphoodError(f"the option {idle} has no effect in Monitor.{call}")


@contextmanager
def _contained(options: Options = None) -> Iterator[dict[str, Any]]:
    """The caller's random numbers and gradient mode stay as they were. Threads take turns with those.

    Gives the options that are not about memory.
    """
    others = dict(options or {})
    limit = checked(others.pop("memory_limit", None), Bytes | None, "memory_limit")
    folder = checked(others.pop("scratch_dir", None), Location | None, "scratch_dir")
    with _TURN, torch.random.fork_rng(), torch.inference_mode(False), torch.enable_grad():  # noqa: SIM117
        with within_memory(), limited(limit, folder):
            yield others


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)
