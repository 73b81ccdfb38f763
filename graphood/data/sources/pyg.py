"""Any node classification data set of PyTorch Geometric, and a `Data` as people build it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphood.data.dataset import UNKNOWN, Dataset, Nodes
from graphood.data.predictions import with_predictions
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.graph.attributes import Attributes
from graphood.options import Location

MASKS = {"train": "train_mask", "validation": "val_mask", "test": "test_mask"}
SIGNS = ("-1", "1")
MOST_CLASSES = 100_000


@dataclass
class Pyg:
    """`data()` gives a `Data`, or a data set of one. `class_names` are a model's, if there is one."""

    data: Callable[[], Any]
    class_names: list[str] | None = None
    predictions: Location | None = None

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        try:
            data = self.data()
        except Exception as error:  # another library's code, with the user's arguments
            raise GraphoodError(f"dataset.data cannot be loaded: {error}") from error
        data = _one_graph(data)
        graph = graph_of(data)
        y, names = self._labels(data, graph.num_nodes)
        new = y[y >= len(self.class_names)].unique().tolist() if self.class_names else []
        notes = (f"y has classes that the model never saw, which count as errors: {str(new[:8])[1:-1]}",) if new else ()
        dataset = Dataset((Nodes.of(graph, y),), names, public_split=_split(data, graph.num_nodes), notes=notes)
        given = self.predictions
        return dataset if given is None else with_predictions(dataset, given, self.class_names or list(names))

    def _labels(self, data: Any, size: int) -> tuple[Tensor, tuple[str, ...]]:
        if data.y is None:
            return torch.full((size,), UNKNOWN), ()
        y = _tensor(data, "y").double()
        if (
            y.ndim == 2
            and len(y) == size
            and y.shape[1] > 1
            and ((y == 0) | (y == 1)).all()
            and y.sum(dim=1).max() == 1
        ):
            y = torch.where(y.any(dim=1), y.argmax(dim=1), torch.nan)  # one-hot
        known = y[~y.isnan()]
        if y.numel() != size or not torch.equal(known, known.round()) or (known >= MOST_CLASSES).any():
            raise GraphoodError(
                f"y must hold one class number, from 0, for each of the {size} nodes; its shape is {tuple(y.shape)}"
            )
        signs = known.unique().tolist() == [-1, 1] if self.class_names is None else tuple(self.class_names) == SIGNS
        if signs:
            return torch.where(y.abs() == 1, (y + 1) / 2, UNKNOWN).long().flatten(), SIGNS
        y = y.nan_to_num(UNKNOWN).clamp(min=UNKNOWN).long().flatten()
        return y, tuple(map(str, range(int(y.max()) + 1)))


def as_graph(data: Any) -> Graph:
    """Of a PyG `Data`, or a `Graph` as it is."""
    return data if isinstance(data, Graph) else graph_of(_one_graph(data))


def graph_of(data: Any) -> Graph:
    if any(getattr(data, name, None) is None for name in ("x", "edge_index")):
        raise GraphoodError("the PyG data needs node features in x, and edges in edge_index")
    x, dtype = _features(data)
    index = _tensor(data, "edge_index")
    index = index.T if index.ndim == 2 and len(index) != 2 else index.reshape(2, 0) if not index.numel() else index
    if index.ndim != 2 or len(index) != 2 or index.dtype == torch.bool or (index != index.long()).any():
        raise GraphoodError(f"edge_index must be two rows of node numbers; its shape is {tuple(index.shape)}")
    weight = None if data.edge_weight is None else _tensor(data, "edge_weight").float().flatten()
    graph = Graph.checked(x, index.contiguous(), weight)
    groups: tuple[dict[str, Any], ...] = ({}, {}, {})
    for name, value in data.items():
        if name not in ("x", "edge_index", "edge_weight", "y", "num_nodes", *MASKS.values()):
            numbers = torch.is_tensor(value) or (isinstance(value, np.ndarray) and value.dtype.kind in "biuf")
            value = torch.as_tensor(value).detach().cpu() if numbers else value
            rows = len(value) if numbers and value.ndim and value.layout == torch.strided else None
            of_edges = rows == len(graph.edges) and (name.startswith("edge") or rows != graph.num_nodes)
            groups[1 if of_edges else 0 if rows == graph.num_nodes else 2][name] = value
    return replace(graph, attributes=Attributes(groups[0], groups[1], groups[2], graph.edges, dtype))


