"""GOLD: graph OOD detection by implicit adversarial latent generation (Wang et al., ICLR 2025)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, cast

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.optim import Adam

from graphood.data.dataset import Nodes
from graphood.data.sampling import Batches
from graphood.data.scenario import Development
from graphood.detect.gold.detector import GoldDetector
from graphood.detect.gold.losses import divergence_regulariser, energy_regulariser, uncertainty_loss
from graphood.errors import GraphoodError
from graphood.fit.method import Method
from graphood.fit.stepwise import Scheduler, in_full_precision, means
from graphood.metrics import auroc
from graphood.nn.backbones import Backbone
from graphood.nn.functional import energy, frozen
from graphood.nn.generator import Generator
from graphood.nn.ldm import LatentDiffusion
from graphood.options import Count, Finite, Natural, Positive, Probability, Weight

# The default margins, as shares of the training nodes' mean energy after the warm-up.
MARGIN_SHARES = (0.5, 0.2)
DRAWN = 400  # generated latents that are kept for a plot


@dataclass
class WarmUp:
    """Supervised steps before the first round."""

    steps: Natural = 100
    lr: Positive = 0.01


@dataclass
class Imitation:
    """Step 1 of a round. `batch=None` takes all latents in each step."""

    first_steps: Count = 180
    steps: Natural = 60
    batch: Count | None = 256
    lr: Positive = 0.001
    resample: bool = True


@dataclass
class Separation:
    """Step 2 of a round."""

    steps: Count = 5
    lr: Positive = 0.001
    detector_lr: Positive = 0.001


class Gold(Method):
    """Algorithm 1, after a supervised warm-up. A round fits the generator, and then the backbone and the detector by

        classification + mu energy (Eq. 4) + lam uncertainty (Eq. 10) + gamma divergence (Eq. 12).

    `generator(width)` makes the source of outlying latents. `t_id` and `t_ood` are Eq. 4's margins, and None derives
    them from the warm-up. With `max_accuracy_drop`, the last round within that of the warm-up's accuracy is kept.
    """

    detector: GoldDetector

    def __init__(
        self,
        backbone: Backbone,
        detector: GoldDetector | None = None,
        generator: Callable[[int], Generator] = LatentDiffusion,
        lam: Weight = 1.0,
        mu: Weight = 1.0,
        gamma: Weight = 1.0,
        t_id: Finite | None = None,
        t_ood: Finite | None = None,
        rounds: Count = 10,
        warmup: WarmUp | None = None,
        imitation: Imitation | None = None,
        separation: Separation | None = None,
        weight_decay: Weight = 0.0001,
        max_accuracy_drop: Probability | None = None,
        scheduler: Scheduler | None = None,
    ) -> None:
        super().__init__(backbone, detector or GoldDetector(), rounds, scheduler)
        if (t_id is None) != (t_ood is None) or (t_id is not None and t_ood is not None and t_id >= t_ood):
            raise GraphoodError(f"method.t_id={t_id} must be below method.t_ood={t_ood}, or both must be null")
        self.generator = generator(backbone.width)
        self.needs_exposure = self.generator.needs_exposure
        self.weights = {"classification": 1.0, "energy": mu, "uncertainty": lam, "divergence": gamma}
        self.margins: tuple[float, ...] = () if t_id is None or t_ood is None else (t_id, t_ood)
        self.warmup, self.imitation = warmup or WarmUp(), imitation or Imitation()
        self.separation = separation or Separation()
        self.generated = torch.empty(0)
        self.weight_decay, self.max_accuracy_drop = weight_decay, max_accuracy_drop
        self.moments: list[dict[str, Any]] = []  # after each of the first three steps, and at the end
        self.kept: dict[str, Any] = {}  # the last round within `max_accuracy_drop`, or else the nearest to it

    def check(self, development: Development) -> None:
        if self.needs_exposure and not development.exposure:
            raise GraphoodError("generator=real needs exposure nodes, and this data set and shift have none")

    def configure_optimizers(self) -> Any:
        def backbone(lr: float) -> dict[str, Any]:
            return {"params": self.backbone.parameters(), "lr": lr, "weight_decay": self.weight_decay}

        detector = {"params": self.detector.parameters(), "lr": self.separation.detector_lr}
        generator = {"params": self.generator.parameters(), "lr": self.imitation.lr}
        # The rounds get an Adam of their own: the warm-up's tiny last gradients would inflate their first steps.
        phases = [[backbone(self.warmup.lr)], [generator], [backbone(self.separation.lr), detector]]
        warming, *others = (Adam(groups, fused=True) for groups in phases)
        return [warming, *others], self.scheduled(*others)[1]

    @in_full_precision
    def training_step(self, batches: Batches) -> None:
        warming, imitating, separating = cast(list[Any], self.optimizers())
        development = batches.development
        if self.current_epoch == 0:
            self.warm_up(batches, warming)

        log = self.imitate(development, imitating)
        if self.imitation.resample or not len(self.generated):
            with self.low_precision():
                self.generated = self.generator.sample(
                    max(n.graph.edges.typical or n.graph.num_nodes for n in development.train)
                )
        generated = self.generated.to(self.device)
        log |= self.watch("after_generator", development.train[0], generated)

        steps = []
        for batch in batches.take(self.separation.steps):
            losses = self.losses(batch, generated)
            self.descend(separating, self.total(losses))
            steps.append(losses)
        log |= {f"loss/{name}": loss for name, loss in means(steps).items()}
        log |= self.watch("after_detector", development.train[0], generated)

        self.end_round(log | self.protect_accuracy(development))

    def total(self, losses: dict[str, Tensor]) -> Tensor:
        return cast(Tensor, sum(self.weights[name] * loss for name, loss in losses.items()))

    def warm_up(self, batches: Batches, optimizer: Any) -> None:
        for batch in takewhile(lambda _: not self.out_of_steps, batches.take(self.warmup.steps)):
            self.descend(optimizer, F.cross_entropy(self.backbone(batch.graph)[batch.index], batch.y))
        self.warm_score = self.validation_score(batches.development)
        if not self.margins:
            nodes = batches.development.train[0]
            with frozen(self.backbone):
                real = self.detector.before(energy(self.backbone(nodes.graph)), nodes.graph.edges)[nodes.index]
            self.margins = tuple(-share * abs(float(real.mean())) for share in MARGIN_SHARES)

    def imitate(self, development: Development, optimizer: Any) -> dict[str, Tensor]:
        """Step 1: fit the generator to the frozen backbone's latents."""
        steps = self.imitation.first_steps if self.current_epoch == 0 else self.imitation.steps
        learns = any(True for _ in self.generator.parameters())
        if learns and not steps:
            return {}
        with frozen(self.backbone):
            if self.needs_exposure:
                latents = [self.backbone.embed(nodes.graph)[nodes.index] for nodes in development.exposure]
            else:
                latents = [self.backbone.embed(n.graph)[: n.graph.edges.typical] for n in development.train]
        self.generator.observe(torch.cat(latents))
        if not learns:
            return {}
        total = torch.zeros((), device=self.device)  # a list of small tensors would fragment the heap by gigabytes
        for _ in range(steps):
            with self.low_precision():
                loss = self.generator.loss(self.imitation.batch)
            total += self.descend(optimizer, loss)
        return {"loss/generator": total / steps}

    def losses(self, batch: Nodes, generated: Tensor) -> dict[str, Tensor]:
        """Step 2: classify the real nodes, and pull their energies away from the generated nodes'."""
        logits, energies = self.forward_both(batch, generated)
        losses = {
            "classification": F.cross_entropy(logits, batch.y),
            "energy": energy_regulariser(energies, *self.margins),
        }
        if not self.detector.use_mlp:
            return losses
        verdicts = self.detector(energies)
        divergence = divergence_regulariser(energies, energy(verdicts))
        return losses | {"uncertainty": uncertainty_loss(verdicts), "divergence": divergence}

    def forward_both(self, batch: Nodes, generated: Tensor) -> tuple[Tensor, Tensor]:
        """At the batch's nodes: the real logits, and the propagated real and generated energies, n x 2."""
        graph = batch.graph
        logits = self.backbone(graph)
        if len(generated) < graph.num_nodes:  # the other nodes of a sample take the same latents again
            generated = generated.repeat(-(-graph.num_nodes // len(generated)), 1)
        both = torch.stack([energy(logits), energy(self.backbone.head(generated[: graph.num_nodes], graph))], dim=1)
        return logits[batch.index], self.detector.before(both, graph.edges)[batch.index]

    def watch(self, moment: str, nodes: Nodes, generated: Tensor) -> dict[str, Tensor]:
        self.share_statistics()
        with frozen(self.backbone):
            _, energies = self.forward_both(nodes, generated)
            transformed = self.detector.transform(energies)
        self.watched = torch.cat([energies, transformed], dim=1)
        if len(self.moments) < 3:
            self.moments.append(self.moment(generated))
        return {f"energy/{moment}/real": transformed[:, 0], f"energy/{moment}/generated": transformed[:, 1]}

    def moment(self, generated: Tensor) -> dict[str, Any]:
        """Enough to score test nodes, once fitting is over, as the model now would."""
        weights = {name: value for name, value in self.snapshot().items() if not name.startswith("generator.")}
        return {"weights": weights, "watched": self.watched, "generated": generated[:DRAWN].clone()}

    def protect_accuracy(self, development: Development) -> dict[str, float]:
        """The paper's A.8. Accuracy often dips in the first rounds and recovers, so training goes on."""
        score = self.validation_score(development)
        if self.max_accuracy_drop is not None:
            excess = max(0.0, self.warm_score - score - self.max_accuracy_drop)
            if not self.kept or excess <= self.kept["excess"]:
                state = {"weights": self.snapshot(), "watched": self.watched}
                self.kept = {"round": self.current_epoch + 1, "excess": excess, **state}
        return {"round/id_score": score}

    def on_fit_end(self) -> None:
        if not len(self.generated):  # no round was left
            return
        if self.kept and self.kept["round"] < len(self.history):
            self.restore(self.kept["weights"])
            self.watched = self.kept["watched"]
            self.notes.append(
                f"the model is that of round {self.kept['round']}: the later ones lost more than"
                f" {100 * (self.max_accuracy_drop or 0):g} points on the validation nodes since the warm-up"
            )
        self.moments[3:] = [self.moment(self.generated)]
        self.generator.forget()
        self.generated, self.kept = torch.empty(0), {}
        if self.detector.use_mlp and self.weights["uncertainty"] == self.weights["divergence"] == 0:
            self.notes.append("the detector is untrained: with method.lam=0 and method.gamma=0 no loss reaches it")
        if (separation := auroc(*self.watched[:, 2:].unbind(1))) < 0.5:
            self.notes.append(
                f"the detector is inverted: it ranks generated nodes below real ones (AUROC {separation:.1%}),"
                " so do not trust its scores"
            )

    def energies(self) -> tuple[dict[str, Tensor], dict[str, float]]:
        names = ("real, e", "generated, e", "real, e'", "generated, e'")
        margins = dict(zip(("t_id", "t_ood"), self.margins, strict=True))
        return dict(zip(names, self.watched.cpu().unbind(1), strict=True)), margins
