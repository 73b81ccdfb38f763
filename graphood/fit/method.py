"""What every training module has in common."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn

from graphood.data.dataset import Nodes
from graphood.data.scenario import Development
from graphood.metrics import CLASSIFICATION_METRICS, require_finite
from graphood.nn.backbones import Backbone


class Stepwise(LightningModule):
    """A module that takes its own optimiser steps, many in each of `rounds` calls of `training_step`.

    The dict that a call returns is logged: numbers as curves and vectors as histograms.
    """

    def __init__(self, rounds: int) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.rounds = rounds

    def descend(self, optimizer: Any, loss: Any) -> Tensor:
        optimizer.zero_grad()
        self.manual_backward(loss)
        optimizer.step()
        return loss.detach()

    def snapshot(self) -> dict[str, Tensor]:
        return {name: value.clone() for name, value in self.state_dict().items()}


class Method(Stepwise):
    """Trains a backbone, and perhaps its detector, on `Batches`. `notes` are shown beside the results."""

    needs_exposure = False

    def __init__(self, backbone: Backbone, detector: nn.Module, rounds: int) -> None:
        super().__init__(rounds)
        self.backbone, self.detector = backbone, detector
        self.notes: list[str] = []

    def check(self, development: Development) -> None:
        """Refuse, before any training, data that lacks what the method needs."""

    def energies(self) -> tuple[dict[str, Tensor], dict[str, float]]:
        """Named energies of training nodes, and named thresholds, to draw after fitting."""
        return {}, {}

    def validation_score(self, development: Development) -> float:
        with frozen(self.backbone):
            outputs = [(self.backbone(nodes.graph), nodes) for nodes in development.validation]
        return pooled_metric(development.metric, outputs) or 0.0


@contextmanager
def frozen(module: nn.Module) -> Iterator[None]:
    """No gradients, and BatchNorm's statistics stay put."""
    was_training = module.training
    module.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        module.train(was_training)


def means(steps: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    """The mean of each named loss over some steps."""
    return {name: torch.stack([step[name].detach() for step in steps]).mean() for name in (steps[0] if steps else ())}


def pooled_metric(metric: str, outputs: Iterable[tuple[Tensor, Nodes]]) -> float | None:
    """A classification metric over the labelled nodes of all graphs together, given each graph's logits."""
    pairs = [(logits[known.index], known.y) for logits, nodes in outputs if len(known := nodes.labelled())]
    if not pairs:
        return None
    logits, y = (torch.cat(column) for column in zip(*pairs, strict=True))
    return CLASSIFICATION_METRICS[metric](require_finite(logits, "the logits"), y.to(logits.device))
