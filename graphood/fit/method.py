"""What every training module has in common."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn

from graphood.data.pooling import pooled_metric
from graphood.data.scenario import Development
from graphood.nn.backbones import Backbone
from graphood.nn.functional import frozen
from graphood.nn.stateful import Stateful


class Stepwise(Stateful, LightningModule):
    """A module that takes its own optimiser steps, many in each of `rounds` calls of `training_step`.

    The dict that a call returns is logged: numbers as curves and vectors as histograms.
    """

    def __init__(self, rounds: int) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.rounds = rounds
        self.rounds_logged: list[dict[str, Any]] = []
        self.mixed_precision = False  # the trainer sets it

    def descend(self, optimizer: Any, loss: Any) -> Tensor:
        # Lightning's wrapper adds hooks that nothing here uses, and a tenth to a small graph's step.
        optimizer = getattr(optimizer, "optimizer", optimizer)
        optimizer.zero_grad()
        self.manual_backward(loss)
        optimizer.step()
        return loss.detach()

    def low_precision(self) -> AbstractContextManager[Any]:
        """For wide dense networks. Sparse products, losses and scores are not safe in bfloat16."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed_precision)

    def snapshot(self) -> dict[str, Tensor]:
        """A copy of the weights and buffers, for `restore`."""
        return {name: value.detach().clone() for name, value in chain(self.named_parameters(), self.named_buffers())}

    def restore(self, snapshot: dict[str, Tensor]) -> None:
        self.load_state_dict(snapshot, strict=False)


class Method(Stepwise):
    """Trains a backbone, and perhaps its detector, on `Batches`. `notes` are shown beside the results."""

    needs_exposure = False
    needs_target = False  # whether it trains on the unlabelled target graph, which it then gets as its exposure nodes
    takes_samples = True
    trains_detector = True
    passes = 1  # of the backbone that a step holds at once

    def __init__(self, backbone: Backbone, detector: nn.Module, rounds: int) -> None:
        super().__init__(rounds)
        self.backbone, self.detector = backbone, detector
        self.takes_samples &= backbone.takes_samples
        self.notes: list[str] = []

    def check(self, development: Development) -> None:
        """Refuse, before any training, data that lacks what the method needs."""

    def attach(self, development: Development) -> None:
        """Make any weights whose shape follows from the data."""

    def energies(self) -> tuple[dict[str, Tensor], dict[str, float]]:
        """Named energies of training nodes, and named thresholds, to draw after fitting."""
        return {}, {}

    def validation_score(self, development: Development) -> float:
        self.share_statistics()
        with frozen(self.backbone):
            outputs = [(self.backbone(nodes.graph), nodes) for nodes in development.validation]
        return pooled_metric(development.metric, outputs) or 0.0

    def share_statistics(self) -> None:
        """BatchNorm's statistics differ between processes, and all must validate, and so choose, alike."""
        if self._trainer is not None and self.trainer.world_size > 1:
            for buffer in self.backbone.buffers():
                torch.distributed.broadcast(buffer, src=0)


def means(steps: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    """The mean of each named loss over some steps."""
    return {name: torch.stack([step[name].detach() for step in steps]).mean() for name in (steps[0] if steps else ())}
