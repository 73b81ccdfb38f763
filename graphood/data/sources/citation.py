"""Three citation graphs over one vocabulary and five topics (Shen et al., 2020; Tang et al., 2008)."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from graphood.data.dataset import Dataset, Nodes
from graphood.data.download import read_or_download
from graphood.data.sources.domains import by_domain
from graphood.data.sources.matlab import read_mat
from graphood.graph import Graph
from graphood.options import Names

CLASSES = tuple("01234")
SIZES = {"ACMv9": (9360, 31158), "Citationv1": (8935, 30211), "DBLPv7": (5484, 16247)}  # nodes, edges


@dataclass
class Citation:
    """By default the targets are the graphs other than the source."""

    source: str
    targets: Names | None
    url: str

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        def graph(name: str) -> Nodes:
            file, size = f"{name.lower()}.mat", (*SIZES[name], len(CLASSES))
            return read_or_download(partial(_read, name, file), data_dir / "citation", [file], self.url, size).sources[
                0
            ]

        targets = self.targets or [name for name in SIZES if name != self.source]
        return by_domain(graph, SIZES, self.source, [], targets, CLASSES, "accuracy")


def _read(name: str, file: str, folder: Path) -> Dataset:
    edge_index, words, topics = read_mat(folder / file, "network", "attrb", "group")
    # A few papers have two topics; they get the first.
    return Dataset((Nodes.of(Graph.checked(words, edge_index, name=name), topics.argmax(axis=1)),), CLASSES)
