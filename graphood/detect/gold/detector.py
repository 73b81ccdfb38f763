"""GOLD's score: propagated energy, transformed by an MLP and propagated again (Eqs. 5 and 11)."""

import torch
from torch import Tensor

from graphood.data.scenario import Development
from graphood.detect.detector import Detector
from graphood.detect.fusion.mixture import quantile
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.functional import Propagation, energy
from graphood.nn.mlp import mlp
from graphood.options import Count, Isolated, Natural, Probability

CHUNK = 4096  # nodes at a time through the MLP, which is wider than the backbone
LOWEST, AVERAGED_OUT = 0.01, 0.1  # the floor's quantile after propagation; the least share that is below it before


class GoldDetector(Detector, kind="gold"):
    """score = P(energy(MLP(P(energy(logits))))), where P propagates over the edges and the MLP maps 1 number to 2.

    On a dense graph whose energies do not follow its clusters, propagation leaves every node with about the graph's
    mean. Another graph's mean is then as likely to be lower as higher. With `fold`, an energy below all that
    propagation leaves of the source's counts as high.
    """

    reason = "high energy at and around the node"
    floor: Tensor

    def __init__(
        self,
        hidden: Count = 256,
        layers: Count = 2,
        alpha: Probability = 0.5,
        steps_before: Natural = 2,
        steps_after: Natural = 6,
        isolated_before: Isolated = "keep",
        isolated_after: Isolated = "keep",
        use_mlp: bool = True,
        fold: bool = True,
    ) -> None:
        super().__init__()
        self.use_mlp, self.fold = use_mlp, fold
        self.register_buffer("floor", torch.tensor(-torch.inf))
        self.before = Propagation(steps_before, alpha, isolated_before)
        self.mlp = mlp(1, *[hidden] * layers, 2)
        self.after = Propagation(steps_after, alpha, isolated_after)

    def fit(self, backbone: Backbone, development: Development) -> None:
        graph = development.train[0].graph
        energies, linked = self.before(energy(backbone(graph)), graph.edges), ~graph.edges.isolated
        if self.fold and self.use_mlp and linked.any():
            floor = quantile(self.after(energies, graph.edges)[linked], LOWEST)
            self.floor = floor if (energies < floor).float().mean() > AVERAGED_OUT else floor - torch.inf

    def forward(self, energies: Tensor) -> Tensor:
        """Two logits for each energy, real and generated. Their energy is the transformed energy."""
        return self.mlp(energies.unsqueeze(-1))

    def transform(self, energies: Tensor) -> Tensor:
        return torch.cat([energy(self(chunk)) for chunk in energies.split(CHUNK)]) if self.use_mlp else energies

    def score(self, forward: Forward) -> Tensor:
        edges = forward.graph.edges
        energies = self.before(energy(forward.logits), edges)
        folded = energies.maximum(self.floor + 2 * (self.floor - energies))
        return self.after(self.transform(folded), edges) if self.use_mlp else energies
