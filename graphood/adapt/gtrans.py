"""GTrans (Jin et al., 2023): edit the graph until dropped edges move its latents little, and shuffled rows much."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from graphood.adapt.adapter import Adapted, Adapter, Fit
from graphood.adapt.edits import Edits, describe
from graphood.adapt.summary import Summary
from graphood.fit.stepwise import Stepwise, in_full_precision, means
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.nn.backbones import Backbone
from graphood.options import Count, DropRate, Positive, Probability


@dataclass
class GTrans(Adapter):
    """`conf/adapter/gtrans.yaml` explains the settings."""

    rounds: Count
    feature_steps: Count
    feature_lr: Positive
    edge_lr: Positive
    ratio: Probability
    drop_edges: DropRate
    trials: Count

    def footprint(self, backbone: Backbone, graph: Graph) -> int:
        return Edits.footprint(backbone, graph)

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        module = GTransModule(self, backbone, graph)
        fit(module, graph)
        return module.to(graph.device).result(graph)


class GTransModule(Stepwise):
    """Descends cos(h, h_shuffled) - cos(h, h_thinned), by an N x d offset and by the edges' weights."""

    def __init__(self, settings: GTrans, backbone: Backbone, graph: Graph) -> None:
        super().__init__(settings.rounds)
        self.settings, self.backbone = settings, deepcopy(backbone).eval().requires_grad_(False)
        self.edits = Edits(graph, settings.ratio * backbone.reads_edge_weights)

    def configure_optimizers(self) -> torch.optim.Adam:
        return torch.optim.Adam([self.edits.offset], self.settings.feature_lr, fused=True)

    @in_full_precision
    def training_step(self, graph: Graph) -> None:
        plain, edges, steps = self.backbone.project(graph.x), self.edits.edges(graph.edges), []
        for _ in range(self.settings.feature_steps):
            loss = self.contrast(
                graph, plain + self.backbone.project(self.edits.offset), self.disturbance(graph), edges
            )
            steps.append({"adapt/contrast": self.descend(self.optimizers(), loss)})
        projected = plain + self.backbone.project(self.edits.offset.detach())
        self.edits.step_edges(
            graph.edges, partial(self.contrast, graph, projected, self.disturbance(graph)), self.settings.edge_lr
        )
        self.end_round(means(steps))

    def disturbance(self, graph: Graph) -> tuple[Tensor, Tensor]:
        """Which edges to keep, and an order of the nodes."""
        kept = torch.rand(len(graph.edges), device=graph.device) >= self.settings.drop_edges
        return kept, torch.randperm(graph.num_nodes, device=graph.device)

    def contrast(self, graph: Graph, projected: Tensor, disturbance: tuple[Tensor, Tensor], edges: Edges) -> Tensor:
        (kept, order), backbone = disturbance, self.backbone
        fewer = edges.reweighted(edges.weights * kept) if backbone.reads_edge_weights else edges.without(~kept)
        whole, thinned = (backbone.embed_projected(projected, graph.on(view)) for view in (edges, fewer))
        shuffled = backbone.embed_projected(projected.index_select(0, order), graph.on(edges))
        return (F.cosine_similarity(whole, shuffled) - F.cosine_similarity(whole, thinned)).mean()

    @torch.no_grad()
    def result(self, graph: Graph) -> Adapted:
        projected = self.backbone.project(graph.x) + self.backbone.project(self.edits.offset)
        loss = partial(self.contrast, graph, projected, self.disturbance(graph))
        edges = self.edits.decide(graph.edges, loss, self.settings.trials)
        return Adapted(self.backbone.predict_projected(projected, graph.on(edges)), describe(graph.edges, edges))
