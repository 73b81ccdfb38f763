"""How well a model tells shifted nodes from in-distribution ones."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import fmean
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.data.pooling import pooled_metric
from graphood.data.scenario import Development, Target, Test
from graphood.data.shifts.probes import planted
from graphood.graph import Graph
from graphood.metrics import detection_metrics
from graphood.model.model import Model
from graphood.trust.scores import Scores

CHANCE = 0.6  # a lower AUROC is of no use


class Evaluation:
    """Scores each graph once, when it is first asked for, and hands the scores to `record`."""

    def __init__(self, model: Model, metric: str, record: Callable[[Graph, Scores], None] | None = None) -> None:
        self.model, self.metric, self.record = model, metric, record
        self.scored: WeakKeyDictionary[Graph, Scores] = WeakKeyDictionary()
        self.seconds = 0.0
        self.pairs: dict[str, tuple[Tensor, Tensor]] = {}  # by target, the scores of its inliers and its outliers

    def aside(self) -> Evaluation:
        """One that records nothing, and knows the scores so far."""
        other = Evaluation(self.model, self.metric)
        other.scored.update(self.scored)
        return other

    def scores(self, graph: Graph) -> Scores:
        if graph not in self.scored:
            started = time.perf_counter()
            self.scored[graph] = self.model.score(graph) if self.record else self.model.detect(graph)
            self.seconds += time.perf_counter() - started
            if self.record:
                self.record(graph, self.scored[graph])
        return self.scored[graph]

    def held_out(self, graph: Graph) -> Scores:
        """Of a source graph, with a committee's predictions as they were without each node's label."""
        scores, held_out = self.scores(graph), self.model.held_out
        return replace(scores, logits=held_out.within(graph, scores.logits)) if held_out else scores

    def pooled(self, group: Iterable[Nodes], column: str = "score") -> Tensor:
        return torch.cat([getattr(self.scores(nodes.graph), column)[nodes.index] for nodes in group])

    def figures(self, test: Test) -> dict[str, Any]:
        logits = ((self.held_out(nodes.graph).logits, nodes) for nodes in test.held_out)
        id_score = pooled_metric(self.metric, logits)
        targets = {name: self._figures(name, test.targets[name]) for name in test.targets}
        return {"id_metric": self.metric, "id_score": id_score, "targets": targets, "mean": mean_of(targets.values())}

    def _figures(self, name: str, target: Target) -> dict[str, float]:
        self.pairs[name] = self.pooled(target.inliers), self.pooled(target.outliers)
        return detection_metrics(*self.pairs[name]) | {
            "flagged": self.pooled(target.outliers, "flagged").double().mean().item(),
            "false_alarms": self.pooled(target.inliers, "flagged").double().mean().item(),
        }


def planted_faults(model: Model, development: Development) -> tuple[dict[str, dict[str, float]], list[str]]:
    """How well the model finds each, and a note on those that it does not."""
    found = Evaluation(model, development.metric).figures(planted(development, model.settings["seed"]))["targets"]
    missed = [name for name, row in found.items() if row["auroc"] < CHANCE]
    note = f"on this graph the detector is near chance for {', '.join(missed)}; do not rely on it to find them"
    return found, [note] if missed else []


def mean_of(rows: Iterable[dict[str, Any]]) -> dict[str, float]:
    rows = list(rows)
    return {key: fmean(row[key] for row in rows) for key in (rows[0] if rows else ())}
