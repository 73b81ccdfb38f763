"""The devices of a run, and the recipe for its Trainers. Lightning is imported only once something is fitted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import torch

from graphood.errors import GraphoodError
from graphood.fit.cluster import Cluster
from graphood.graph.rows import sharing
from graphood.options import Count


@dataclass
class Fitter:
    """`auto` is a CUDA GPU if there is one, else the CPU. `devices=None` is all GPUs, or two processes on the CPU;
    or, under torchrun or Slurm, the processes that were started.

    A Trainer serves one fit, so its class, its further `options` and its `callbacks` come from calls.
    """

    accelerator: Literal["auto", "cpu", "cuda", "gpu", "mps"] = "auto"
    devices: Count | None = 1
    mixed_precision: bool | None = None
    trainer: Callable[[], Any] | None = None
    options: Callable[[], dict[str, Any]] = dict
    callbacks: Callable[[], Mapping[str, Any]] = dict
    customised: bool = False  # whether the user gave any options or callbacks
    logger: Any = field(default=None, repr=False)
    folder: Path | None = None  # for what callbacks write
    index: int = 0  # of this process's device

    def __post_init__(self) -> None:
        gpus = torch.cuda.device_count()
        if self.accelerator in ("auto", "gpu"):
            self.accelerator = "cuda" if gpus or self.accelerator == "gpu" else "cpu"
        if self.accelerator == "cuda" and not gpus:
            raise GraphoodError("trainer=gpu needs a CUDA device, and torch finds none")
        if self.accelerator == "mps" and not torch.backends.mps.is_available():
            raise GraphoodError("trainer=mps needs an Apple GPU, and torch finds none")
        self.cluster = None if self.devices else Cluster.found()
        self.processes = self.devices or (gpus if self.accelerator == "cuda" else 2)
        if self.cluster:
            self.processes, self.index = self.cluster.size, self.cluster.local_rank
        if (local := self.cluster.local_size if self.cluster else self.processes) > (
            most := {"cuda": gpus, "mps": 1}.get(self.accelerator, local)
        ):
            raise GraphoodError(f"trainer.devices={local}, but torch finds {most}")
        if self.mixed_precision is None:
            on_gpu = self.accelerator == "cuda"
            self.mixed_precision = on_gpu and torch.cuda.is_bf16_supported(including_emulation=False)

    @property
    def device(self) -> torch.device:
        return torch.device("cpu") if self.accelerator == "cpu" else torch.device(self.accelerator, self.index)

    def alone(self, rank: int = 0) -> Fitter:
        """One of the devices, for work that is not shared out."""
        return replace(self, devices=1, index=self.index + rank)

    def unlogged(self) -> Fitter:
        return replace(self, logger=None)

    def check(self) -> None:
        """Refuse, before any work, what a Trainer would."""
        if self.customised:
            from graphood.fit.trainer import check

            check(self)

    def fit(self, module: Any, data: Any, resume: Any = None) -> None:
        """`data` is a `GraphDataModule`, or the `Graph` that an adapter's module trains on."""
        from graphood.fit.trainer import fit

        with sharing.set(False):  # each process has samples of its own
            fit(self, module, data, resume)

    def map[T](self, work: Callable[[Fitter, str], T], names: Sequence[str]) -> list[T]:
        """`work(device, name)` for each name, shared out among the devices."""
        if self.cluster or min(self.processes, len(names)) <= 1:  # a cluster shares out rows
            return [work(self.alone(), name) for name in names]
        from graphood.fit.trainer import share_out

        return share_out(self.unlogged(), work, names)
