"""`memory_limit`: work that would pass it goes on with its arrays on disk."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import torch
from platformdirs import user_cache_path

from graphood.errors import GraphoodError
from graphood.graph.disk import Scratch, scratch
from graphood.graph.spill import Spill
from graphood.memory import address_space, free_bytes, own_bytes, require_memory

A_NODE, A_FEATURE, AN_EDGE = 1200, 8, 72  # bytes that a job holds at its peak; a feature is of one node
CPU = torch.device("cpu")


@dataclass
class Budget:
    """Of one job. With no `limit`, it may use what is free."""

    limit: int | None
    folder: Path
    ending: ExitStack

    @property
    def left(self) -> int:
        return min(free_bytes(CPU), self.limit - own_bytes()) if self.limit else free_bytes(CPU)

    def move_to_disk(self, needed: float, work: str, remedy: str) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise GraphoodError(f"{work} needs scratch_dir={self.folder}, which cannot be made: {error}") from error
        if needed > (free := shutil.disk_usage(self.folder).free):
            raise GraphoodError(
                f"{work} needs about {needed / 2**30:,.1f} GiB, which is more than the memory, and the disk of"
                f" scratch_dir={self.folder} has {free / 2**30:,.1f} GiB free; name another, or {remedy}"
            )
        if scratch.get() is None:
            store = Scratch(self.folder, max(1, own_bytes() + self.left))
            self.ending.enter_context(scratch.set(store))
            self.ending.enter_context(Spill(store))


_budget: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextmanager
def limited(limit: int | None = None, folder: Path | None = None) -> Iterator[None]:
    """The default folder is not the system's temporary one, which often lies in memory."""
    with ExitStack() as ending, _budget.set(Budget(limit, folder or user_cache_path("graphood"), ending)):
        yield


def make_room(needed: float, work: str, remedy: str, device: torch.device = CPU, later: float = 0) -> None:
    """For work that needs so many bytes, and perhaps more `later`: in memory, or else on disk, or else not at all."""
    if (budget := _budget.get()) is None or device != CPU or address_space() is not None:  # maps count against that
        require_memory(needed, work, remedy, device)
    elif needed + later > budget.left or scratch.get():
        budget.move_to_disk(needed + later, work, remedy)


def job_bytes(nodes: float, features: float, edges: float) -> float:
    """An estimate that errs high. `features` counts those of all nodes."""
    return A_NODE * nodes + A_FEATURE * features + AN_EDGE * edges
