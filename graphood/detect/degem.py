"""DeGEM (Chen et al., 2025): an energy-based model on the latents of a contrastive multi-hop encoder."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphood.data.dataset import Nodes
from graphood.data.sampling import Batches
from graphood.data.scenario import Development
from graphood.detect.detector import Detector
from graphood.fit.supervised import Supervised
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.metrics import auroc
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.block import Block, Dropout
from graphood.nn.functional import frozen
from graphood.nn.layers import Layer, LinearLayer, by_hop, fan_in
from graphood.nn.norm import BatchNorm
from graphood.options import Count, DropRate, Weight

MOMENTUM = 0.1  # of BatchNorm


class HopsLayer(Layer):
    """(I / 2 + N)^k X W_k for k = 0..hops, each at unit length. N is the GCN operator without self-loops."""

    def __init__(self, inputs: int, width: int, hops: int) -> None:
        super().__init__(fan_in(inputs, width * (hops + 1)), width * (hops + 1))
        self.hops = hops
        self.bias.requires_grad_(False)

    def propagate(self, z: Tensor, edges: Edges) -> Tensor:
        powers = by_hop(edges.lazy(), z, self.hops)
        return torch.cat([power * (power.square().sum(dim=1, keepdim=True) + 1e-24).rsqrt() for power in powers], dim=1)


class HopEncoder(Backbone, kind="degem_encoder"):
    """Maps the features of several hops to one latent."""

    def __init__(self, num_features: int, num_classes: int, hidden: Count, hops: Count, dropout: DropRate) -> None:
        inner, last = partial(HopsLayer, width=hidden, hops=hops), lambda _: LinearLayer(hidden, num_classes)
        super().__init__(num_features, inner, last, nn.ReLU(), layers=2, batch_norm=False, dropout=dropout)
        self.blocks.append(Block(LinearLayer(self.width, hidden), nn.ReLU(), batch_norm=False, dropout=0))
        self.width = hidden


class EnergyModel(Detector, kind="degem"):
    """The energy of a latent, given a summary of the training graph."""

    reason = "its latent is unlike those of the training nodes"
    summary: Tensor

    def __init__(self, width: Count, hidden: Count, dropout: DropRate) -> None:
        super().__init__()
        self.own, self.shared = nn.Linear(width, hidden), nn.Linear(width, hidden, bias=False)
        self.norm, self.out = BatchNorm(hidden), nn.Sequential(Dropout(dropout), nn.Linear(hidden, 1))
        self.register_buffer("summary", torch.zeros(width))

    def forward(self, hidden: Tensor) -> Tensor:
        return self.out(self.norm((self.own(hidden) + self.shared(self.summary)).relu())).squeeze(1)

    def score(self, forward: Forward) -> Tensor:
        return self(forward.hidden)


class Degem(Supervised):
    """Trains the encoder by contrast, and the energy against Langevin samples."""

    detector: EnergyModel
    takes_samples, trains_detector, passes = False, True, 2

    def __init__(
        self,
        *given: Any,
        class_weight: Weight,
        langevin_steps: Count,
        noise: Weight,
        shuffled_negatives: bool,
        **inherited: Any,
    ) -> None:
        super().__init__(*given, **inherited)
        self.class_weight, self.langevin_steps, self.noise = class_weight, langevin_steps, noise
        self.shuffled_negatives = shuffled_negatives
        self.contrast = nn.Linear(self.backbone.width, self.backbone.width)
        self.peak, self.validations = 0.0, 0
        self.shares: dict[str, Tensor] = {}  # by graph, each node's in the summary
        self.negatives = torch.empty(0, self.backbone.width)  # the latest

    def attach(self, development: Development) -> None:
        self._train = development.train

    def losses(self, batch: Nodes, batches: Batches, epoch: int) -> dict[str, Tensor]:
        graph, backbone, detector = batch.graph, self.backbone, self.detector
        hidden, fake = self.real_and_shuffled(graph)

        shares = self.shares.get(graph.name)
        detector.summary = hidden.detach().mean(dim=0) if shares is None else shares.to(self.device) @ hidden.detach()
        # The chains are a batch of their own, as released, but are kept out of the statistics that scoring uses.
        detector.norm.momentum = 0
        generated = detector(self.draw_negatives(len(batch)))
        detector.norm.momentum = MOMENTUM
        drawn = torch.randint(graph.num_nodes, (len(batch) * self.shuffled_negatives,), device=self.device)
        energies, shuffled = detector(torch.cat([hidden, fake[drawn]]).detach()).split([graph.num_nodes, len(drawn)])
        generated = (generated + shuffled) / 2 if self.shuffled_negatives else generated
        real = energies[batch.index]

        shares = self.shares[graph.name] = (-energies.detach()).softmax(dim=0)
        summary = shares @ hidden
        direction, offset = summary @ self.contrast.weight, summary @ self.contrast.bias
        return {
            "classification": self.class_weight * self.loss(backbone.head(hidden, graph)[batch.index], batch.y),
            "energy": (real - generated + real.square() + generated.square()).mean(),
            "contrast": (F.softplus(-hidden @ direction - offset) + F.softplus(fake @ direction + offset)).mean() / 2,
        }

    def real_and_shuffled(self, graph: Graph) -> list[Tensor]:
        projected = self.backbone.project(graph.x)
        shuffled = projected.index_select(0, torch.randperm(graph.num_nodes, device=self.device))
        return [self.backbone.embed_projected(rows, graph) for rows in (projected, shuffled)]

    def validate(self, development: Development) -> list[Tensor]:
        """The validation nodes' energies, as they are and with the features shuffled."""
        with frozen(self):
            pairs = [
                [self.detector(z[n.index]) for z in self.real_and_shuffled(n.graph)] for n in development.validation
            ]
        return [torch.cat(column) for column in zip(*pairs, strict=True)]

    def merit(self, energies: Any, development: Development) -> float:
        """The released code keeps the epoch with the best test figures. This keeps the last that is nearly the best."""
        self.peak = max(self.peak, separation := auroc(*energies))
        self.validations += 1
        return self.validations if separation >= self.peak - 0.01 else 0

    def draw_negatives(self, count: int) -> Tensor:
        """Langevin dynamics, mostly from where earlier chains ended."""
        earlier, chains = self.negatives.to(self.device), torch.rand(count, self.backbone.width, device=self.device)
        if len(earlier):
            resumed = earlier[torch.randint(len(earlier), (count,), device=self.device)]
            chains = torch.where(torch.rand(count, 1, device=self.device) < 0.95, resumed, chains)
        else:
            chains = 2 * chains - 1
        with frozen(self.detector), torch.enable_grad():
            for _ in range(self.langevin_steps):
                (gradient,) = torch.autograd.grad(self.detector(chains.requires_grad_()).sum(), chains)
                chains = chains.detach() - gradient + self.noise * torch.randn_like(gradient)
        self.negatives = torch.cat([chains, earlier])[: 2 * count]
        return chains

    def on_fit_end(self) -> None:
        """The classifier is fitted anew to the kept latents, as released."""
        super().on_fit_end()
        if not self.backbone.is_layered:  # its head need not be one linear map
            return
        last, train = self.backbone.last, [nodes.to(self.device) for nodes in self._train]
        with frozen(self.backbone):
            hidden, y = (
                torch.cat([self.backbone.embed(n.graph)[n.index] for n in train]),
                torch.cat([n.y for n in train]),
            )
        mean, scale = hidden.mean(dim=0), hidden.std() + 1e-12
        weight, bias = (torch.zeros_like(part, requires_grad=True) for part in (last.weight, last.bias))
        optimizer = torch.optim.Adam([weight, bias], lr=0.05, weight_decay=0.001)
        for _ in range(200):
            optimizer.zero_grad()
            F.cross_entropy((hidden - mean) / scale @ weight + bias, y).backward()
            optimizer.step()
        last.weight.data, last.bias.data = (weight / scale).detach(), (bias - mean / scale @ weight).detach()
