"""Nine measurements of a node, each higher where it is more suspect. `docs/fusion.md` has the formulas."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphood.data.dataset import Nodes
from graphood.data.scenario import Development
from graphood.graph import Graph
from graphood.graph.features import joined, mapped_product, row_sums
from graphood.graph.rows import by_rows
from graphood.nn.backbones import Forward
from graphood.nn.functional import Propagation, energy
from graphood.nn.subspace import Subspace, Whitening

NEAREST = 5  # labelled nodes that a node is compared with
CHUNK = 2048  # nodes at a time against the references
RESOLUTION = 0.01  # rows whose sizes differ by a smaller share are alike
AROUND = Propagation(steps=6, alpha=0.5, isolated="keep")
MEASUREMENTS = ("disagreement", "mixing", "profile", "degree", "novelty", "remoteness", "doubt", "energy", "drift")


class Signals(nn.Module):
    """From a pass of the backbone to a row of measurements a node."""

    trained: Tensor  # the contexts of some training nodes
    validated: Tensor  # of some validation nodes
    background: Tensor  # and of some nodes of any kind
    least_size: Tensor
    usual_degree: Tensor  # the logarithm of a neighbour's

    def __init__(self, rank: int, references: int) -> None:
        super().__init__()
        self.subspace, self.references = Subspace(rank), references
        self.sizes, self.contexts = Whitening(), Whitening()
        for name in Signals.__annotations__:
            self.register_buffer(name, torch.empty(0))

    def fit(self, development: Development, rng: torch.Generator) -> None:
        graphs = [nodes.graph for nodes in development.train]
        # A subspace memorises its nodes, so thresholds must come from others, or new nodes would all look odd.
        held_out = (*development.validation, *development.calibration)
        self.subspace.fit(graphs, [_outside(graph, held_out) for graph in graphs], rng)
        latents = [self.subspace(graph) for graph in graphs]
        contexts = [_context(graph, z) for graph, z in zip(graphs, latents, strict=True)]

        trained = [context[nodes.index] for context, nodes in zip(contexts, development.train, strict=True)]
        self.trained = sample(torch.cat(trained), self.references, rng)
        self.validated = self.trained[:0]
        everyone = joined(contexts)
        self.background = sample(everyone, self.references, rng)

        sizes = torch.cat([self._sizes(graph, z) for graph, z in zip(graphs, latents, strict=True)])
        self.least_size = RESOLUTION * sizes.mean(0) + 1e-30
        self.sizes.fit((sizes + self.least_size).log(), RESOLUTION**2)
        rank = everyone.shape[1]
        self.contexts.fit(everyone, float(everyone.var(dim=0).mean()) * (0.01 + rank / len(everyone)) + 1e-9)
        degrees = torch.cat([_degree(graph) for graph in graphs])
        self.usual_degree = degrees @ degrees.log1p() / degrees.sum().clamp(min=1)

    def add_labelled(self, validation: Sequence[Nodes], rng: torch.Generator) -> None:
        """Validation nodes mark the labelled regions too, once they have served to show what is normal."""
        contexts = [_context(nodes.graph, self.subspace(nodes.graph))[nodes.index] for nodes in validation]
        self.validated = sample(torch.cat(contexts), self.references - len(self.trained), rng)

    def forward(self, forward: Forward) -> Tensor:
        """N x `MEASUREMENTS`. Those that need a neighbour are NaN at an isolated node."""
        graph, logits, mean = forward.graph, forward.logits, forward.graph.edges.mean()
        z, isolated, log_degree = self.subspace(graph), graph.edges.isolated, _degree(graph).log1p()
        profile = self.sizes((self._sizes(graph, z) + self.least_size).log()).norm(dim=1)
        mixing, novelty, remoteness, drift = self._of_context(graph, _context(graph, z))
        local = [
            _disagreement(graph, _normalise_(z)).masked_fill(isolated, torch.nan),
            mixing.masked_fill(isolated, torch.nan),
            profile,
            log_degree - torch.where(isolated, self.usual_degree, (mean @ log_degree[:, None]).squeeze(1)),
            novelty,
        ]
        regional = torch.stack([remoteness, -logits.softmax(dim=1).amax(dim=1), energy(logits)], dim=1)
        return torch.cat([torch.stack(local, dim=1), AROUND(regional, graph.edges), drift[:, None]], dim=1)

    def _of_context(self, graph: Graph, context: Tensor) -> tuple[Tensor, ...]:
        novelty, remoteness = by_rows(lambda rows: self._compare(context[rows]), len(context), CHUNK).unbind(1)
        direction = self.contexts.matrix @ F.normalize(self.contexts(context.mean(dim=0)), dim=0)
        drift = context @ direction - self.contexts.mean @ direction
        return -(graph.edges.mean() @ context).mul_(context).sum(dim=1), novelty, remoteness, drift

    def _compare(self, contexts: Tensor) -> Tensor:
        """How far the nearest training node is, and how much nearer other nodes are than labelled ones."""
        labelled, background = contexts @ torch.cat([self.trained, self.validated]).T, contexts @ self.background.T
        as_many = round(NEAREST * background.shape[1] / labelled.shape[1])
        remoteness = _mean_of_largest(background, as_many) - _mean_of_largest(labelled, NEAREST)
        return torch.stack([-labelled[:, : len(self.trained)].amax(dim=1), remoteness], dim=1)

    def _sizes(self, graph: Graph, z: Tensor) -> Tensor:
        """Five sizes of each row. A fault that keeps one of them seldom keeps the ratios between them."""
        x, weight, centre = graph.x, self.subspace.weight[:, None] ** 2, self.subspace.mean[:, None]
        distance = mapped_product(torch.square, x, weight) - 2 * (x @ (weight * centre)) + (weight * centre**2).sum()
        sizes = (
            row_sums(x, lambda values: (values != 0).float()),
            row_sums(x, torch.abs),
            row_sums(x, torch.square).sqrt(),
            distance.squeeze(1).clamp(min=0).sqrt(),
            z.norm(dim=1),
        )
        return torch.stack(sizes, dim=1)


def sample(rows: Tensor, count: int, rng: torch.Generator) -> Tensor:
    return rows[torch.randperm(len(rows), generator=rng)[:count]]


def _outside(graph: Graph, held_out: Sequence[Nodes]) -> Tensor:
    mask = torch.ones(graph.num_nodes, dtype=torch.bool, device=graph.device)
    for nodes in held_out:
        if nodes.graph is graph:
            mask[nodes.index] = False
    return mask


def _normalise_(rows: Tensor) -> Tensor:
    """In place, as much is here: on a large graph the arrays of N x rank decide the peak memory."""
    return F.normalize(rows, out=rows)


def _context(graph: Graph, z: Tensor) -> Tensor:
    return _normalise_(graph.edges.symmetric() @ (graph.edges.symmetric() @ z))


def _disagreement(graph: Graph, own: Tensor) -> Tensor:
    mean = graph.edges.mean()
    near = mean @ own
    returning = mean @ (1 / _degree(graph).clamp(min=1))[:, None]  # the share of two-step walks that come back
    return -_normalise_((mean @ near).add_(near).addcmul_(returning, own, value=-1)).mul_(own).sum(dim=1)


def _degree(graph: Graph) -> Tensor:
    return graph.edges.adjacency().pattern.crow.diff().float()


def _mean_of_largest(cosines: Tensor, count: int) -> Tensor:
    return cosines.topk(min(max(1, count), cosines.shape[1]), sorted=False).values.mean(dim=1)
