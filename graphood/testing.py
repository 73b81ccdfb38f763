"""What every method, adapter and backbone must do. Call these from your own tests, with the options of a command line.

Each trains a few times on a small synthetic graph, and raises `AssertionError` at the first broken promise.
"""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphood.adapt.adapting import Adapting
from graphood.config.compose import compose_job
from graphood.data.dataset import Dataset, Source
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.graph.features import as_dense
from graphood.jobs.preparation import prepare
from graphood.model.file import load_model
from graphood.nn.backbones import Backbone

NODES, CLASSES = 600, 5
SMALL = ["dataset=synthetic", f"dataset.num_nodes={NODES}", "dataset.num_features=16", f"dataset.num_classes={CLASSES}"]
TARGETS = ["shift=covariate", "shift.kinds=[none,offset]"]
Folder = str | PathLike[str] | None


def check_method(
    *overrides: str, config_dir: Folder = None, least_auroc: float = 0.7, least_accuracy: float = 0.7
) -> None:
    """It finds unseen classes, reads no test or calibration label, repeats itself, and survives its file."""
    with _jobs([*overrides], config_dir) as job:
        if prepare(job("adapt", "shift=label", "adapter=none")).needs_target:
            honest = _check_blind(lambda: job("adapt", *TARGETS, "adapter=none"), "predictions.csv")
        else:
            honest = _check_blind(lambda: job("train", "shift=feature"), "scores.csv")
            metrics = job("train", "shift=label").run()
            _require(
                metrics["mean"]["auroc"] > least_auroc, f"its AUROC on unseen classes is {metrics['mean']['auroc']:.2f}"
            )
            _require(metrics["id_score"] > least_accuracy, f"its accuracy is {metrics['id_score']:.2f}")
            again = job("train", "shift=feature", f"checkpoint={honest.output_dir / 'model.ckpt'}")
            again.run()
            _require(_same_file(honest, again, "scores.csv"), "the saved model scores differently")
        model, graph = load_model(honest.output_dir / "model.ckpt"), prepare(honest).scenario.development.train[0].graph
        with _unchanged(model.backbone, model.detector, graph=graph):
            first = model.score(graph).score
            for small in _small_graphs(graph):
                _require(model.score(small).score.shape == (small.num_nodes,), "it must give one score a node")
            _require(torch.equal(model.score(graph).score, first), "a second scoring differs from the first")


def check_adapter(*overrides: str, config_dir: Folder = None, most_loss: float = 0.1) -> None:
    """It reads no test label, repeats itself, changes no argument, takes any graph, and does little harm."""
    with _jobs([*TARGETS, *overrides], config_dir) as job:
        honest = _check_blind(lambda: job("adapt"), "predictions.csv", calibration=False)
        model, targets = load_model(honest.output_dir / "model.ckpt"), prepare(honest).scenario.test.targets
        adapt = Adapting(model.subject, honest.adapter(), honest.trainer, honest.seed)
        unshifted, graph = targets["none"].outliers, targets["offset"].outliers[0].graph
        with _unchanged(model.backbone, graph=graph):
            first = adapt(graph).after.logits
            gain = model.adapt(unshifted, adapt.adapter, adapt.fitter, adapt.seed)[0]["gain"]
            _require(gain > -most_loss, f"it loses {-gain:.2f} of the accuracy on an unshifted graph")
            for small in _small_graphs(graph):
                outcome = adapt(small)
                _require(outcome.failure is None, f"on {small.num_nodes} nodes {outcome.failure}")
                _require(
                    outcome.after.logits.shape == (small.num_nodes, CLASSES), "it must give a row of logits a node"
                )
            _require(torch.equal(adapt(graph).after.logits, first), "its result depends on the targets before")


def check_backbone(*overrides: str, config_dir: Folder = None, least_accuracy: float = 0.7) -> None:
    """It learns, takes any graph, ignores dropped edges, survives its file, and works with GOLD and GOAT."""
    with _jobs([*overrides], config_dir) as job:
        trained = job("train", "shift=none", "method=erm", "method.epochs=60")
        accuracy = trained.run()["quality"]["all"]["accuracy"]
        _require(accuracy > least_accuracy, f"its accuracy is {accuracy:.2f}")
        path, graph = trained.output_dir / "model.ckpt", prepare(trained).scenario.development.train[0].graph
        backbone = load_model(path).backbone
        with _unchanged(backbone, graph=graph), torch.no_grad():
            _check_passes(backbone, graph)
        again = job("train", "shift=feature", "method=erm", f"checkpoint={path}").run()
        _require(again["quality"]["all"]["accuracy"] == accuracy, "the saved model predicts differently")
        job("train", "method=gold", "method.rounds=1", "method.warmup.steps=5", "method.imitation.first_steps=5").run()
        adapted = job("adapt", *TARGETS, "adapter=goat", "adapter.steps=2", "method.epochs=2").run()
        _require(not any(row["diverged"] for row in adapted["targets"].values()), "GOAT diverges on it")


