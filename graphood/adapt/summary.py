"""What a model keeps of its source graphs, so that an adapter does not need them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.adapt.smoothing import choose_strength, edge_agreement, labelled_ends
from graphood.data.pooling import pooled_metric
from graphood.data.scenario import Development
from graphood.graph import Graph
from graphood.graph.features import column_sums, joined
from graphood.metrics import central_moments
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.classes import class_means


@dataclass
class Summary:
    """Classes are the predicted ones, so all nodes count. `model.ckpt` stores the fields by name."""

    num_nodes: int
    num_edges: int
    class_counts: Tensor  # of the training labels
    skill: float  # on validation nodes: 0 is as good as a constant guess, and 1 is perfect
    column_means: Tensor
    column_variances: Tensor
    magnitude: float  # the mean absolute entry
    class_directions: Tensor  # features x classes: a class's mean row less the overall one
    centroids: Tensor  # classes x width: the classes' mean latents
    between: float  # the latents' variance between classes
    within: float  # and within them
    agreement: float  # of the predictions along edges
    covariance: float  # of the features along edges
    strength: float  # the alpha of propagation
    moments: Tensor | None  # of the latents, for CMD; a file of format version 1 has none
    links: Tensor | None  # classes x classes: how many edges reach a labelled node from each class; from version 4

    @classmethod
    @torch.no_grad()
    def of(cls, backbone: Backbone, development: Development) -> Summary:
        graphs, classes = [nodes.graph for nodes in development.train], len(development.class_names)
        passes = {n.graph: Forward(backbone, n.graph) for n in (*development.train, *development.validation)}
        hidden = joined([passes[graph].hidden for graph in graphs])
        predicted = [passes[graph].logits.argmax(dim=1) for graph in graphs]
        centroids, shares = class_means(hidden, torch.cat(predicted), classes)
        between = float(shares @ (centroids - hidden.mean(dim=0)).square().sum(dim=1))

        means, variances, magnitude = column_moments(graphs)
        sums = [graph.x.T @ F.one_hot(y, classes).float() for graph, y in zip(graphs, predicted, strict=True)]
        directions = (torch.stack(sums).sum(dim=0) / len(hidden) - means[:, None] * shares) / shares.clamp(min=0.01)
        validation = [(passes[nodes.graph].logits, nodes) for nodes in development.validation]
        ends = labelled_ends(development)
        return cls(
            num_nodes=len(hidden),
            num_edges=sum(len(graph.edges) for graph in graphs),
            class_counts=torch.cat([nodes.y for nodes in development.train]).bincount(minlength=classes).cpu(),
            skill=_skill(development, [logits for logits, _ in validation]),
            column_means=means.cpu(),
            column_variances=variances.cpu(),
            magnitude=magnitude,
            class_directions=directions.cpu(),
            centroids=centroids.cpu(),
            between=between,
            within=max(0, float(hidden.var(dim=0, correction=0).sum()) - between),
            agreement=edge_agreement(predicted[0].short()[graphs[0].edges.index]),
            covariance=edge_covariance(graphs[0].x @ directions - means @ directions, graphs[0]),
            strength=choose_strength(edge_agreement(ends), validation),
            moments=central_moments(hidden).cpu(),
            links=(classes * ends[1] + ends[0]).bincount(minlength=classes**2).view(classes, classes).cpu(),
        )


def column_moments(graphs: Sequence[Graph]) -> tuple[Tensor, Tensor, float]:
    """Each column's mean and variance, and the mean absolute entry."""
    count = sum(graph.num_nodes for graph in graphs)
    means, squares, sizes = (
        torch.stack([column_sums(graph.x, function) for graph in graphs]).sum(dim=0) / count
        for function in (torch.positive, torch.square, torch.abs)
    )
    return means, (squares - means**2).clamp(min=0), float(sizes.mean())


def edge_covariance(centred: Tensor, graph: Graph) -> float:
    """Between a node and its neighbours. Noise in the features leaves it alone, and random edges lower it."""
    connected = (~graph.edges.isolated).sum().clamp(min=1)
    return float((centred * (graph.edges.mean() @ centred)).sum() / connected)


def _skill(development: Development, logits: Sequence[Tensor]) -> float:
    nodes = development.validation
    counts = torch.cat([one.y for one in nodes]).bincount(minlength=len(development.class_names)).float()
    constant = [(counts.expand(one.graph.num_nodes, -1), one) for one in nodes]
    reached, guessed = (
        pooled_metric(development.metric, outputs) or 0.0 for outputs in (zip(logits, nodes, strict=True), constant)
    )
    return (reached - guessed) / max(1 - guessed, 1e-6)
