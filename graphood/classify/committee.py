"""The backbone, linear models and trees, mixed by their predictions of labels that they did not see."""

from collections.abc import Iterator
from functools import cache

import torch
from torch import Tensor, nn

from graphood.adapt.adapter import Correction, Mix
from graphood.classify.forest import Forest, Size
from graphood.classify.inputs import Inputs, View
from graphood.classify.linear import Linear
from graphood.data.dataset import Nodes
from graphood.graph import Graph
from graphood.graph.rows import by_rows
from graphood.graph.sparse import SparseMatrix
from graphood.nn.convex import minimise, picked, temperatures
from graphood.nn.part import Part

BACKBONE, PLAIN, STACKED = "backbone", "trees", "stacked trees"
SIZES = {PLAIN: Size(128, 20, 160_000), STACKED: Size(96, 20, 25_000)}
ON_LARGE = Size(24, 10, 160_000)  # no more trees than these score a large graph, or they would dominate its time
PSEUDO_COUNT = 3  # with few labels, the members' weights stay near equal
ROWS = 2**15  # whose inputs to the trees are formed at a time


class Committee(Part, kind="committee"):
    """p = sum_k w_k softmax(t_k logits_k), sharpened once more. `docs/trust.md` describes the members."""

    temperatures: Tensor
    weights: Tensor
    sharpness: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.inputs = Inputs()
        self.linear = nn.ModuleDict({"own features": Linear([1.0]), "hops": Linear([0.3, 0.6, 1.2])})
        self.forests = nn.ModuleDict({PLAIN: Forest(), STACKED: Forest()})
        for name in Committee.__annotations__:
            self.register_buffer(name, torch.empty(0))

    @property
    def names(self) -> list[str]:
        return [BACKBONE, *self.linear, *self._grown]

    def fit(self, labelled: Nodes, backbone: Tensor, unseen: Tensor) -> tuple[Tensor, Tensor]:
        """`backbone` has its logits at the nodes, and `unseen` marks those whose label it did not see.

        Returns held-out logits: the mix's, and the members', n x members x classes.
        """
        graph, index, y, classes = labelled.graph, labelled.index, labelled.y, backbone.shape[1]
        self.inputs.fit(graph)
        view = View(self.inputs, graph)
        linear = [member.fit(view, index, y, classes) for member in self.linear.children()]  # type: ignore[operator]
        plain = _plain(view, index, graph.edges.mean().take_rows(index))
        trees = [
            self._forest(name).fit(_for_trees(name, plain, linear), y, classes, ON_LARGE if graph.is_large else size)
            for name, size in SIZES.items()
            if name == STACKED or not view.is_wide  # alone, trees make little of words
        ]
        members = torch.stack([backbone, *linear, *trees], dim=1)
        counted = torch.ones_like(members[..., 0]).index_copy_(1, index.new_zeros(1), unseen[:, None].float())
        return self._fit_mix(members, y, counted), members

    def mixer(self, graph: Graph) -> Mix:
        """From the backbone's logits on the graph to the committee's."""

        @cache
        def others(correction: Correction | None) -> Tensor:
            members = self._others(View(self.inputs, graph, correction))
            return sum(self._vote(k, logits) for k, logits in enumerate(members, start=1))  # type: ignore[return-value]

        def mix(logits: Tensor, correction: Correction | None) -> Tensor:
            with torch.no_grad():
                return self.sharpness * (self._vote(0, logits) + others(correction)).clamp(min=1e-12).log()

        return mix

    def _vote(self, member: int, logits: Tensor) -> Tensor:
        return self.weights[member] * (self.temperatures[member] * logits).softmax(dim=1)

    def _others(self, view: View) -> Iterator[Tensor]:
        linear = [member(view) for member in self.linear.values()]
        yield from linear
        graph, count = view.graph, ON_LARGE.trees if view.graph.is_large else None
        mean = graph.edges.mean()

        def votes(rows: slice) -> Tensor:
            plain, some = _plain(view, rows, mean.slice_rows(rows)), [one[rows] for one in linear]
            return torch.stack([self._forest(name)(_for_trees(name, plain, some), count) for name in self._grown], 1)

        yield from by_rows(votes, graph.num_nodes, ROWS).unbind(1)

    def _fit_mix(self, members: Tensor, y: Tensor, counted: Tensor) -> Tensor:
        """A member that saw a label has no vote on it."""
        self.temperatures = temperatures(members, y, counted)
        chances = (self.temperatures[:, None] * members).softmax(dim=2) * counted[..., None]
        true = picked(chances, y)

        def loss(logits: Tensor) -> Tensor:
            weights = logits.softmax(dim=0)
            likelihood = (true @ weights / (counted @ weights) + 1e-9).log().sum()
            return -(likelihood + PSEUDO_COUNT * logits.log_softmax(dim=0).sum()) / len(y)

        self.weights = minimise(loss, [torch.zeros_like(self.temperatures)])[0].softmax(dim=0)
        mixed = (self.weights @ chances).clamp(min=1e-12).log()
        self.sharpness = temperatures(mixed[:, None], y, torch.ones_like(counted[:, :1]))
        return self.sharpness * mixed

    @property
    def _grown(self) -> list[str]:
        return [name for name in self.forests if len(self._forest(name).roots)]

    def _forest(self, name: str) -> Forest:
        return self.forests[name]  # type: ignore[return-value]


def _plain(view: View, rows: Tensor | slice, mean: SparseMatrix) -> Tensor:
    """Some nodes' features and degrees, and the means of those over their neighbours."""
    parts = view.few, view.degree.log1p()
    return torch.cat([*(part[rows] for part in parts), *(mean @ part for part in parts)], dim=1)


def _for_trees(name: str, plain: Tensor, linear: list[Tensor]) -> Tensor:
    return plain if name == PLAIN else torch.cat([plain, *(logits.softmax(dim=1) for logits in linear)], dim=1)
