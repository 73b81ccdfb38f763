"""How well a model tells shifted nodes from in-distribution ones."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from graphood.data.dataset import Nodes
from graphood.data.scenario import Development, Target, Test
from graphood.data.shifts.probes import planted, probes
from graphood.fit.method import pooled_metric
from graphood.graph import Graph
from graphood.metrics import detection_metrics
from graphood.run.model import Model, Scores

CHANCE = 0.6  # a lower AUROC is of no use


class Evaluation:
    """Scores each graph once, when it is first asked for."""

    def __init__(self, model: Model, metric: str) -> None:
        self.model, self.metric = model, metric
        self.scored: dict[Graph, Scores] = {}

    def scores(self, graph: Graph) -> Scores:
        if graph not in self.scored:
            self.scored[graph] = self.model.score(graph)
        return self.scored[graph]

    def pooled(self, group: Iterable[Nodes], column: str = "score") -> Tensor:
        return torch.cat([getattr(self.scores(nodes.graph), column)[nodes.index] for nodes in group])

    def figures(self, test: Test) -> dict[str, Any]:
        logits = ((self.scores(nodes.graph).logits, nodes) for nodes in test.held_out)
        id_score = pooled_metric(self.metric, logits)
        targets = {name: self._figures(target) for name, target in test.targets.items()}
        return {"id_metric": self.metric, "id_score": id_score, "targets": targets, "mean": mean_of(targets.values())}

    def _figures(self, target: Target) -> dict[str, float]:
        return detection_metrics(self.pooled(target.inliers), self.pooled(target.outliers)) | {
            "flagged": self.pooled(target.outliers, "flagged").double().mean().item(),
            "false_alarms": self.pooled(target.inliers, "flagged").double().mean().item(),
        }


def validation_test(development: Development, seed: int) -> Test:
    """Validation nodes against synthetic shifts. It holds no test data, so a sweep may choose by it."""
    targets = {
        name: Target((Nodes.unlabelled(graph),), development.validation) for name, graph in probes(development, seed)
    }
    return Test(development.validation, targets)


def planted_faults(model: Model, development: Development) -> tuple[dict[str, dict[str, float]], list[str]]:
    """How well the model finds each, and a note on those that it does not."""
    found = Evaluation(model, development.metric).figures(planted(development, model.settings["seed"]))["targets"]
    missed = [name for name, row in found.items() if row["auroc"] < CHANCE]
    note = f"on this graph the detector is near chance for {', '.join(missed)}; do not rely on it to find them"
    return found, [note] if missed else []


def mean_of(rows: Iterable[dict[str, Any]]) -> dict[str, float]:
    rows = list(rows)
    return {key: fmean(row[key] for row in rows) for key in (rows[0] if rows else ())}
