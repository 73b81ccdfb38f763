"""Where a result came from: the machine and the libraries."""

import platform
import re
import resource
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import torch

LIBRARIES = ("graphood", "torch", "lightning", "torch-geometric", "torchmetrics", "hydra-core", "numpy", "scipy")


def provenance(device: torch.device) -> dict[str, Any]:
    finished = datetime.now(UTC).isoformat()
    return {"finished": finished, "device": str(device), "peak_memory_bytes": _peak_memory(), "versions": versions()}


@cache
def versions() -> dict[str, str]:
    found = {name: found.version for name in LIBRARIES for found in distributions(name=name)}
    return {"python": platform.python_version(), **found}


def reset_peak_memory() -> None:
    """So that a sweep's job does not report an earlier one's peak. Only Linux can."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def _peak_memory() -> int:
    status = Path("/proc/self/status")  # Linux's getrusage would count the parent process's peak too
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+)", status.read_text())):
        return 1024 * int(peak[1])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if platform.system() == "Darwin" else 1024)