def _one_graph(data: Any) -> Any:
    from torch_geometric.data import Data, HeteroData
    from torch_geometric.data import Dataset as Several

    if isinstance(data, Several | list | tuple):
        if len(data) != 1:
            raise GraphoodError(f"dataset.data must hold one graph, and holds {len(data)}")
        data = data[0]
    if isinstance(data, HeteroData):
        if len(data.node_types) != 1 or len(data.edge_types) != 1:
            types = f"{len(data.node_types)} node types and {len(data.edge_types)} edge types"
            raise GraphoodError(f"this HeteroData has {types}; graphood takes one of each, as to_homogeneous() gives")
        return Data(**{**data.node_stores[0], **data.edge_stores[0]})
    if not isinstance(data, Data):
        raise GraphoodError(f"a graph is a PyG Data, or tables of nodes and of edges, and not a {type(data).__name__}")
    return data


def _features(data: Any) -> tuple[Any, torch.dtype]:
    if scipy.sparse.issparse(data.x):
        return data.x, torch.float32
    x = _tensor(data, "x", dense=False)
    if x.ndim not in (1, 2) or 0 in x.shape[1:] or x.is_complex():
        raise GraphoodError(f"x must hold a row of real numbers for each node; its shape is {tuple(x.shape)}")
    if x.layout == torch.strided:
        return x.float().reshape(len(x), x.shape[1] if x.ndim == 2 else 1).numpy(), x.dtype
    entries = x.to_sparse_coo().coalesce()
    return scipy.sparse.coo_array(
        (entries.values().float().numpy(), tuple(entries.indices().numpy())), x.shape
    ), x.dtype


def _tensor(data: Any, name: str, dense: bool = True) -> Tensor:
    value = getattr(data, name)
    try:
        tensor = value if torch.is_tensor(value) else torch.tensor(np.ascontiguousarray(value))
        if dense and tensor.layout != torch.strided:
            raise TypeError("it is sparse")
        tensor = tensor.as_tensor() if hasattr(tensor, "as_tensor") else tensor  # PyG's EdgeIndex
        return tensor.detach().cpu()
    except (TypeError, ValueError, RuntimeError) as error:
        raise GraphoodError(f"{name} of the PyG data must be a tensor or an array of numbers: {error}") from error


def _split(data: Any, size: int) -> dict[str, Tensor]:
    """The parts that the masks name. No test node is in another, whatever `val_mask` says."""
    masks = {part: _mask(data, name, size) for part, name in MASKS.items() if getattr(data, name, None) is not None}
    if not masks:
        return {}
    nobody = torch.zeros(size, dtype=torch.bool)
    test, validation = masks.get("test", nobody), masks.get("validation")
    if "train" not in masks and validation is None:
        return {"test": test.nonzero().flatten()}
    train = masks["train"] if "train" in masks else ~test & ~masks["validation"]
    if (train & test).any():
        raise GraphoodError(f"{int((train & test).sum())} nodes are in both train_mask and test_mask")
    validation = (~train if validation is None else validation & ~train) & ~test
    parts = {"train": train, "validation": validation, "test": masks.get("test", ~validation & ~train)}
    return {part: mask.nonzero().flatten() for part, mask in parts.items()}


def _mask(data: Any, name: str, size: int) -> Tensor:
    """Of several splits, the first. It may list node numbers."""
    given = _tensor(data, name)
    if given.ndim and len(given) == size and ((given == 0) | (given == 1)).all():
        return given.reshape(size, -1)[:, 0].bool()
    if given.dtype == torch.bool or given.ndim != 1 or ((given < 0) | (given >= size) | (given != given.long())).any():
        raise GraphoodError(f"{name} must hold a boolean for each of the {size} nodes, or node numbers")
    return torch.zeros(size, dtype=torch.bool).index_fill(0, given.long(), True)
