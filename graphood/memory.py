"""How much memory there is, and refusing work that cannot fit in it."""

import resource
from pathlib import Path

import psutil
import torch

from graphood.errors import GraphoodError

CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def free_bytes(device: torch.device) -> int:
    """The least of what the machine, the container and `ulimit -v` leave."""
    if device.type == "cuda":
        idle = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)  # torch's own spare blocks
        return torch.cuda.mem_get_info(device)[0] + idle
    used, free = psutil.Process().memory_info(), [psutil.virtual_memory().available]
    limits = (path.read_text().strip() for path in CGROUP_LIMITS if path.is_file())
    free += [int(limit) - used.rss for limit in limits if limit.isdigit()]
    if (most := address_space()) is not None:
        free.append(most - used.vms)
    return max(0, min(free))


def address_space() -> int | None:
    """What `ulimit -v` allows."""
    return None if (most := resource.getrlimit(resource.RLIMIT_AS)[0]) == resource.RLIM_INFINITY else most


def own_bytes(process: psutil.Process | None = None) -> int:
    """Less the pages of mapped files, which the system takes back when it needs them."""
    used = (process or psutil.Process()).memory_info()
    return used.rss - getattr(used, "shared", 0)


def require_memory(needed: float, work: str, remedy: str, device: torch.device | None = None) -> None:
    if needed > (free := free_bytes(device or torch.device("cpu"))):
        raise GraphoodError(
            f"{work} needs about {needed / 2**30:,.1f} GiB, and {free / 2**30:.1f} GiB are free; {remedy}"
        )
