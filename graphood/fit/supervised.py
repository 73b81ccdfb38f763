"""Plain supervised training."""

import math
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphood.data.sampling import Batches
from graphood.data.scenario import Development
from graphood.fit.method import Method, frozen, means
from graphood.nn.backbones import Backbone
from graphood.options import Count, Positive, Weight

EPOCHS_A_ROUND = 20


class Supervised(Method):
    """Each epoch is one step on the mean loss of the source graphs. The first best epoch is kept."""

    def __init__(
        self,
        backbone: Backbone,
        detector: nn.Module,
        epochs: Count,
        optimizer: Literal["adam", "adamw"],
        lr: Positive,
        weight_decay: Weight,
        two_class_loss: Literal["softmax", "sigmoid"],
        select_by: Literal["loss", "metric"],
    ) -> None:
        super().__init__(backbone, detector, rounds=math.ceil(epochs / EPOCHS_A_ROUND))
        self.epochs, self.two_class_loss, self.select_by = epochs, two_class_loss, select_by
        optimizer_type = torch.optim.AdamW if optimizer == "adamw" else torch.optim.Adam
        self.make_optimizer = lambda: optimizer_type(backbone.parameters(), lr, weight_decay=weight_decay, fused=True)
        self.best, self.best_state = -math.inf, self.snapshot()

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.make_optimizer()

    def training_step(self, batches: Batches) -> dict[str, Tensor | float]:
        optimizer, steps = self.optimizers(), []
        for _ in range(min(EPOCHS_A_ROUND, self.epochs - self.current_epoch * EPOCHS_A_ROUND)):
            losses = [self.loss(self.backbone(b.graph)[b.index], b.y) for b in batches.take(batches.per_epoch)]
            steps.append({"loss/classification": self.descend(optimizer, torch.stack(losses).mean())})
            if (merit := self.merit(batches.development)) > self.best:
                self.best, self.best_state = merit, self.snapshot()
        return {**means(steps), "round/id_score": self.validation_score(batches.development)}

    def loss(self, logits: Tensor, y: Tensor) -> Tensor:
        if self.two_class_loss == "sigmoid" and logits.shape[1] == 2:
            return F.binary_cross_entropy_with_logits(logits, F.one_hot(y, 2).to(logits.dtype))
        return F.cross_entropy(logits, y)

    def merit(self, development: Development) -> float:
        if self.select_by == "metric":
            return self.validation_score(development)
        with frozen(self.backbone):
            logits = torch.cat([self.backbone(nodes.graph)[nodes.index] for nodes in development.validation])
            return -self.loss(logits, torch.cat([nodes.y for nodes in development.validation])).item()

    def on_train_end(self) -> None:
        self.load_state_dict(self.best_state)
