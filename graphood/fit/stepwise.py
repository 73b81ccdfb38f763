"""The base of every Lightning module here: it takes its own optimiser steps, many in each epoch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from lightning.pytorch import LightningModule
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from graphood.data.module import Measured
from graphood.data.pooling import pooled_metric
from graphood.errors import GraphoodError
from graphood.fit.curves import log_histograms, scalars
from graphood.graph import Graph
from graphood.metrics import require_finite
from graphood.nn.stateful import Stateful

Scheduler = Callable[[Optimizer], LRScheduler]
PRECISIONS = ("32-true", "bf16-mixed")
UNSET = (None, 1000)  # a Trainer's max_epochs, if it was given none


class Prediction(NamedTuple):
    """What `Trainer.predict` gives for each graph."""

    logits: Tensor  # N x classes
    score: Tensor | None = None  # N; higher is more out-of-distribution


class Stepwise(Stateful, LightningModule):
    """An epoch of Lightning's is a *round* of many optimiser steps, because a small graph's step costs less than a turn
    of its loop. `global_step` counts the steps.

    The module ends after `rounds`, unless the Trainer has `max_epochs` or `max_steps`. `scheduler(optimizer)` is
    stepped after each round. Under `bf16-mixed` only what lies in `low_precision` runs in bfloat16.
    """

    takes_labels = False  # if not, `training_step` gets a Graph in place of Batches

    def __init__(self, rounds: int, scheduler: Scheduler | None = None) -> None:
        super().__init__()
        self.automatic_optimization = False
        self._rounds, self._scheduler = rounds, scheduler
        self._mixed_precision = False
        self._noise: dict[str, Tensor] = {}
        self.history: list[dict[str, Any]] = []  # what each round logged

    @property
    def rounds(self) -> int:
        return self._rounds

    def setup(self, stage: str) -> None:
        if (precision := self.trainer.precision) not in PRECISIONS:
            raise GraphoodError(f"precision={precision} is not safe for sparse products; use {' or '.join(PRECISIONS)}")

    def scheduled(self, *optimizers: Optimizer) -> Any:
        """For `configure_optimizers` to return."""
        return list(optimizers), [self._scheduler(one) for one in optimizers] if self._scheduler else []

    def descend(self, optimizer: Any, loss: Any) -> Tensor:
        """One step, unless `max_steps` are taken."""
        if not self.out_of_steps:
            optimizer.zero_grad()
            self.manual_backward(loss)
            optimizer.step()
            for config in self.trainer.lr_scheduler_configs:
                if config.interval == "step" and config.scheduler.optimizer is getattr(optimizer, "optimizer", None):
                    config.scheduler.step()
        return loss.detach()

    @property
    def out_of_steps(self) -> bool:
        return 0 <= self.trainer.max_steps <= self.trainer.global_step

    def end_round(self, figures: Mapping[str, Any]) -> None:
        """Log numbers as curves and vectors as histograms, and step the schedulers."""
        trainer, number = self.trainer, self.current_epoch + 1
        row = {"round": torch.tensor(float(number))} | {
            name: require_finite(torch.as_tensor(value).detach().cpu(), f"the values of {name} in round {number}")
            for name, value in figures.items()
        }
        self.history.append(row)
        self.log_dict(scalars(row), on_step=False, on_epoch=True, batch_size=1)
        log_histograms(trainer.loggers, row)
        for config in trainer.lr_scheduler_configs:
            if isinstance(config.scheduler, ReduceLROnPlateau):
                losses = [value for name, value in row.items() if name.startswith(("loss/", "adapt/"))]
                config.scheduler.step(row["round/id_score"] if config.scheduler.mode == "max" else sum(losses))
            elif config.interval == "epoch":
                config.scheduler.step()

    def on_train_batch_start(self, *_: Any) -> None:
        if self._noise and self.trainer.world_size == 1:
            torch.set_rng_state(self._noise["cpu"])
            if self.device.type in self._noise.keys() - {"cpu"}:  # the run may have begun on another kind of device
                torch.get_device_module(self.device).set_rng_state(self._noise[self.device.type], self.device)
        self._noise = {}

    def on_train_batch_end(self, *_: Any) -> None:
        if self.trainer.max_epochs in UNSET and self.trainer.max_steps < 0 and self.current_epoch + 1 >= self.rounds:
            self.trainer.should_stop = True

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """With the state of the random numbers, a resumed fit ends as an unbroken one does."""
        checkpoint["noise"] = {"cpu": torch.get_rng_state()}
        if self.device.type != "cpu":
            checkpoint["noise"][self.device.type] = torch.get_device_module(self.device).get_rng_state(self.device)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._noise = {name: state.cpu() for name, state in checkpoint["noise"].items()}

    def validation_step(self, batch: Measured) -> None:
        self.measure("val", batch)

    def test_step(self, batch: Measured) -> None:
        self.measure("test", batch)

    def predict_step(self, graph: Graph) -> Prediction:
        with self.evaluating():
            return Prediction(self(graph))

    def measure(self, stage: str, batch: Measured) -> None:
        """Logs `stage/loss`, and the data's metric as `stage/accuracy`."""
        with self.evaluating():
            outputs = [(self(nodes.graph), nodes.labelled()) for nodes in batch.nodes]
            if (figure := pooled_metric(batch.metric, outputs)) is None:
                return
            logits, y = torch.cat([out[nodes.index] for out, nodes in outputs]), torch.cat([n.y for _, n in outputs])
            known = y < logits.shape[1]
            loss = F.cross_entropy(logits[known], y[known]).item()
        self.log_dict({f"{stage}/loss": loss, f"{stage}/{batch.metric}": figure}, prog_bar=True, batch_size=1)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Outside inference mode, because a graph keeps its operators, and a later fit must be able to use them."""
        with torch.inference_mode(False), torch.no_grad(), self.full_precision():
            yield

    def full_precision(self) -> AbstractContextManager[Any]:
        """Sparse products, losses and scores are not safe in bfloat16."""
        return torch.autocast(self.device.type, enabled=False)

    def low_precision(self) -> AbstractContextManager[Any]:
        """For wide dense networks."""
        wanted = self._mixed_precision or self.trainer.precision == "bf16-mixed"
        return torch.autocast(self.device.type, torch.bfloat16, enabled=wanted, cache_enabled=False)

    def use_mixed_precision(self, wanted: bool) -> None:
        self._mixed_precision = wanted

    def snapshot(self) -> dict[str, Tensor]:
        """A copy of the weights and buffers, for `restore`."""
        return {name: value.detach().clone() for name, value in chain(self.named_parameters(), self.named_buffers())}

    def restore(self, snapshot: dict[str, Tensor]) -> None:
        self.load_state_dict(snapshot, strict=False)


def in_full_precision[M: Stepwise, B](training_step: Callable[[M, B], None]) -> Callable[[M, B], None]:
    """Takes a `training_step` out of the Trainer's autocast."""

    def step(self: M, batch: B) -> None:
        with self.full_precision():
            training_step(self, batch)

    return step


def means(steps: Sequence[dict[str, Tensor]]) -> dict[str, Tensor]:
    """The mean of each named loss over some steps."""
    return {name: torch.stack([step[name].detach() for step in steps]).mean() for name in (steps[0] if steps else ())}
