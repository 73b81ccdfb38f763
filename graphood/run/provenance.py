"""Where a result came from: the machine, the libraries and the data."""

import hashlib
import platform
import re
import resource
from importlib.metadata import distributions
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from graphood.data.dataset import Dataset
from graphood.sparse import SparseMatrix

LIBRARIES = ("graphood", "torch", "lightning", "torch-geometric", "torchmetrics", "hydra-core", "numpy", "scipy")


def provenance(device: torch.device) -> dict[str, Any]:
    versions = {name: found.version for name in LIBRARIES for found in distributions(name=name)}
    return {
        "device": str(device),
        "peak_memory_bytes": _peak_memory(),
        "versions": {"python": platform.python_version(), **versions},
    }


def _peak_memory() -> int:
    """Of the whole process, so in a sweep the highest of its jobs so far."""
    if platform.system() == "Linux":  # where getrusage would count the parent process's peak too
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def data_hash(dataset: Dataset) -> str:
    digest = hashlib.sha256()
    for nodes in chain(dataset.sources, dataset.validation, *dataset.targets.values()):
        x, edges = nodes.graph.x, nodes.graph.edges
        features = (x.pattern.crow, x.pattern.col, x.values) if isinstance(x, SparseMatrix) else (x,)
        for tensor in (*features, edges.index, edges.weight, nodes.y):
            if tensor is not None:
                digest.update(tensor.contiguous().numpy().data)
    return digest.hexdigest()
