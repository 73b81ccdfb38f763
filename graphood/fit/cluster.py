"""Processes that torchrun or Slurm has started, on one machine or several. They talk through `torch.distributed`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch

from graphood.errors import GraphoodError
from graphood.files import environment
from graphood.graph.rows import sharing

LOST = re.compile(r"Connection (closed|reset)|Broken pipe|Socket closed|Timed out|NCCL")
# The sizes of the whole and of this machine's part, and the place in that. Only `srun` sets a step's variables.
VARIABLES = {
    "torchrun": ("WORLD_SIZE", "LOCAL_WORLD_SIZE", "LOCAL_RANK"),
    "slurm": ("SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE", "SLURM_LOCALID"),
}


class Cluster(NamedTuple):
    """This process's place."""

    launcher: str
    size: int
    local_size: int
    local_rank: int

    @classmethod
    def found(cls) -> Cluster | None:
        for launcher, names in VARIABLES.items():
            if all(name in os.environ for name in names) and int(os.environ[names[0]]) > 1:
                return cls(launcher, *(int(re.split(r"\D", os.environ[name])[0]) for name in names))  # 4(x2) is 4
        return None

    def plugin(self) -> Any:
        from lightning.fabric.plugins.environments import SLURMEnvironment, TorchElasticEnvironment

        if self.launcher == "torchrun":
            return TorchElasticEnvironment()
        if "SLURM_NTASKS_PER_NODE" not in os.environ:
            raise GraphoodError("Lightning needs the number of tasks on each node; give Slurm --ntasks-per-node")
        return SLURMEnvironment(auto_requeue=False)

    @contextmanager
    def joined(self, device: torch.device) -> Iterator[int]:
        """Gives the rank. Within, every process must do the same, and they share out the rows of each layer."""
        if self.size % self.local_size:
            raise GraphoodError(f"{self.size} processes were started, and every machine must have as many of them")
        place = self.plugin()
        if device.type == "cuda":
            torch.cuda.set_device(device)
        with environment(MASTER_ADDR=place.main_address, MASTER_PORT=str(place.main_port)):
            backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
            torch.distributed.init_process_group(backend, rank=place.global_rank(), world_size=self.size)
        try:
            with sharing.set(True):
                yield place.global_rank()
                torch.distributed.barrier()
        except RuntimeError as error:
            if not LOST.search(str(error)):
                raise
            raise GraphoodError(
                "another process of this job has stopped; once its cause is mended, the same command goes on"
            ) from error
        finally:
            torch.distributed.destroy_process_group()


def of_all[T](value: T) -> list[T]:
    """Each process's, by rank."""
    values = [value] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(values, value)
    return values
