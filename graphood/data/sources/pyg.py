"""Any node classification data set of PyTorch Geometric."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphood.data.dataset import UNKNOWN, Dataset
from graphood.errors import GraphoodError
from graphood.graph import Graph


@dataclass
class Pyg:
    """`data()` gives a `Data`, or a data set of one."""

    data: Callable[[], Any]

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        try:
            data = self.data()
        except Exception as error:  # another library's code, with the user's arguments
            raise GraphoodError(f"dataset.data cannot be loaded: {error}") from error
        if not hasattr(data, "edge_index") or hasattr(data, "len"):
            if len(data) != 1:
                raise GraphoodError(f"dataset.data must hold one graph, and holds {len(data)}")
            data = data[0]
        if any(getattr(data, name, None) is None for name in ("x", "edge_index")):
            raise GraphoodError("the PyG data needs node features in x, and edges in edge_index")
        graph = Graph.from_pyg(data)
        return replace(Dataset.of(graph, _labels(data, graph.num_nodes)), public_split=_split(data))


def _labels(data: Any, size: int) -> Tensor:
    if data.y is None:
        return torch.full((size,), UNKNOWN)
    y = data.y.detach().cpu().double().nan_to_num(UNKNOWN).clamp(min=UNKNOWN)
    if y.numel() != size or not torch.equal(y, y.round()):
        raise GraphoodError(f"the PyG data needs one class number a node in y, and has {tuple(data.y.shape)} values")
    return y.long().flatten()


def _split(data: Any) -> dict[str, Tensor]:
    """Of several splits, the first. With no validation mask, the nodes outside the training mask serve."""
    given = {name: getattr(data, f"{name}_mask", None) for name in ("train", "val", "test")}
    masks = {name: mask.cpu().bool().reshape(len(mask), -1)[:, 0] for name, mask in given.items() if mask is not None}
    if "train" not in masks:
        return {}
    validation = masks.get("val", ~masks["train"]) & ~masks["train"]
    test = masks.get("test", ~validation) & ~validation & ~masks["train"]
    parts = {"train": masks["train"], "validation": validation, "test": test}
    return {name: mask.nonzero().flatten() for name, mask in parts.items()}
