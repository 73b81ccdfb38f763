"""What a model remembers of its training graph, to check an export against."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from graphood.data.split import lots
from graphood.data.tables.encoding import Encoding
from graphood.data.tables.meaning import Meaning
from graphood.data.tables.quantities import Age, Date, Number
from graphood.graph import Graph
from graphood.graph.features import as_array

IDS, ROWS = 2048, 4000  # in the samples
MOST_COLUMNS, DIRECTIONS = 128, 3  # whose ties are checked, and of each that has many features


@dataclass
class Profile:
    """`model.ckpt` stores the fields by name."""

    nodes: int
    edges: int
    isolated: float
    ids: Tensor | None  # of a table, the least hashes, which are a sample that any export can be matched to
    tied: list[str]  # the columns whose ties are known
    directions: Tensor  # features x summaries
    owners: Tensor  # summaries x those columns
    slopes: Tensor  # from all summaries, and their means over neighbours, to each summary
    ties: Tensor  # how well each column is predicted so, as a correlation

    @classmethod
    def of(cls, graph: Graph, encoding: Encoding | None) -> Self:
        ids = lots(graph.node_ids, 0).sort().values[:IDS].clone() if encoding else None
        counts = graph.num_nodes, len(graph.edges), float(graph.edges.isolated.float().mean())
        profile = cls(*counts, ids, [], *(torch.empty(0) for _ in range(4)))
        if encoding and graph.num_nodes >= 50:
            profile._fit_ties(graph, encoding)
        return profile

    def lost_and_new(self, graph: Graph) -> tuple[float, float]:
        """The share of training's ids that the graph lacks, and of its own that training lacked."""
        assert self.ids is not None
        now = lots(graph.node_ids, 0)
        now = now[now <= self.ids[-1]] if len(self.ids) == IDS else now
        shared = int(torch.isin(self.ids, now).sum())
        return 1 - shared / len(self.ids), 1 - shared / max(1, len(now))

    def ties_of(self, graph: Graph) -> Tensor:
        return self._correlations(self._summaries(graph))

    def _fit_ties(self, graph: Graph, encoding: Encoding) -> None:
        """Half of the rows fit a ridge regression of each column on all else, and the others measure it."""
        x = scipy.sparse.csc_array(as_array(graph.x)[_sample(graph)])
        variances, blocks, start = x.power(2).mean(axis=0) - x.mean(axis=0) ** 2, [], 0
        for column in encoding.columns:
            width = 1 if isinstance(column, Number | Age) else column.width
            if not isinstance(column, Date | Meaning) and (spread := variances[start : start + width].sum()) > 1e-6:
                blocks.append((spread, column.name, start, width))
            start += column.width
        if not (blocks := sorted(blocks, reverse=True)[: min(MOST_COLUMNS, x.shape[0] // 8)]):
            return
        self.tied = [name for _, name, _, _ in blocks]
        parts = [np.pad(_leading(x[:, at : at + n]), ((at, start - at - n), (0, 0))) for _, _, at, n in blocks]
        self.directions = torch.from_numpy(np.hstack(parts)).float()
        self.owners = torch.eye(len(parts)).repeat_interleave(torch.tensor([part.shape[1] for part in parts]), dim=0)
        self.directions /= self._summaries(graph)[:, : len(self.owners)].std(dim=0).clamp(min=1e-3)
        z = self._summaries(graph)
        penalty = 0.02 + 4 * z.shape[1] / len(z)
        precision = (z[::2].T.cov() + penalty * torch.eye(z.shape[1])).inverse()
        within = self.owners @ self.owners.T
        own = precision[: len(within), : len(within)] * within
        self.slopes = torch.eye(z.shape[1], len(within)) - precision[:, : len(within)] @ own.inverse()
        self.ties = self._correlations(z[1::2]).nan_to_num()

    def _summaries(self, graph: Graph) -> Tensor:
        rows, x = _sample(graph), as_array(graph.x)
        both = (x[rows], graph.edges.mean().to_scipy()[rows] @ x)
        return torch.from_numpy(np.hstack([one @ self.directions.numpy() for one in both])).float()

    def _correlations(self, z: Tensor) -> Tensor:
        z = (z - z.mean(dim=0)).clamp(-4, 4)  # a few wild values decide nothing
        own, predicted = z[:, : len(self.owners)], z @ self.slopes
        shared, first, second = (
            (a * b).sum(dim=0) @ self.owners for a, b in ((own, predicted), (own,) * 2, (predicted,) * 2)
        )
        return (shared / (first * second).sqrt()).masked_fill(first < 1e-4 * len(z), torch.nan)


def _sample(graph: Graph) -> np.ndarray:
    return np.arange(0, graph.num_nodes, 1 + graph.num_nodes // ROWS)


def _leading(block: scipy.sparse.csc_array) -> np.ndarray:
    if block.shape[1] <= DIRECTIONS + 1:
        return np.eye(block.shape[1])
    mean, directions = block.mean(axis=0), np.random.default_rng(0).normal(size=(block.shape[1], DIRECTIONS))
    for _ in range(8):
        directions = np.linalg.qr(block.T @ (block @ directions - mean @ directions)).Q
    return directions
