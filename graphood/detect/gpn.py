"""The graph posterior network (Stadler et al., 2021): class densities of a node's features, propagated as evidence.

Its logits are the logarithms of Dirichlet concentrations, so their energy is minus the log of the total evidence.
"""

import math
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributions import Dirichlet

from graphood.data.sampling import Batches
from graphood.data.scenario import Development
from graphood.fit.supervised import Supervised
from graphood.graph import Graph
from graphood.nn.backbones import Backbone
from graphood.nn.layers import LinearLayer
from graphood.options import Count, DropRate, Natural, Rate, Weight


class RadialFlows(nn.Module):
    """For each class, some maps u <- u + b (u - u0) / (a + |u - u0|) onto a standard normal."""

    def __init__(self, classes: int, flows: int, width: int) -> None:
        super().__init__()
        shapes = (classes, flows, width), (classes, flows, 1), (classes, flows, 1)
        self.centres, self.a, self.b = (nn.Parameter((2 * torch.rand(shape) - 1) / width**0.5) for shape in shapes)

    def forward(self, u: Tensor) -> Tensor:
        """Log densities, N x classes. The maps need only |u|^2 and each u . u0, so the mapped u is never formed."""
        width, a = u.shape[1], F.softplus(self.a)
        b, gram = F.softplus(self.b) - a, self.centres @ self.centres.mT
        square, dots, log_density = u.square().sum(dim=1), self.centres @ u.T, u.new_zeros(())
        for flow in range(gram.shape[1]):
            dot, dots, own = dots[:, 0], dots[:, 1:], gram[:, flow, flow, None]
            radius = (square - 2 * dot + own).clamp(min=1e-12).sqrt()
            reach = 1 / (a[:, flow] + radius)
            pull = b[:, flow] * reach
            log_density = log_density + (width - 1) * pull.log1p() + (pull * (1 - radius * reach)).log1p()
            square = square + 2 * pull * (square - dot) + (pull * radius).square()
            dots = dots + pull[:, None] * (dots - gram[:, flow + 1 :, flow, None])
        return (log_density - square / 2 - width / 2 * math.log(2 * math.pi)).T


class PosteriorNetwork(Backbone, kind="gpn"):
    """A backbone whose N x classes logits are log concentrations."""

    shares: Tensor  # of the classes among the training nodes

    def __init__(
        self,
        num_features: int,
        num_classes: int,
        hidden: Count,
        code: Count,
        flows: Count,
        hops: Count,
        teleport: Rate,
        dropout: DropRate,
    ) -> None:
        inner, last = partial(LinearLayer, width=hidden), partial(LinearLayer, width=code)
        super().__init__(num_features, inner, last, nn.ReLU(), layers=2, batch_norm=False, dropout=dropout)
        self.flows, self.hops, self.teleport = RadialFlows(num_classes, flows, code), hops, teleport
        self.register_buffer("shares", torch.ones(num_classes))

    def head(self, hidden: Tensor, graph: Graph) -> Tensor:
        budget = self.last.width / 2 * math.log(4 * math.pi)
        own = (self.flows(self.last(hidden, graph.edges)) + self.shares.log() + budget).clamp(-30, 30).exp()
        evidence = own = own.contiguous()
        for _ in range(self.hops):
            evidence = (graph.edges.symmetric() @ evidence).lerp(own, self.teleport)
        return evidence.log1p()


class Gpn(Supervised):
    """Trains a `PosteriorNetwork`: its flows alone at first, and then all of it."""

    backbone: PosteriorNetwork

    def __init__(self, *given: Any, entropy_weight: Weight, flows_alone: Natural, **inherited: Any) -> None:
        super().__init__(*given, **inherited)
        self.entropy_weight, self.flows_alone = entropy_weight, flows_alone

    def attach(self, development: Development) -> None:
        y = torch.cat([nodes.y for nodes in development.train])
        self.backbone.shares = y.bincount(minlength=len(development.class_names)) / len(y)

    def configure_optimizers(self) -> Any:
        encoder = [*self.backbone.blocks.parameters(), *self.backbone.last.parameters()]
        groups: Any = [
            {"params": encoder, "weight_decay": self.weight_decay},
            {"params": self.backbone.flows.parameters()},
        ]
        return self.scheduled(self.optimizer_type(groups, self.lr, weight_decay=0, fused=True))

    def step(self, batches: Batches, epoch: int) -> dict[str, Tensor]:
        encoder, _ = self.trainer.optimizers[0].param_groups
        encoder["lr"] = self.lr * (epoch >= self.flows_alone)
        return super().step(batches, epoch)

    def loss(self, logits: Tensor, y: Tensor) -> Tensor:
        """The cross-entropy that the Dirichlet distribution expects, less its entropy, summed over the nodes."""
        alpha = logits.double().exp()  # it reaches 1e13, where float32 loses both differences
        expected = alpha.sum(dim=1).digamma() - alpha.gather(1, y[:, None]).squeeze(1).digamma()
        return (expected - self.entropy_weight * Dirichlet(alpha, False).entropy()).sum().float()
