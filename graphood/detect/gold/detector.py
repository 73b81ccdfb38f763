"""GOLD's score: propagated energy, transformed by an MLP and propagated again (Eqs. 5 and 11)."""

import torch
from torch import Tensor

from graphood.detect.detector import Detector
from graphood.nn.backbones import Forward
from graphood.nn.functional import Propagation, energy
from graphood.nn.mlp import mlp
from graphood.options import Count, Isolated, Natural, Probability

CHUNK = 4096  # nodes at a time through the MLP, which is wider than the backbone


class GoldDetector(Detector, kind="gold"):
    """score = P(energy(MLP(P(energy(logits))))), where P propagates over the edges and the MLP maps 1 number to 2."""

    reason = "high energy at and around the node"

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
    ) -> None:
        super().__init__()
        self.use_mlp = use_mlp
        self.before = Propagation(steps_before, alpha, isolated_before)
        self.mlp = mlp(1, *[hidden] * layers, 2)
        self.after = Propagation(steps_after, alpha, isolated_after)

    def forward(self, energies: Tensor) -> Tensor:
        """Two logits for each energy, real and generated. Their energy is the transformed energy."""
        return self.mlp(energies.unsqueeze(-1))

    def transform(self, energies: Tensor) -> Tensor:
        return torch.cat([energy(self(chunk)) for chunk in energies.split(CHUNK)]) if self.use_mlp else energies

    def score(self, forward: Forward) -> Tensor:
        edges = forward.graph.edges
        energies = self.before(energy(forward.logits), edges)
        return self.after(self.transform(energies), edges) if self.use_mlp else energies