def _check_passes(backbone: Backbone, graph: Graph) -> None:
    def same(first: Tensor, second: Tensor) -> bool:
        return first.shape == second.shape and torch.allclose(first, second, atol=1e-4)

    hidden = backbone.embed(graph)
    _require(hidden.shape == (graph.num_nodes, backbone.width), "embed must give a row of `width` numbers a node")
    _require(same(backbone.head(hidden, graph), backbone(graph)), "its logits must be the head of its latents")
    for small in _small_graphs(graph):
        _require(backbone(small).shape == (small.num_nodes, CLASSES), "it must give a row of logits a node")
    dropped = torch.arange(len(graph.edges)) % 2 == 0
    zeroed, removed = graph.edges.reweighted((~dropped).float()), graph.edges.without(dropped)
    _require(
        same(backbone(graph.on(zeroed)), backbone(graph.on(removed))),
        "it follows edges of weight 0; give PyG's layers graphood.nn.pyg.links(graph)",
    )


@dataclass
class _Scrambled:
    source: Source
    nodes: Tensor

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        dataset = self.source.load(data_dir, rng)
        nodes = dataset.only_source
        return replace(
            dataset, sources=(replace(nodes, y=nodes.y.index_put((self.nodes,), nodes.y[self.nodes].roll(1))),)
        )


def _check_blind(job: Callable[[], Any], result: str, calibration: bool = True) -> Any:
    """Returns the job that had the true labels. Those of the calibration nodes may set a risk, or guard an adapter."""
    honest, scrambled = job(), job()
    scenario = prepare(honest).scenario
    hidden = torch.cat(
        [nodes.index for nodes in (*scenario.test.held_out, *scenario.development.calibration * calibration)]
    )
    scrambled.dataset = _Scrambled(scrambled.dataset, hidden)
    true, false = (one.run()["quality"]["all"]["accuracy"] for one in (honest, scrambled))
    _require(false < true, "it predicts scrambled labels as well as the true ones")
    _require(_same_file(honest, scrambled, result), "a second run, with held-out labels scrambled, differs")
    return honest


@contextmanager
def _jobs(overrides: list[str], config_dir: Folder) -> Iterator[Callable[..., Any]]:
    with TemporaryDirectory() as parent, redirect_stdout(io.StringIO()), torch.random.fork_rng():

        def job(entry: str, *more: str) -> Any:
            folder = Path(mkdtemp(dir=parent))
            arguments = [*SMALL, "logger=none", "plots=none", *overrides, *more]
            return compose_job(entry, arguments, folder, Path(config_dir) if config_dir else None)

        yield job


@contextmanager
def _unchanged(*modules: torch.nn.Module, graph: Graph) -> Iterator[None]:
    def state() -> list[Tensor]:
        flags = [part.training for module in modules for part in module.modules()]
        flags += [weight.requires_grad for module in modules for weight in module.parameters()]
        tensors = [tensor for module in modules for tensor in module.state_dict().values()]
        return [as_dense(graph.x), graph.edges.index, torch.tensor(flags), *tensors]

    before = deepcopy(state())
    yield
    _require(all(map(torch.equal, before, state(), strict=True)), "it changes the model or the graph that it is given")


def _small_graphs(graph: Graph) -> Iterator[Graph]:
    """One node; a few with no edges; and a few with weighted, directed and repeated edges, and a loop."""
    x, index = as_dense(graph.x), torch.tensor([[0, 1, 1, 2, 3, 5], [1, 2, 2, 0, 3, 4]])
    yield Graph(x[:1], Edges(index[:, :0], 1))
    yield Graph(x[:9], Edges(index[:, :0], 9))
    yield Graph(x[:9], Edges(index, 9, torch.linspace(0.5, 2, 6)))


def _same_file(first: Any, second: Any, name: str) -> bool:
    tables = (pd.read_csv(job.output_dir / name, dtype=str) for job in (first, second))
    return bool(pd.DataFrame.equals(*(table.drop(columns=["risk", "candidates"], errors="ignore") for table in tables)))


def _require(kept: bool, otherwise: str) -> None:
    if not kept:
        raise AssertionError(otherwise)
