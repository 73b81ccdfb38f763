"""Supervised training, with any further loss terms."""

import math
from typing import Any, Literal, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphood.data.dataset import Nodes
from graphood.data.sampling import Batches
from graphood.data.scenario import Development
from graphood.errors import GraphoodError
from graphood.fit.method import Method
from graphood.fit.stepwise import Scheduler, in_full_precision, means
from graphood.fit.term import Side, Step, Term
from graphood.graph import Graph
from graphood.graph.features import joined
from graphood.metrics import CLASSIFICATION_METRICS, require_finite
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.functional import frozen
from graphood.options import Count, Positive, Weight

EPOCHS_A_ROUND = 20


class Supervised(Method):
    """Each epoch is one step on the mean loss of the source graphs, plus the `terms`. A round is 20 epochs.

    The fit ends with the first best epoch's weights, by the validation nodes' `select_by`. With `patience`, it
    ends after the round in which so many epochs have passed since that one.
    """

    trains_detector = False

    def __init__(
        self,
        backbone: Backbone,
        detector: nn.Module | None = None,
        epochs: Count = 200,
        optimizer: Literal["adam", "adamw"] = "adam",
        lr: Positive = 0.01,
        weight_decay: Weight = 0.01,
        two_class_loss: Literal["softmax", "sigmoid"] = "softmax",
        select_by: Literal["loss", "metric", "last"] = "loss",
        terms: dict[str, Term] | None = None,
        scheduler: Scheduler | None = None,
        patience: Count | None = None,
    ) -> None:
        super().__init__(backbone, detector, math.ceil(epochs / EPOCHS_A_ROUND), scheduler)
        self.epochs, self.two_class_loss, self.select_by = epochs, two_class_loss, select_by
        self.optimizer_type = torch.optim.AdamW if optimizer == "adamw" else torch.optim.Adam
        self.lr, self.weight_decay = lr, weight_decay
        self.terms = nn.ModuleDict(terms)
        for term in (terms or {}).values():
            term.attach(backbone)
            self.needs_exposure |= term.needs_exposure
            self.needs_target |= term.needs_target
        self.passes += self.needs_exposure or self.needs_target
        self.patience, self.best, self.best_epoch, self.epochs_done = patience, -math.inf, 0, 0
        self.best_state: dict[str, Tensor] = {}
        self._messages: dict[Graph, Tensor] = {}

    def check(self, development: Development) -> None:
        if self.needs_exposure and not development.exposure:
            raise GraphoodError("this method needs exposure nodes, and this data set and shift have none")

    def configure_optimizers(self) -> Any:
        return self.scheduled(
            self.optimizer_type(self.parameters(), self.lr, weight_decay=self.weight_decay, fused=True)
        )

    @in_full_precision
    def training_step(self, batches: Batches) -> None:
        development, first = batches.development, self.epochs_done if self.current_epoch else 0
        steps, candidates = [], []
        end = min(first + EPOCHS_A_ROUND, self.epochs) if first < self.epochs else first + EPOCHS_A_ROUND
        for epoch in range(first, end):
            if self.out_of_steps:
                break
            steps.append(self.step(batches, epoch))
            self.epochs_done = epoch + 1
            self._messages.clear()
            due = (epoch + 1) % batches.validation_interval == 0 or epoch + 1 == end or self.out_of_steps
            if self.select_by == "last" or not due:
                continue
            if self.device.type == "cpu":
                self.keep_if_best(self.validate(development), development, epoch)
            else:  # a GPU would wait for each comparison
                candidates.append((self.validate(development), epoch, self.snapshot()))
        for outputs, epoch, state in candidates:
            self.keep_if_best(outputs, development, epoch, state)
        if self.patience and self.select_by != "last" and self.epochs_done - self.best_epoch > self.patience:
            self.trainer.should_stop = True
        self._messages.clear()
        losses = {f"loss/{name}": loss for name, loss in means(steps).items()}
        self.end_round(losses | {"round/id_score": self.validation_score(development)})

    def step(self, batches: Batches, epoch: int) -> dict[str, Tensor]:
        """One epoch. Returns its named losses."""
        each = [self.losses(batch, batches, epoch) for batch in batches.take(batches.per_epoch)]
        losses = (
            each[0] if len(each) == 1 else {name: torch.stack([one[name] for one in each]).mean() for name in each[0]}
        )
        self.descend(self.optimizers(), sum(losses.values()))
        return {name: loss.detach() for name, loss in losses.items()}

    def losses(self, batch: Nodes, batches: Batches, epoch: int) -> dict[str, Tensor]:
        source = other = Side(self.pass_over(batch.graph), batch.index)
        losses = {"classification": self.loss(source.logits, batch.y)}
        if self.needs_exposure or self.needs_target:
            nodes = batches.exposure()
            other = Side(source.forward if nodes.graph is batch.graph else self.pass_over(nodes.graph), nodes.index)
        step = Step(source, other, epoch, min(1, epoch / self.epochs))
        return losses | {name: cast(Tensor, term(step)) for name, term in self.terms.items()}

    def loss(self, logits: Tensor, y: Tensor) -> Tensor:
        if self.two_class_loss == "sigmoid" and logits.shape[1] == 2:
            return F.binary_cross_entropy_with_logits(logits, torch.stack([1 - y, y], dim=1).to(logits.dtype))
        return F.cross_entropy(logits, y)

    def pass_over(self, graph: Graph) -> Forward:
        return Forward(self.backbone, graph, self._messages.get(graph))

    def validate(self, development: Development) -> Any:
        """The validation nodes' logits."""
        self.share_statistics()
        # The first layer's messages are the same in both modes, so the next training step reuses these.
        shared = {n.graph for n in development.validation} & {n.graph for n in development.train}
        for graph in shared if self.backbone.is_layered else ():
            self._messages[graph] = self.backbone.first.layer.propagate(self.backbone.project(graph.x), graph.edges)
        with frozen(self.backbone):
            return joined([self.pass_over(nodes.graph).logits[nodes.index] for nodes in development.validation])

    def keep_if_best(
        self, outputs: Any, development: Development, epoch: int, state: dict[str, Tensor] | None = None
    ) -> None:
        if (merit := self.merit(outputs, development)) > self.best:
            self.best, self.best_epoch, self.best_state = merit, epoch, state or self.snapshot()

    def merit(self, logits: Any, development: Development) -> float:
        """Of what `validate` returned. Higher is better."""
        y = joined([nodes.y for nodes in development.validation])
        if self.select_by == "metric":
            return CLASSIFICATION_METRICS[development.metric](require_finite(logits, "the logits"), y)
        return -self.loss(logits, y).item()

    def on_fit_end(self) -> None:
        self.restore(self.best_state)
        self.best, self.best_state = -math.inf, {}
