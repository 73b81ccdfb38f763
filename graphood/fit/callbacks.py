"""What happens around each round: logging, and keeping enough to go on after a kill."""

import logging
import signal
import threading
import time
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO
from tqdm import tqdm

from graphood.data.scenario import stream
from graphood.errors import GraphoodError
from graphood.jobs.logs import Tracker
from graphood.metrics import require_finite
from graphood.nn.storage import load_tensors, save_tensors

LEAST_INTERVAL = 0.25  # seconds between two saves; a shorter round is quicker to repeat than to keep

# On import, because every process of a fit imports this file.
for _name in ("lightning.pytorch", "lightning.fabric", "torch.multiprocessing.spawn"):
    logging.getLogger(_name).setLevel(logging.ERROR)


class Watch(Callback):
    """Logs what each round returns, ends a run that diverges, and draws a bar on a terminal."""

    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        for row in module.rounds_logged:  # those before a restart
            self.tracker.log_metrics(row)
        self.bar = tqdm(
            initial=trainer.current_epoch,
            total=trainer.max_epochs,
            desc=type(module).__name__,
            unit="round",
            leave=False,
            disable=None if trainer.is_global_zero else True,
        )

    def on_train_batch_end(self, trainer: Trainer, module: Any, outputs: Any, *_: Any) -> None:
        row: dict[str, Any] = {"round": trainer.current_epoch + 1}
        for name, value in outputs.items():
            values = require_finite(torch.as_tensor(value).cpu(), f"the values of {name} in round {row['round']}")
            row[name] = values if torch.is_tensor(value) else value
        module.rounds_logged.append(row)
        self.tracker.log_metrics(row)
        self.bar.update()

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        self.bar.close()

    def on_exception(self, trainer: Trainer, module: Any, exception: BaseException) -> None:
        if hasattr(self, "bar"):
            self.bar.close()


class OwnNoise(Callback):
    """Each process draws other random numbers, and the same ones after a restart."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        purpose = f"round {trainer.current_epoch} of process {trainer.global_rank}"
        torch.manual_seed(int(stream(self.seed, purpose).integers(2**63)))


class KeepSigterm(Callback):
    """Under Slurm, submitit lets SIGTERM pass and waits for the signal to requeue. Lightning would end the job."""

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        if self.handler:
            signal.signal(signal.SIGTERM, self.handler)

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        handler, main = signal.getsignal(signal.SIGTERM), threading.current_thread() is threading.main_thread()
        self.handler = handler if main and callable(handler) else None


class Resumable(Callback):
    """Keeps Lightning's checkpoint of the last round, with the state of the random numbers."""

    def __init__(self, path: Path, data_hash: str) -> None:
        self.path, self.data_hash = path, data_hash
        self.noise: dict[str, torch.Tensor] = {}

    def progress(self) -> Path | None:
        """The checkpoint to go on from, if there is one."""
        if not self.path.exists():
            return None
        if load_tensors(self.path).get("data_hash") != self.data_hash:
            raise GraphoodError(
                f"the data has changed since {self.path} was saved; put it back to resume, or delete that file"
            )
        return self.path

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.saved = time.monotonic()

    def on_train_batch_start(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if self.noise and trainer.world_size == 1:
            torch.set_rng_state(self.noise["cpu"])
            if module.device.type in self.noise.keys() - {"cpu"}:  # the run may have begun on another kind of device
                torch.get_device_module(module.device).set_rng_state(self.noise[module.device.type], module.device)
        self.noise = {}

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        # A restart must have a round left.
        last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs
        if not last and trainer.strategy.broadcast(time.monotonic() - self.saved >= LEAST_INTERVAL):
            trainer.save_checkpoint(self.path)
            self.saved = time.monotonic()

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        checkpoint["data_hash"] = self.data_hash
        checkpoint["noise"] = {"cpu": torch.get_rng_state()}
        if module.device.type != "cpu":
            checkpoint["noise"][module.device.type] = torch.get_device_module(module.device).get_rng_state(
                module.device
            )

    def on_load_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        self.noise = checkpoint["noise"]
        if trainer.is_global_zero:
            print(f"Resuming after round {checkpoint['epoch'] + 1} of {trainer.max_epochs}.", flush=True)


class AtomicFiles(TorchCheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        save_tensors(Path(path), checkpoint)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return load_tensors(Path(path))
