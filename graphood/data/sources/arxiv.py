"""ogbn-arxiv (Hu et al., 2020): citations between papers, each with its year."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from graphood.data.dataset import Dataset, Periods
from graphood.data.download import read_or_download
from graphood.errors import reading
from graphood.graph import Graph

TABLES = ("edge", "node-feat", "node-label", "node_year", "num-node-list", "num-edge-list")


@dataclass
class Arxiv:
    """One graph, with each paper's year as its time."""

    periods: Periods
    url: str
    size: list[int] | None = None

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        files = [f"{table}.csv.gz" for table in TABLES]
        return read_or_download(self._read, data_dir / "ogbn_arxiv" / "raw", files, self.url, self.size)

    def _read(self, folder: Path) -> Dataset:
        # Importing ogb asks PyPI for its latest version, unless `outdated` cannot be imported.
        sys.modules.setdefault("outdated", None)  # type: ignore[arg-type]
        from ogb.io.read_graph_raw import read_csv_graph_raw  # ogb's loaders prompt and unpickle; this does not

        with reading(folder), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            (raw,) = read_csv_graph_raw(str(folder), additional_node_files=["node_year"])
            y = np.loadtxt(folder / "node-label.csv.gz", dtype=np.int64, ndmin=1)
        graph = Graph.checked(np.ascontiguousarray(raw["node_feat"]), raw["edge_index"], name="arxiv")
        return replace(Dataset.of(graph, y), time=torch.tensor(raw["node_year"]).flatten(), periods=self.periods)
