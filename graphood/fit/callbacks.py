"""What happens around each round: keeping enough to go on after a kill."""

import logging
import signal
import threading
import time
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO

from graphood.data.scenario import stream
from graphood.errors import GraphoodError
from graphood.fit.curves import replay
from graphood.nn.storage import load_tensors, save_tensors

LEAST_INTERVAL = 0.25  # seconds between two saves; a shorter round is quicker to repeat than to keep

# On import, because every process of a fit imports this file.
for _name in ("lightning.pytorch", "lightning.fabric", "torch.multiprocessing.spawn"):
    logging.getLogger(_name).setLevel(logging.ERROR)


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
    """Keeps Lightning's checkpoint of the last round. A quick round is not worth a file."""

    def __init__(self, path: Path, data_hash: str) -> None:
        self.path, self.data_hash = path, data_hash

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
        replay(trainer.logger, module.history)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        # A restart must have a round left.
        last = trainer.should_stop or trainer.current_epoch + 1 == trainer.max_epochs or module.out_of_steps
        if not last and trainer.strategy.broadcast(time.monotonic() - self.saved >= LEAST_INTERVAL):
            trainer.save_checkpoint(self.path)
            self.saved = time.monotonic()

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        checkpoint["data_hash"] = self.data_hash

    def on_load_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        if trainer.is_global_zero:
            print(f"Resuming after round {checkpoint['epoch'] + 1} of {module.rounds}.", flush=True)


class AtomicFiles(TorchCheckpointIO):
    """Checkpoints are written whole, and loaded without running code."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        save_tensors(Path(path), checkpoint)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return load_tensors(Path(path))
