"""Bitcoin transactions in 49 time steps, some known to be licit or illicit (Weber et al., 2019)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from graphood.data.dataset import UNKNOWN, Dataset, Nodes, Periods
from graphood.data.download import read_or_download
from graphood.data.sources.files import read_table
from graphood.errors import GraphoodError, reading
from graphood.graph import Graph

FILES = [f"elliptic_txs_{part}.csv" for part in ("features", "edgelist", "classes")]
LABELS = {"2": 0, "1": 1, "unknown": UNKNOWN}


@dataclass
class Elliptic:
    """One graph, with each transaction's step as its time."""

    periods: Periods
    url: str
    size: list[int] | None = None

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        return read_or_download(self._read, data_dir / "elliptic" / "raw", FILES, self.url, self.size)

    def _read(self, folder: Path) -> Dataset:
        features_file, edges_file, classes_file = (folder / name for name in FILES)
        with reading(features_file):  # no header: the id, the time step, then the features
            table = pd.read_csv(features_file, header=None, dtype={0: "int64", 1: "int64"}, index_col=0)
            x, time = table.iloc[:, 1:].to_numpy(np.float32), torch.tensor(table[1].to_numpy())
        if not table.index.is_unique:
            raise GraphoodError(f"{features_file} lists transaction {table.index[table.index.duplicated()][0]} twice")

        def rows(ids: pd.Series, path: Path) -> np.ndarray:
            found = table.index.get_indexer(ids)
            if (found < 0).any():
                raise GraphoodError(f"{path} names transaction {ids[found < 0].iloc[0]}, which has no features")
            return found

        edges = read_table(edges_file, {"txId1": "Int64", "txId2": "Int64"})
        classes = read_table(classes_file, {"txId": "Int64", "class": "str"})
        y = np.full(len(x), UNKNOWN)
        labels = classes["class"].str.strip()
        if len(odd := labels[~labels.isin(LABELS)]):
            raise GraphoodError(f"{classes_file} has the class {odd.iloc[0]}, which is not 1, 2 or unknown")
        y[rows(classes["txId"], classes_file)] = labels.map(LABELS)
        edge_index = np.stack([rows(edges[end], edges_file) for end in edges])
        graph = Graph.checked(x.copy(), edge_index, name="elliptic", ids=table.index.to_numpy())
        return Dataset((Nodes.of(graph, y),), ("licit", "illicit"), "macro_f1", time=time, periods=self.periods)
