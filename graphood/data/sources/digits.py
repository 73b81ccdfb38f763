"""scikit-learn's bundled images of digits (Alpaydin and Kaynak, 1998), as a nearest-neighbour graph."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import load_digits

from graphood.data.dataset import Dataset
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.options import Count


@dataclass
class Digits:
    """1,797 images of 64 pixels, each joined to its nearest ones."""

    neighbours: Count

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        pixels, y = load_digits(return_X_y=True)
        x, size = torch.from_numpy(pixels), len(y)
        if self.neighbours >= size:
            raise GraphoodError(f"dataset.neighbours={self.neighbours} is too many for {size} images")
        distance = torch.cdist(x, x).fill_diagonal_(torch.inf)
        nearest = distance.argsort(dim=1, stable=True)[:, : self.neighbours]
        index = torch.stack([nearest.flatten(), torch.arange(size).repeat_interleave(self.neighbours)])
        return Dataset.of(Graph(x.float(), Edges(index, size).undirected(), "digits"), y)
