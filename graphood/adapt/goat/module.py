"""GOAT: test-time adaptation of a frozen GNN by a low-rank offset E to its features."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from graphood.adapt.adapter import Adapted, Adapter, Fit
from graphood.adapt.goat.losses import centring_regulariser, consistency_loss, offset_regulariser, symmetry_loss
from graphood.adapt.summary import Summary
from graphood.data.neighbours import Neighbours
from graphood.errors import Diverged, GraphoodError
from graphood.fit.method import Stepwise, means
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.graph.features import as_dense
from graphood.metrics import require_finite
from graphood.nn import prompts
from graphood.nn.backbones import Backbone
from graphood.nn.lrog import LROG, LowRank
from graphood.nn.wrapped import Wrapped
from graphood.options import Count, DropRate, Positive, Probability, Share, Weight

STEPS_A_ROUND = 10
FANOUT = 10  # of a sample
BLOW_UP = 10  # a loss this many times its first value has diverged, though it may still be finite


@dataclass
class Goat(Adapter):
    """`conf/adapter/goat.yaml` explains the settings."""

    lr: Positive
    alpha: Probability
    lam: Weight
    regulariser: Literal["offset", "centring"]
    steps: Count
    patience: Share
    views: Count
    drop_edges: DropRate
    rank_per_class: Count
    width: Count
    heads: Count
    residual: bool
    factored: bool
    prompt: Literal["lrog", "universal", "dictionary", "subgraph", "nodewise", "scale_weights", "scale_latents"]
    losses: Annotated[list[Literal["symmetry", "consistency", "regulariser"]], Field(min_length=1)]
    sample_nodes: Count

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise GraphoodError(f"adapter.width={self.width} is not a multiple of adapter.heads={self.heads}")
        if self.prompt != "lrog" and not self.factored:
            raise GraphoodError("adapter.factored=false is for adapter.prompt=lrog")

    def check(self, backbone: Backbone) -> None:
        if isinstance(backbone, Wrapped):
            raise GraphoodError("adapter=goat reads a backbone's first layer, which a wrapped network hides; use align")
        if self.regulariser == "centring" and not isinstance(backbone.first.norm, nn.BatchNorm1d):
            raise GraphoodError("adapter.regulariser=centring needs a backbone with BatchNorm")

    def footprint(self, backbone: Backbone, graph: Graph) -> int:
        dense = 16 * graph.num_nodes * graph.num_features * (self.prompt == "nodewise" or not self.factored)
        return dense + (0 if self.samples(graph) else 3 * self.views * backbone.footprint(graph))

    def samples(self, graph: Graph) -> bool:
        return graph.is_large and graph.num_nodes > self.sample_nodes and self.prompt != "nodewise"

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        seen = graph
        if self.samples(graph):
            rng = np.random.default_rng(torch.initial_seed())
            seen, _ = Neighbours(graph).sample(torch.arange(0), [FANOUT], self.sample_nodes, rng)
        module = GoatModule(self, backbone, seen.num_nodes, len(summary.centroids))
        fit(module, seen)
        return module.to(graph.device).result(graph, seen)


class GoatModule(Stepwise):
    """Algorithm 1, for one target graph, or for a sample of a large one."""

    def __init__(self, settings: Goat, backbone: Backbone, num_nodes: int, num_classes: int) -> None:
        super().__init__(rounds=math.ceil(settings.steps / STEPS_A_ROUND))
        self.settings = settings
        self.backbone = deepcopy(backbone).eval().requires_grad_(False)
        rank, layer, features = settings.rank_per_class * num_classes, backbone.first.layer, backbone.num_features
        makers: dict[str, Callable[[], nn.Module]] = {
            "lrog": partial(
                LROG, num_nodes, features, layer.width, rank, settings.width, settings.heads, settings.residual
            ),
            "universal": partial(prompts.Universal, 1, features),
            "dictionary": partial(prompts.Dictionary, rank, features),
            "subgraph": partial(prompts.Subgraph, rank, features),
            "nodewise": partial(prompts.NodeWise, num_nodes, features),
            "scale_weights": partial(prompts.Scaling, *layer.weight.shape),
            "scale_latents": partial(prompts.Scaling, 1, layer.weight.shape[1]),
        }
        self.prompt = makers[settings.prompt]()
        self.steps_taken, self.best_step, self.best, self.first_loss = 0, 0, math.inf, math.inf

    def configure_optimizers(self) -> torch.optim.Adam:
        return torch.optim.Adam(self.prompt.parameters(), self.settings.lr, fused=True)

    def training_step(self, graph: Graph) -> dict[str, Tensor]:
        settings, projected, steps = self.settings, self.backbone.project(graph.x), []
        agreement = settings.alpha * settings.lam
        weights = {"symmetry": agreement, "consistency": agreement, "regulariser": 1 - settings.alpha}
        for _ in range(min(STEPS_A_ROUND, settings.steps - self.steps_taken)):
            views = [graph.edges.thinned(settings.drop_edges) for _ in range(settings.views)]
            losses = self.losses(graph, projected, views)
            loss = self.descend(self.optimizers(), sum(weights[name] * losses[name] for name in settings.losses))
            steps.append(losses)
            if self.out_of_patience(*torch.stack([loss, losses["regulariser"].detach()]).tolist()):
                self.trainer.should_stop = True
                break
        return {f"adapt/{name}": loss for name, loss in means(steps).items()}

    def losses(self, graph: Graph, projected: Tensor, views: list[Edges]) -> dict[str, Tensor]:
        """`projected` is X W, with W the backbone's first linear map."""
        first, typical = self.backbone.first, slice(graph.edges.typical)
        compared = views if len(views) > 1 else [*views, graph.edges]  # a single view is paired with the whole graph
        hiddens = [first.from_projection(projected, view) for view in compared]
        plain = [self.backbone.resume(hidden, view)[typical] for hidden, view in zip(hiddens, compared, strict=True)]
        pairs = list(zip(self.offsets(graph, hiddens[: len(views)], views), views, strict=True))
        embedded = [self.embed(graph, projected, offset, view) for offset, view in pairs]
        adapted, alone = ([both[side][typical] for both in embedded] for side in (0, 1))
        if self.settings.regulariser == "offset":
            regulariser = offset_regulariser(alone)
        else:
            messages = (first.layer.propagate(projected + offset @ first.layer.weight, view) for offset, view in pairs)
            regulariser = centring_regulariser([first.normalised(one[typical]) for one in messages])
        return {
            "symmetry": symmetry_loss(adapted, plain),
            "consistency": consistency_loss(adapted, plain, alone),
            "regulariser": regulariser,
        }

    def offsets(self, graph: Graph, hiddens: list[Tensor], views: list[Edges]) -> list[Any]:
        return self.prompt(graph.x, hiddens if isinstance(self.prompt, LROG) else views)

    def embed(self, graph: Graph, projected: Tensor, offset: LowRank, view: Edges) -> list[Tensor]:
        """f(A, X + E) and f(A, E)."""
        backbone = self.backbone
        if not self.settings.factored:
            dense = offset.to_dense()
            return [backbone.embed(replace(graph, x=x, edges=view)) for x in (as_dense(graph.x) + dense, dense)]
        moved = offset @ backbone.first.layer.weight  # (X + E) W = X W + E W
        return [backbone.embed_projected(z, graph.on(view)) for z in (projected + moved, moved)]

    def out_of_patience(self, loss: float, regulariser: float) -> bool:
        self.steps_taken += 1
        if self.steps_taken == 1:
            self.first_loss = loss
        if not loss <= BLOW_UP * self.first_loss + 0.01:
            raise Diverged(f"GOAT's loss went from {self.first_loss:.3g} to {loss:.3g} in step {self.steps_taken}")
        if regulariser <= self.best:
            self.best, self.best_step = regulariser, self.steps_taken
        return self.steps_taken - self.best_step >= math.ceil(self.settings.patience * self.settings.steps)

    @torch.no_grad()
    def result(self, graph: Graph, seen: Graph) -> Adapted:
        """Predict with X + E on the whole graph. `seen` is what the steps were taken on."""
        backbone, prompt = self.backbone, self.prompt
        (offset,) = self.offsets(graph, [backbone.first(seen.x, seen.edges)], [graph.edges])
        projected = backbone.project(graph.x).add_(offset @ backbone.first.layer.weight)
        logits = require_finite(backbone.predict_projected(projected, graph), "the adapted logits")
        adapted = Adapted(logits, f"{self.steps_taken} steps", {"steps": self.steps_taken})
        if isinstance(prompt, LROG):
            row_sums, virtual = offset.row_sums(), {"K'": prompt.key_nodes, "V'": prompt.value_nodes}
            adapted.figures |= {"shift": row_sums.abs().mean().item(), "row_sum": row_sums.mean().item()}
            adapted.densities = {"row sum of E": row_sums}
            adapted.spectra = {"E": offset.singular_values()} | {
                k: torch.linalg.svdvals(v.T) for k, v in virtual.items()
            }
        return adapted
