"""GOAT: test-time adaptation of a frozen GNN by a low-rank offset E to its features."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from graphood.adapt.adapter import Adapted, Adapter, Fit, Subject
from graphood.adapt.goat.losses import centring_regulariser, consistency_loss, offset_regulariser, symmetry_loss
from graphood.adapt.summary import Summary
from graphood.data.neighbours import Neighbours
from graphood.data.sources.pyg import as_graph
from graphood.errors import Diverged, GraphoodError
from graphood.fit.stepwise import Scheduler, Stepwise, in_full_precision, means
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.graph.features import as_dense
from graphood.metrics import require_finite
from graphood.nn import prompts
from graphood.nn.backbones import Backbone
from graphood.nn.lrog import LROG
from graphood.nn.norm import BatchNorm
from graphood.nn.wrapped import Wrapped
from graphood.options import Count, DropRate, Finite, Positive, Probability, Share, Weight

STEPS_A_ROUND = 10
RATES, ALPHAS = (0.001, 0.0001), (0.005, 0.5)  # of the paper's grid; those that are tried where none is set
FANOUT = 10  # of a sample
BLOW_UP = 10  # a loss this many times its first value has diverged, though it may still be finite


@dataclass
class Goat(Adapter):
    """Learns an offset E to the features, under which the frozen backbone agrees across views that lack some edges.

    The loss is alpha lam (symmetry + consistency) + (1 - alpha) regulariser (Eq. 12).
    `conf/adapter/goat.yaml` explains the settings.
    """

    lr: Positive | None = None
    alpha: Probability | None = None
    lam: Weight = 1.0
    regulariser: Literal["offset", "centring"] = "offset"
    steps: Count = 5
    patience: Share = 1.0
    views: Count = 2
    drop_edges: DropRate = 0.05
    rank_per_class: Count = 10
    width: Count = 8
    heads: Count = 1
    residual: bool = False
    factored: bool = True
    prompt: Literal["lrog", "universal", "dictionary", "subgraph", "nodewise", "scale_weights", "scale_latents"] = (
        "lrog"
    )
    losses: Annotated[list[Literal["symmetry", "consistency", "regulariser"]], Field(min_length=1)] = field(
        default_factory=lambda: ["symmetry", "consistency", "regulariser"]
    )
    sample_nodes: Count = 2048
    choose: bool = True
    least_skill: Finite = 0.5

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise GraphoodError(f"adapter.width={self.width} is not a multiple of adapter.heads={self.heads}")
        if self.prompt != "lrog" and not self.factored:
            raise GraphoodError("adapter.factored=false is for adapter.prompt=lrog")

    def check(self, backbone: Backbone) -> None:
        if isinstance(backbone, Wrapped):
            raise GraphoodError("adapter=goat reads a backbone's first layer, which a wrapped network hides; use align")
        if self.regulariser == "centring" and not (backbone.is_layered and isinstance(backbone.first.norm, BatchNorm)):
            raise GraphoodError("adapter.regulariser=centring needs a backbone of graphood's layers, with BatchNorm")
        if self.prompt.startswith("scale_") and not backbone.is_layered:
            raise GraphoodError(f"adapter.prompt={self.prompt} needs a backbone of graphood's layers")

    def footprint(self, backbone: Backbone, graph: Graph) -> int:
        dense = self.prompt == "nodewise" or not self.factored or not backbone.is_layered
        offsets = 16 * graph.num_nodes * graph.num_features if dense else 0
        return offsets + (0 if self.samples(backbone, graph) else 3 * self.views * backbone.footprint(graph))

    def samples(self, backbone: Backbone, graph: Graph) -> bool:
        large = graph.is_large and graph.num_nodes > self.sample_nodes
        return large and self.prompt != "nodewise" and (backbone.is_layered or backbone.takes_samples)

    def trials(self) -> list[tuple[float, float]]:
        """The learning rates and alphas to try."""
        pairs = [*product(RATES if self.lr is None else [self.lr], ALPHAS if self.alpha is None else [self.alpha])]
        return pairs if self.choose else pairs[:1]

    def adapt(self, backbone: Backbone, summary: Summary, graph: Graph, fit: Fit) -> Adapted:
        if self.choose and summary.skill < self.least_skill:
            return Adapted(Subject(backbone, summary).predict(graph), "nothing: the model is too weak to choose by")
        seen = graph
        if self.samples(backbone, graph):
            rng = np.random.default_rng(torch.initial_seed())
            seen, _ = Neighbours(graph).sample(torch.arange(0), [FANOUT], self.sample_nodes, rng)
        best, trials = None, self.trials()
        for number, (lr, alpha) in enumerate(trials, start=1):
            module = GoatModule(backbone, replace(self, lr=lr, alpha=alpha))
            module.attach(seen, len(summary.centroids))
            try:
                fit(module, seen)
            except Diverged:
                if best is None and number == len(trials):
                    raise
                continue
            best = module if best is None or module.kept["merit"] > best.kept["merit"] else best
        assert best
        return best.to(graph.device).result(graph)


class GoatModule(Stepwise):
    """Algorithm 1, for one target graph, or for a sample of a large one. A round is 10 steps.

    It works on a frozen copy of `backbone`. Calling it on a graph gives the logits of X + E.
    """

    def __init__(self, backbone: Backbone, settings: Goat | None = None, scheduler: Scheduler | None = None) -> None:
        settings = settings or Goat()
        super().__init__(math.ceil(settings.steps / STEPS_A_ROUND), scheduler)
        self.settings, (self.lr, self.alpha) = settings, settings.trials()[0]
        self.kept: dict[str, Any] = {}  # with `choose`, the prompt whose predictions had the largest nuclear norm
        settings.check(backbone)
        self.backbone = deepcopy(backbone).eval().requires_grad_(False)
        self.steps_taken, self.best_step, self.best, self.first_loss = 0, 0, math.inf, math.inf
        self._seen: Graph | None = None  # the graph that the steps are taken on

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if self._seen is None:
            with torch.inference_mode(False):
                graph = self.trainer.datamodule.graphs[0]  # type: ignore[attr-defined]
                self.attach(graph, self.backbone(graph.to(self.device)).shape[1])

    def attach(self, graph: Graph, num_classes: int) -> None:
        """Make the prompt, whose shape follows from the graph."""
        settings, backbone, self._seen = self.settings, self.backbone, graph
        rank, num_nodes, features = settings.rank_per_class * num_classes, graph.num_nodes, backbone.num_features
        width = backbone.first.layer.width if backbone.is_layered else backbone.width
        makers: dict[str, Callable[[], nn.Module]] = {
            "lrog": partial(LROG, num_nodes, features, width, rank, settings.width, settings.heads, settings.residual),
            "universal": partial(prompts.Universal, 1, features),
            "dictionary": partial(prompts.Dictionary, rank, features),
            "subgraph": partial(prompts.Subgraph, rank, features),
            "nodewise": partial(prompts.NodeWise, num_nodes, features),
            "scale_weights": lambda: prompts.Scaling(*backbone.first.layer.weight.shape),
            "scale_latents": lambda: prompts.Scaling(1, backbone.first.layer.weight.shape[1]),
        }
        self.prompt = makers[settings.prompt]()

    def forward(self, graph: Any) -> Tensor:
        return self.offset_logits(as_graph(graph).to(self.device))[0]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.eval()
        return self

    def configure_optimizers(self) -> Any:
        return self.scheduled(torch.optim.Adam(self.prompt.parameters(), self.lr, fused=True))

    @in_full_precision
    def training_step(self, graph: Graph) -> None:
        settings, projected, steps = self.settings, self.backbone.project(graph.x), []
        left = settings.steps - self.steps_taken
        if not self.kept:
            self.keep_if_best(graph, projected)
        for _ in range(left if 0 < left < STEPS_A_ROUND else STEPS_A_ROUND):
            views = [graph.edges.thinned(settings.drop_edges) for _ in range(settings.views)]
            losses = self.losses(graph, projected, views)
            loss = self.descend(self.optimizers(), self.total(losses))
            steps.append(losses)
            done = self.out_of_patience(*torch.stack([loss, losses["regulariser"].detach()]).tolist())
            self.keep_if_best(graph, projected)
            if done:
                self.trainer.should_stop = True
                break
            if self.out_of_steps:
                break
        self.end_round({f"adapt/{name}": loss for name, loss in means(steps).items()})

    @torch.no_grad()
    def keep_if_best(self, graph: Graph, projected: Tensor) -> None:
        """The nuclear norm of the probabilities is large when they are sure and use every class (Cui et al., 2020)."""
        if not self.settings.choose:
            return
        (offset,) = self.offsets(graph, [self.backbone.begin(projected, graph)], [graph.edges])
        chances = self.backbone.predict_projected(projected + self.backbone.project(offset), graph).softmax(dim=1)
        merit = float(torch.linalg.svdvals(chances[: graph.edges.typical].nan_to_num()).sum())
        if not self.kept or merit > self.kept["merit"]:
            self.kept = {"merit": merit, "step": self.steps_taken, "prompt": deepcopy(dict(self.prompt.state_dict()))}

    def on_fit_end(self) -> None:
        if self.kept:
            self.prompt.load_state_dict(self.kept["prompt"])

    def total(self, losses: dict[str, Tensor]) -> Tensor:
        """Eq. 12."""
        agreement = self.alpha * self.settings.lam
        weights = {"symmetry": agreement, "consistency": agreement, "regulariser": 1 - self.alpha}
        return cast(Tensor, sum(weights[name] * losses[name] for name in self.settings.losses))

    def losses(self, graph: Graph, projected: Tensor, views: list[Edges]) -> dict[str, Tensor]:
        """`projected` is X W, with W the backbone's first linear map."""
        backbone, typical = self.backbone, slice(graph.edges.typical)
        compared = views if len(views) > 1 else [*views, graph.edges]  # a single view is paired with the whole graph
        hiddens = [backbone.begin(projected, graph.on(view)) for view in compared]
        plain = [backbone.resume(hidden, view)[typical] for hidden, view in zip(hiddens, compared, strict=True)]
        pairs = list(zip(self.offsets(graph, hiddens[: len(views)], views), views, strict=True))
        embedded = [self.embed(graph, projected, offset, view) for offset, view in pairs]
        adapted, alone = ([both[side][typical] for both in embedded] for side in (0, 1))
        if self.settings.regulariser == "offset":
            regulariser = offset_regulariser(alone)
        else:
            first = backbone.first
            messages = (first.layer.propagate(projected + offset @ first.layer.weight, view) for offset, view in pairs)
            regulariser = centring_regulariser([first.normalised(one[typical]) for one in messages])
        return {
            "symmetry": symmetry_loss(adapted, plain),
            "consistency": consistency_loss(adapted, plain, alone),
            "regulariser": regulariser,
        }

    def offsets(self, graph: Graph, hiddens: list[Tensor], views: list[Edges]) -> list[Any]:
        return self.prompt(graph.x, hiddens if isinstance(self.prompt, LROG) else views)

    def embed(self, graph: Graph, projected: Tensor, offset: Any, view: Edges) -> list[Tensor]:
        """f(A, X + E) and f(A, E)."""
        backbone = self.backbone
        if not self.settings.factored and backbone.is_layered:
            dense = offset.to_dense()
            return [backbone.embed(replace(graph, x=x, edges=view)) for x in (as_dense(graph.x) + dense, dense)]
        moved = backbone.project(offset)  # (X + E) W = X W + E W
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

    def offset_logits(self, graph: Graph) -> tuple[Tensor, Any]:
        """The logits of X + E on the whole graph, and E."""
        if self._seen is None:
            raise GraphoodError("GoatModule has no offset before Trainer.fit")
        backbone, seen = self.backbone, self._seen.to(graph.device)
        (offset,) = self.offsets(graph, [backbone.begin(backbone.project(seen.x), seen)], [graph.edges])
        return backbone.predict_projected(backbone.project(graph.x) + backbone.project(offset), graph), offset

    @torch.no_grad()
    def result(self, graph: Graph) -> Adapted:
        (logits, offset), prompt = self.offset_logits(graph), self.prompt
        require_finite(logits, "the adapted logits")
        steps = self.kept.get("step", self.steps_taken)
        action = f"{steps} steps at lr={self.lr:g}, alpha={self.alpha:g}" if steps else "nothing"
        adapted = Adapted(logits, action, {"steps": steps})
        if isinstance(prompt, LROG):
            row_sums, virtual = offset.row_sums(), {"K'": prompt.key_nodes, "V'": prompt.value_nodes}
            adapted.figures |= {"shift": row_sums.abs().mean().item(), "row_sum": row_sums.mean().item()}
            adapted.densities = {"row sum of E": row_sums}
            adapted.spectra = {"E": offset.singular_values()} | {
                k: torch.linalg.svdvals(v.T) for k, v in virtual.items()
            }
        return adapted
