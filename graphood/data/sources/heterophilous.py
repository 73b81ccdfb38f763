"""Graphs whose edges mostly join different classes, in the files of Platonov et al. (2023)."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from graphood.data.dataset import Dataset
from graphood.data.download import read_or_download
from graphood.errors import reading
from graphood.graph import Graph


@dataclass
class Heterophilous:
    """One graph, from its `.npz` file."""

    name: str
    metric: Literal["accuracy", "roc_auc"]
    url: str
    size: list[int] | None = None

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        return read_or_download(self._read, data_dir / "heterophilous", [f"{self.name}.npz"], self.url, self.size)

    def _read(self, folder: Path) -> Dataset:
        path = folder / f"{self.name}.npz"
        with reading(path), np.load(path, allow_pickle=False) as arrays:
            graph = Graph.checked(arrays["node_features"], arrays["edges"].T, name=self.name)
            dataset = Dataset.of(replace(graph, edges=graph.edges.undirected()), arrays["node_labels"])
            return replace(dataset, metric=self.metric)
