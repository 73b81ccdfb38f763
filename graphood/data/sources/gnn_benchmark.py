"""The Amazon and Coauthor graphs of Shchur et al. (2018), read as PyG reads them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import scipy.sparse

from graphood.data.dataset import Dataset
from graphood.data.download import read_or_download
from graphood.errors import reading
from graphood.graph import Graph


@dataclass
class GnnBenchmark:
    """One graph, from its `.npz` file."""

    name: str
    file: str
    url: str
    size: list[int] | None = None

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        return read_or_download(self._read, data_dir / self.name / "raw", [self.file], self.url, self.size)

    def _read(self, folder: Path) -> Dataset:
        with reading(folder / self.file), np.load(folder / self.file, allow_pickle=False) as arrays:

            def matrix(prefix: str) -> scipy.sparse.csr_array:
                parts = tuple(arrays[f"{prefix}_{part}"] for part in ("data", "indices", "indptr"))
                csr = scipy.sparse.csr_array(parts, shape=tuple(arrays[f"{prefix}_shape"]))
                csr.check_format(full_check=True)
                return csr

            x, links = (matrix("attr") > 0).astype(np.float32), matrix("adj").tocoo()
            graph = Graph.checked(x, np.stack([links.row, links.col]), name=self.name)
            return Dataset.of(replace(graph, edges=graph.edges.undirected()), arrays["labels"])
