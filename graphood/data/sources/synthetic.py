"""A random graph of any size, whose edges and features both tell the classes apart."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from graphood.data.dataset import Dataset
from graphood.errors import GraphoodError
from graphood.graph import Graph, disk
from graphood.graph.budget import job_bytes, make_room
from graphood.graph.edges import Edges
from graphood.graph.features import CHUNK
from graphood.options import Count, Positive, Probability, Several, Weight


@dataclass
class Synthetic:
    """A node's features are its class's centre, of length `separation`, plus unit Gaussian noise.

    A share `homophily` of the edges is drawn within a class, and the rest anywhere.
    """

    num_nodes: Several
    degree: Weight
    num_features: Count
    num_classes: Several
    homophily: Probability
    separation: Positive

    def __post_init__(self) -> None:
        if self.num_classes > self.num_nodes:
            raise GraphoodError(f"dataset.num_classes={self.num_classes} is above dataset.num_nodes={self.num_nodes}")
        if self.degree >= self.num_nodes:
            raise GraphoodError(f"dataset.degree={self.degree} is not below dataset.num_nodes={self.num_nodes}")

    def load(self, data_dir: Path, rng: np.random.Generator) -> Dataset:
        needed = self.num_nodes * (4 * self.num_features + 64 * self.degree)
        peak = job_bytes(self.num_nodes, self.num_nodes * self.num_features, self.num_nodes * self.degree)
        remedy = "lower dataset.num_nodes, dataset.degree or dataset.num_features"
        make_room(needed, "dataset=synthetic", remedy, later=peak - needed)
        y = rng.permutation(self.num_nodes) % self.num_classes
        centres = rng.standard_normal((self.num_classes, self.num_features), dtype=np.float32)
        centres *= self.separation / np.linalg.norm(centres, axis=1, keepdims=True)
        x = disk.empty((self.num_nodes, self.num_features), np.float32)
        for rows in disk.blocks(self.num_nodes, CHUNK):
            rng.standard_normal(dtype=np.float32, out=x[rows])
            x[rows] += centres[y[rows]]
        return Dataset.of(Graph(torch.from_numpy(x), self._edges(y, rng), "synthetic"), y)

    def _edges(self, y: np.ndarray, rng: np.random.Generator) -> Edges:
        index = disk.empty((2, round(self.num_nodes * self.degree / 2)), np.int64)
        by_class, sizes = y.argsort(kind="stable"), np.bincount(y)
        for block in disk.blocks(index.shape[1]):
            source, anywhere = rng.integers(self.num_nodes, size=(2, block.stop - block.start))
            label = y[source]
            classmate = by_class[(sizes.cumsum() - sizes)[label] + rng.integers(sizes[label])]
            index[:, block] = source, np.where(rng.random(len(source)) < self.homophily, classmate, anywhere)
        return Edges(torch.from_numpy(index), self.num_nodes).undirected()
