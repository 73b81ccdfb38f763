"""Cora, CiteSeer and PubMed, with the public split of Yang et al. (2016)."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch

from graphood.data.dataset import UNKNOWN, Dataset
from graphood.data.download import read_or_download
from graphood.errors import reading
from graphood.graph import Graph

PICKLES = ("y", "allx", "ally", "tx", "ty", "graph")
VALIDATION_NODES = 500


@dataclass
class Planetoid:
    """One citation graph, with words as features."""

    name: str
    url: str
    size: list[int] | None = None

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        files = [self._file(part) for part in (*PICKLES, "test.index")]
        return read_or_download(self._read, data_dir / self.name / "raw", files, self.url, self.size)

    def _file(self, part: str) -> str:
        return f"ind.{self.name.lower()}.{part}"

    def _read(self, folder: Path) -> Dataset:
        train_y, known_x, known_y, test_x, test_y, neighbours = (_unpickle(folder / self._file(p)) for p in PICKLES)
        with reading(path := folder / self._file("test.index")):
            test = np.loadtxt(path, dtype=np.int64, ndmin=1, encoding="utf-8-sig")
        with reading(folder):
            # The test rows come in the order of their list, and CiteSeer's list has gaps.
            node = np.concatenate([np.arange(len(known_y)), test])
            size, rows = node.max() + 1, scipy.sparse.vstack([known_x, test_x]).tocoo()
            x = scipy.sparse.csr_array((rows.data, (node[rows.row], rows.col)), (size, rows.shape[1]))
            y = np.full(size, UNKNOWN)
            y[node] = np.concatenate([known_y, test_y]).argmax(axis=1)
            pairs = [(source, target) for source, targets in neighbours.items() for target in targets]
            graph = Graph.checked(x, np.array(pairs).reshape(-1, 2).T, name=self.name)
        split = {
            "train": torch.arange(len(train_y)),
            "validation": torch.arange(len(train_y), min(len(train_y) + VALIDATION_NODES, len(known_y))),
            "test": torch.from_numpy(test),
        }
        return replace(Dataset.of(replace(graph, edges=graph.edges.undirected()), y), public_split=split)


class _Record:
    """Stands in for every class that a file names. It only remembers what it was given."""

    args: tuple[Any, ...] = ()

    def __init__(self, *args: Any) -> None:
        self.args = args

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def value(self) -> Any:
        if isinstance(self.state, dict):
            arrays = tuple(self.state[name].value() for name in ("data", "indices", "indptr"))
            matrix = scipy.sparse.csr_array(arrays, shape=self.state["_shape"])
            matrix.check_format(full_check=True)
            return matrix
        _, shape, dtype, fortran, raw = self.state
        raw = raw.encode("latin1") if isinstance(raw, str) else raw
        values = np.frombuffer(raw, np.dtype(dtype.state[1] + dtype.args[0]))  # refuses arrays of objects
        return values.reshape(shape, order="F" if fortran else "C").copy()


class _Unpickler(pickle.Unpickler):
    """Imports and calls nothing that the file names."""

    RECORDED = frozenset({"csr_matrix", "csr_array", "ndarray", "_reconstruct", "dtype", "list"})

    def find_class(self, module: str, name: str) -> Any:
        if name == "defaultdict":
            return lambda *_: {}
        if (module, name) == ("_codecs", "encode"):  # how Python 3 writes bytes in protocol 2
            return lambda text, _: text
        if name in self.RECORDED:
            return type(name, (_Record,), {})  # a class of its own, so that the file cannot alter ours
        raise pickle.UnpicklingError(f"it names {module}.{name}, which is no part of a Planetoid file")


def _unpickle(path: Path) -> Any:
    with reading(path), path.open("rb") as file:
        loaded = _Unpickler(file, encoding="latin1").load()
        return loaded.value() if isinstance(loaded, _Record) else loaded
