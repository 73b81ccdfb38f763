"""The hardware, and a quiet Lightning trainer for `Stepwise` modules."""

import os
import pickle
import signal
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins.environments import LightningEnvironment
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.utilities.exceptions import SIGTERMException
from torch.multiprocessing import ProcessExitedException, ProcessRaisedException

from graphood.data.module import EveryRound
from graphood.data.sampling import Batches
from graphood.errors import GraphoodError
from graphood.fit.callbacks import AtomicFiles, KeepSigterm, OwnNoise, Resumable, Watch
from graphood.fit.method import Stepwise
from graphood.graph import Graph
from graphood.jobs.logs import Tracker
from graphood.options import Count


@dataclass
class Hardware:
    """`auto` is a CUDA GPU if there is one, else the CPU. `devices=None` is all GPUs, or two processes on the CPU."""

    accelerator: Literal["auto", "cpu", "cuda", "mps"]
    devices: Count | None = 1
    mixed_precision: bool | None = None
    index: int = 0  # of this process's device

    def __post_init__(self) -> None:
        gpus = torch.cuda.device_count()
        if self.accelerator == "auto":
            self.accelerator = "cuda" if gpus else "cpu"
        if self.accelerator == "cuda" and not gpus:
            raise GraphoodError("trainer=gpu needs a CUDA device, and torch finds none")
        if self.accelerator == "mps" and not torch.backends.mps.is_available():
            raise GraphoodError("trainer=mps needs an Apple GPU, and torch finds none")
        self.processes = self.devices or (gpus if self.accelerator == "cuda" else 2)
        if self.processes > (most := {"cuda": gpus, "mps": 1}.get(self.accelerator, self.processes)):
            raise GraphoodError(f"trainer.devices={self.processes}, but torch finds {most}")
        if self.mixed_precision is None:
            self.mixed_precision = self.accelerator == "cuda" and torch.cuda.is_bf16_supported(
                including_emulation=False
            )

    @property
    def device(self) -> torch.device:
        return torch.device("cpu") if self.accelerator == "cpu" else torch.device(self.accelerator, self.index)

    def alone(self, rank: int = 0) -> Hardware:
        """One of the devices, for work that is not shared out."""
        return replace(self, devices=1, index=self.index + rank)

    def fit(self, module: Stepwise, item: Batches | Graph, tracker: Tracker, resume: Resumable | None = None) -> None:
        progress = resume.progress() if resume else None
        shared = self.processes > 1
        watch = Watch(Tracker() if shared else tracker)  # a log cannot follow into other processes
        callbacks: list[Callback] = [watch, KeepSigterm(), *[OwnNoise(torch.initial_seed())] * shared]
        module.mixed_precision = bool(self.mixed_precision)
        with _quietly(), TemporaryDirectory() as empty:
            trainer = Trainer(
                default_root_dir=empty,  # under Slurm, Lightning would go on from any hpc_ckpt file that it finds there
                accelerator=self.accelerator,
                devices=[self.index] if self.accelerator == "cuda" and not shared else self.processes,
                # Alternating optimisers leave most weights out of each step.
                strategy="ddp_spawn_find_unused_parameters_true" if shared else "auto",
                use_distributed_sampler=False,
                plugins=[LightningEnvironment(), AtomicFiles()],  # our own processes, inside a Slurm job too
                max_epochs=module.rounds,
                logger=watch.tracker,
                log_every_n_steps=1,
                callbacks=callbacks + ([resume] if resume else []),
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
            )
            try:
                trainer.fit(module, datamodule=EveryRound(item), ckpt_path=progress)
            finally:
                _dismantle(trainer, module)
        for row in module.rounds_logged if shared else ():
            tracker.log_metrics(row)

    def map[T](self, work: Callable[[Hardware, str], T], names: Sequence[str]) -> list[T]:
        """`work(device, name)` for each name, shared out among the devices."""
        if (ranks := min(self.processes, len(names))) <= 1:
            return [work(self.alone(), name) for name in names]
        with TemporaryDirectory() as folder, _quietly():
            fabric = Fabric(
                accelerator=self.accelerator, devices=ranks, strategy="ddp_spawn", plugins=LightningEnvironment()
            )
            fabric.launch(_share, self, work, names, Path(folder))  # type: ignore[arg-type]
            return [pickle.loads(Path(folder, str(number)).read_bytes()) for number in range(len(names))]


def _dismantle(trainer: Trainer, module: Stepwise) -> None:
    """Lightning's objects refer to each other, so the optimisers and the graph would stay until Python's next sweep."""
    module.trainer = None
    for part in (trainer.strategy, trainer.fit_loop.epoch_loop, trainer.fit_loop, trainer):
        vars(part).clear()


def _share(fabric: Fabric, hardware: Hardware, work: Callable[..., Any], names: Sequence[str], folder: Path) -> None:
    """Results go through files, because Fabric returns only the first process's."""
    for number in range(fabric.global_rank, len(names), fabric.world_size):
        (folder / str(number)).write_bytes(pickle.dumps(work(hardware.alone(fabric.local_rank), names[number])))


@contextmanager
def _quietly() -> Iterator[None]:
    environment, on_interrupt = dict(os.environ), signal.getsignal(signal.SIGINT)
    os.environ.setdefault("PYTHONWARNINGS", "ignore")
    os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")  # advice on loaders and modes that we do not use
            yield
    except SystemExit as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            signal.signal(signal.SIGINT, on_interrupt)  # Lightning has turned Ctrl-C off, which a notebook would keep
        elif not isinstance(error, SIGTERMException):
            raise  # a launcher has requeued the job
        raise KeyboardInterrupt from error
    except (ProcessRaisedException, ProcessExitedException) as error:
        kind, _, message = str(error).strip().splitlines()[-1].partition(": ")
        raise GraphoodError(
            message if kind.startswith("graphood.") else f"a process failed: {kind} {message}"
        ) from error
    finally:
        for name in os.environ.keys() - environment.keys():  # Lightning leaves its port and thread count behind
            del os.environ[name]
