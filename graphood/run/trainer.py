"""A quiet Lightning trainer for `Stepwise` modules."""

import logging
import warnings
from dataclasses import dataclass
from typing import Any, Literal

import torch
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.pytorch import Callback, LightningModule, Trainer
from tqdm import tqdm

from graphood.data.sampling import Batches, EveryRound
from graphood.errors import GraphoodError
from graphood.fit.method import Stepwise
from graphood.graph import Graph
from graphood.metrics import require_finite
from graphood.run.tracking import Tracker


@dataclass
class Hardware:
    """`auto` is a CUDA GPU if there is one, else the CPU."""

    accelerator: Literal["auto", "cpu", "cuda"]

    def __post_init__(self) -> None:
        if self.accelerator == "auto":
            self.accelerator = "cuda" if torch.cuda.is_available() else "cpu"
        if self.accelerator == "cuda" and not torch.cuda.is_available():
            raise GraphoodError("trainer=gpu needs a CUDA device, and torch finds none")

    @property
    def device(self) -> torch.device:
        return torch.device("cpu") if self.accelerator == "cpu" else torch.device("cuda", 0)

    def fit(self, module: Stepwise, item: Batches | Graph, tracker: Tracker) -> None:
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")  # advice on loaders and modes that we do not use
            Trainer(
                accelerator=self.accelerator,
                devices=1,
                plugins=[LightningEnvironment()],  # one process, inside a Slurm job too
                max_epochs=module.rounds,
                logger=tracker,
                log_every_n_steps=1,
                callbacks=[Watch(tracker)],
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
            ).fit(module, datamodule=EveryRound(item))


class Watch(Callback):
    """Logs what each round returns, ends a run that diverges, and draws a bar on a terminal."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.bar = tqdm(total=trainer.max_epochs, desc=type(module).__name__, unit="round", leave=False, disable=None)

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any) -> None:
        round_number = trainer.current_epoch + 1
        for name, value in outputs.items():
            require_finite(torch.as_tensor(value), f"the values of {name} in round {round_number}")
        self.tracker.log_metrics({"round": round_number, **outputs})
        self.bar.update()

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.bar.close()

    def on_exception(self, trainer: Trainer, module: LightningModule, exception: BaseException) -> None:
        if hasattr(self, "bar"):
            self.bar.close()
