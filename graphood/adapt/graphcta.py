"""GraphCTA (Zhang et al., 2024): adapt the model to the graph and the graph to the model, in turn, with memories."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.adapt.adapter import Adapted, Adapter, Fit
from graphood.adapt.edits import Edits, describe
from graphood.adapt.summary import Summary
from graphood.fit.stepwise import Stepwise, in_full_precision
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.nn.backbones import Backbone
from graphood.nn.classes import class_means, entropy
from graphood.options import Count, Positive, Probability

TEMPERATURE, MOMENTUM, CONTRAST, NEIGHBOURS = 0.2, 0.9, 0.2, 5


@dataclass
class GraphCTA(Adapter):
    """`conf/adapter/graphcta.yaml` explains the settings."""

    rounds: Count
    model_steps: Count
    feature_steps: Count
    edge_steps: Count
    lr: Positive
    feature_lr: Positive
    edge_lr: Positive
    ratio: Probability
    trials: Count
    anchors: Count

    def footprint(self, backbone: Backbone, graph: Graph) -> int:
        return Edits.footprint(backbone, graph) + 16 * min(self.anchors, graph.num_nodes) * graph.num_nodes

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        module = GraphCTAModule(self, backbone, graph, *summary.centroids.shape)
        fit(module, graph)
        return module.to(graph.device).result(graph)


class GraphCTAModule(Stepwise):
    """A round takes steps on the model, then on the features, then on the edges."""

    latents: Tensor  # the memories
    beliefs: Tensor

    def __init__(self, settings: GraphCTA, backbone: Backbone, graph: Graph, classes: int, width: int) -> None:
        super().__init__(settings.rounds)
        self.settings, self.backbone = settings, deepcopy(backbone).eval()
        self.edits = Edits(graph, settings.ratio * backbone.reads_edge_weights)
        self.register_buffer("latents", torch.zeros(graph.num_nodes, width))
        self.register_buffer("beliefs", torch.zeros(graph.num_nodes, classes))

    def configure_optimizers(self) -> list[torch.optim.Adam]:
        adam, settings = partial(torch.optim.Adam, fused=True), self.settings
        return [
            adam(self.backbone.parameters(), settings.lr, weight_decay=1e-3),
            adam([self.edits.offset], settings.feature_lr, weight_decay=1e-4),
        ]

    @in_full_precision
    def training_step(self, graph: Graph) -> None:
        (of_model, of_features), settings, backbone = cast(list[Any], self.optimizers()), self.settings, self.backbone
        edges, fixed = self.edits.edges(graph.edges), self.edits.offset.detach()
        if self.current_epoch == 0:  # as released they start as noise, and a short run would learn from that
            self.remember(graph, self.projected(graph, fixed), edges, momentum=1)
        for _ in range(settings.model_steps):
            backbone.requires_grad_().train(graph.num_nodes > 1)
            model_loss = self.descend(of_model, self.model_loss(graph, self.projected(graph, fixed), edges))
            backbone.requires_grad_(False).eval()
            self.remember(graph, self.projected(graph, fixed), edges, MOMENTUM)
        for _ in range(settings.feature_steps):
            projected = self.projected(graph, self.edits.offset)
            graph_loss = self.descend(of_features, self.graph_loss(graph, projected, self.anchors(graph), edges))
        projected = self.projected(graph, fixed)
        for _ in range(settings.edge_steps):
            self.edits.step_edges(
                graph.edges, partial(self.graph_loss, graph, projected, self.anchors(graph)), settings.edge_lr
            )
        self.end_round({"adapt/model": model_loss, "adapt/graph": graph_loss})

    def projected(self, graph: Graph, offset: Tensor) -> Tensor:
        return self.backbone.project(graph.x) + self.backbone.project(offset)

    def outputs(self, graph: Graph, projected: Tensor, edges: Edges) -> tuple[Tensor, Tensor]:
        hidden = self.backbone.embed_projected(projected, graph := graph.on(edges))
        return hidden, self.backbone.head(hidden, graph)

    def anchors(self, graph: Graph) -> Tensor:
        """The nodes that a step compares with all others."""
        return torch.randperm(graph.num_nodes, device=graph.device)[: self.settings.anchors]

    @torch.no_grad()
    def remember(self, graph: Graph, projected: Tensor, edges: Edges, momentum: float) -> None:
        hidden, logits = self.outputs(graph, projected, edges)
        sharpened = logits.softmax(dim=1).square()
        self.latents.lerp_(hidden, momentum)
        self.beliefs.lerp_(sharpened / sharpened.sum(dim=0).clamp(min=1e-30), momentum)

    def model_loss(self, graph: Graph, projected: Tensor, edges: Edges) -> Tensor:
        """Follow the neighbours' beliefs, and lie nearer that class's prototype than to anything else."""
        hidden, logits = self.outputs(graph, projected, edges)
        y = torch.where(edges.isolated[:, None], self.beliefs, edges.mean() @ self.beliefs).argmax(dim=1)
        prototypes, _ = class_means(self.latents, logits.argmax(dim=1), logits.shape[1])
        z, rows = F.normalize(hidden), self.anchors(graph)
        to_classes = z @ F.normalize(prototypes).T
        fit = to_classes.gather(1, y[:, None]).squeeze(1)
        weight = fit.clamp(min=0)
        following = weight @ F.cross_entropy(logits, y, reduction="none") / weight.sum().detach().clamp(min=1e-9)
        rivals = to_classes[rows].scatter(1, y[rows, None], -1e4), (z[rows] @ z.T).scatter(1, rows[:, None], -1e4)
        contrast = (torch.cat(rivals, dim=1) / TEMPERATURE).logsumexp(dim=1) - fit[rows] / TEMPERATURE
        return (1 - CONTRAST) * following + CONTRAST * contrast.mean()

    def graph_loss(self, graph: Graph, projected: Tensor, rows: Tensor, edges: Edges) -> Tensor:
        """Keep the confident predictions, and lie near similar nodes and far from other classes."""
        hidden, logits = self.outputs(graph, projected, edges)
        y, confident = logits.argmax(dim=1), _confident(logits.detach())
        keeping = confident @ F.cross_entropy(logits, y, reduction="none") / confident.sum().clamp(min=1)
        nearest = (hidden[rows].detach() @ self.latents.T).topk(min(NEIGHBOURS + 1, len(y))).indices[:, len(y) > 1 :]
        near = (hidden[rows] * self.latents[nearest].mean(dim=1)).sum(dim=1).mean()
        others = 1 - F.one_hot(self.beliefs.argmax(dim=1), logits.shape[1]).to(hidden.dtype)
        far = (hidden * (others.T @ self.latents)[y]).sum() / others.sum(dim=0)[y].sum().clamp(min=1)
        return keeping + 0.1 * (far - near)

    @torch.no_grad()
    def result(self, graph: Graph) -> Adapted:
        projected = self.projected(graph, self.edits.offset)
        loss = partial(self.graph_loss, graph, projected, self.anchors(graph))
        edges = self.edits.decide(graph.edges, loss, self.settings.trials)
        return Adapted(self.outputs(graph, projected, edges)[1], f"tuned the model, {describe(graph.edges, edges)}")


def _confident(logits: Tensor) -> Tensor:
    """1 at each predicted class's surest nodes: a fifth of the share of all nodes whose entropy is below the mean."""
    doubt, members = entropy(logits), F.one_hot(logits.argmax(dim=1), logits.shape[1])
    order, share = doubt.argsort(), (doubt < doubt.mean()).float().mean() / 5
    chosen = (members[order] * (members[order].cumsum(dim=0) <= share * members.sum(dim=0))).sum(dim=1)
    return torch.zeros_like(doubt).scatter(0, order, chosen.to(doubt.dtype))
