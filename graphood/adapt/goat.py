"""GOAT: test-time adaptation of a frozen GNN by a low-rank offset E to its features."""

import math
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Literal

import torch
from torch import Tensor, nn

from graphood.adapt.adapter import Adapted, Adapter, Fit
from graphood.adapt.goat_losses import centring_regulariser, consistency_loss, offset_regulariser, symmetry_loss
from graphood.adapt.summary import Summary
from graphood.errors import Diverged, GraphoodError
from graphood.fit.method import Stepwise, means
from graphood.graph import Edges, Graph, as_dense
from graphood.metrics import require_finite
from graphood.nn.backbones import Backbone
from graphood.nn.lrog import LROG, LowRank
from graphood.nn.wrapped import Wrapped
from graphood.options import Count, DropRate, Positive, Probability, Share, Weight

STEPS_A_ROUND = 10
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

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise GraphoodError(f"adapter.width={self.width} is not a multiple of adapter.heads={self.heads}")

    def check(self, backbone: Backbone) -> None:
        if isinstance(backbone, Wrapped):
            raise GraphoodError("adapter=goat reads a backbone's first layer, which a wrapped network hides; use align")
        if self.regulariser == "centring" and not isinstance(backbone.first.norm, nn.BatchNorm1d):
            raise GraphoodError("adapter.regulariser=centring needs a backbone with BatchNorm")

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        module = GoatModule(self, backbone, graph.num_nodes)
        fit(module, graph)
        return module.to(graph.device).result(graph)


class GoatModule(Stepwise):
    """Algorithm 1, for one target graph."""

    def __init__(self, settings: Goat, backbone: Backbone, num_nodes: int) -> None:
        super().__init__(rounds=math.ceil(settings.steps / STEPS_A_ROUND))
        self.settings = settings
        self.backbone = deepcopy(backbone).eval().requires_grad_(False)
        rank, hidden = settings.rank_per_class * backbone.last.width, backbone.first.layer.width
        shape = (rank, settings.width, settings.heads, settings.residual)
        self.lrog = LROG(num_nodes, backbone.num_features, hidden, *shape)
        self.steps_taken, self.best_step, self.best, self.first_loss = 0, 0, math.inf, math.inf

    def configure_optimizers(self) -> torch.optim.Adam:
        return torch.optim.Adam(self.lrog.parameters(), self.settings.lr, fused=True)

    def training_step(self, graph: Graph) -> dict[str, Tensor]:
        settings, optimizer, steps = self.settings, self.optimizers(), []
        projected = graph.x @ self.backbone.first.layer.weight
        for _ in range(min(STEPS_A_ROUND, settings.steps - self.steps_taken)):
            losses = self.losses(graph, projected, [self.draw_view(graph.edges) for _ in range(settings.views)])
            agreement = settings.lam * (losses["symmetry"] + losses["consistency"])
            loss = self.descend(optimizer, settings.alpha * agreement + (1 - settings.alpha) * losses["regulariser"])
            steps.append(losses)
            if self.out_of_patience(loss.item(), losses["regulariser"].item()):
                self.trainer.should_stop = True
                break
        return {f"adapt/{name}": loss for name, loss in means(steps).items()}

    def draw_view(self, edges: Edges) -> Edges:
        kept = (torch.rand(len(edges), device=edges.index.device) >= self.settings.drop_edges).float()
        return edges.reweighted(kept if edges.weight is None else kept * edges.weight)

    def losses(self, graph: Graph, projected: Tensor, views: list[Edges]) -> dict[str, Tensor]:
        """`projected` is X W, with W the backbone's first linear map."""
        compared = views if len(views) > 1 else [*views, graph.edges]  # a single view is paired with the whole graph
        hiddens = [self.backbone.first.from_projection(projected, view) for view in compared]
        plain = [self.backbone.resume(hidden, view) for hidden, view in zip(hiddens, compared, strict=True)]
        offsets = self.lrog(graph.x, hiddens[: len(views)])
        pairs = [self.embed(graph, projected, offset, view) for offset, view in zip(offsets, views, strict=True)]
        adapted, alone = map(list, zip(*pairs, strict=True))
        if self.settings.regulariser == "offset":
            regulariser = offset_regulariser(alone)
        else:
            first = self.backbone.first
            inputs = zip((projected + offset @ first.layer.weight for offset in offsets), views, strict=True)
            regulariser = centring_regulariser([first.normalised(first.layer.propagate(*one)) for one in inputs])
        return {
            "symmetry": symmetry_loss(adapted, plain),
            "consistency": consistency_loss(adapted, plain, alone),
            "regulariser": regulariser,
        }

    def embed(self, graph: Graph, projected: Tensor, offset: LowRank, view: Edges) -> list[Tensor]:
        """f(A, X + E) and f(A, E)."""
        backbone = self.backbone
        if not self.settings.factored:
            dense = offset.to_dense()
            return [backbone.embed(replace(graph, x=x, edges=view)) for x in (as_dense(graph.x) + dense, dense)]
        moved = offset @ backbone.first.layer.weight  # (X + E) W = X W + E W
        return [backbone.resume(backbone.first.from_projection(z, view), view) for z in (projected + moved, moved)]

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
    def result(self, graph: Graph) -> Adapted:
        """Predict with X + E on the whole graph."""
        projected = graph.x @ self.backbone.first.layer.weight
        (offset,) = self.lrog(graph.x, [self.backbone.first.from_projection(projected, graph.edges)])
        logits = self.backbone.head(self.embed(graph, projected, offset, graph.edges)[0], graph)
        require_finite(logits, "the adapted logits")
        row_sums = offset.row_sums()
        spectra = {"E": offset.singular_values()}
        spectra |= {
            "K'": torch.linalg.svdvals(self.lrog.key_nodes.T),
            "V'": torch.linalg.svdvals(self.lrog.value_nodes.T),
        }
        figures = {"shift": row_sums.abs().mean().item(), "row_sum": row_sums.mean().item(), "steps": self.steps_taken}
        return Adapted(logits, f"{self.steps_taken} steps", figures, {"row sum of E": row_sums}, spectra)
