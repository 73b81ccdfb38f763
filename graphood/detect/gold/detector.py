"""GOLD's score: propagated energy, transformed by an MLP and propagated again (Eqs. 5 and 11)."""

import torch
from torch import Tensor

from graphood.data.scenario import Development
from graphood.detect.detector import Detector
from graphood.detect.fusion.mixture import quantile
from graphood.graph.edges import Edges
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.functional import Propagation, energy
from graphood.nn.mlp import mlp
from graphood.options import Count, Isolated, Natural, Probability

CHUNK = 4096  # nodes at a time through the MLP, which is wider than the backbone
KNOTS = 2**15  # on a larger graph the MLP, which reads one number, is read off at so many and interpolated
FEWEST = 30  # nodes, to show where a graph's bulk lies
LOWEST, AVERAGED_OUT = 0.01, 0.1  # the floor's quantile after propagation; the least share that is below it before


class GoldDetector(Detector, kind="gold"):
    """score = P(energy(MLP(P(energy(logits))))), where P propagates over the edges and the MLP maps 1 number to 2.

    On a dense graph whose energies do not follow its clusters, propagation leaves every node with about the graph's
    mean. Another graph's mean is then as likely to be lower as higher. With `fold`, on such a source the score
    counts in both directions, and beside it one for which low energies are folded up before they are averaged.
    On any other source, it counts in both directions only for a graph whose bulk lies below the source's.
    """

    reason = "high energy at and around the node"
    floor: Tensor
    usual: Tensor  # the median and the spread of both scores on the source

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
        self.register_buffer("usual", torch.full((2, 2), -torch.inf))
        self.before = Propagation(steps_before, alpha, isolated_before)
        self.mlp = mlp(1, *[hidden] * layers, 2)
        self.after = Propagation(steps_after, alpha, isolated_after)

    def fit(self, backbone: Backbone, development: Development) -> None:
        """By labelled nodes alone, since the others may be of new classes."""
        graph = development.train[0].graph
        index = torch.cat([n.index for n in (*development.train, *development.validation) if n.graph is graph])
        if not (self.fold and self.use_mlp and len(index := index[~graph.edges.isolated[index]])):
            return
        energies = self.before(energy(backbone(graph)), graph.edges)
        floor = quantile(self.after(energies, graph.edges)[index], LOWEST)
        self.floor = floor if (energies[index] < floor).float().mean() > AVERAGED_OUT else floor - torch.inf
        both = self._plain_and_folded(energies, graph.edges)[index]
        low, middle, high = (quantile(both, share) for share in (0.25, 0.5, 0.75))
        self.usual = torch.stack([middle, (high - low).clamp(min=1e-6)])

    def forward(self, energies: Tensor) -> Tensor:
        """Two logits for each energy, real and generated. Their energy is the transformed energy."""
        return self.mlp(energies.unsqueeze(-1))

    def transform(self, energies: Tensor) -> Tensor:
        if not self.use_mlp:
            return energies
        if len(energies) <= 4 * KNOTS or torch.is_grad_enabled():
            return self._exactly(energies)
        low, high = (float(quantile(energies[:: len(energies) // KNOTS], share)) for share in (0.001, 0.999))
        table = self._exactly(torch.linspace(low, high, KNOTS, device=energies.device))
        places = (energies - low).mul_((KNOTS - 1) / max(high - low, 1e-12)).clamp_(0, KNOTS - 1)
        below, outside = places.long().clamp_(max=KNOTS - 2), (energies < low) | (energies > high)
        return (
            table[below]
            .lerp_(table[below + 1], places - below)
            .index_put_((outside,), self._exactly(energies[outside]))
        )

    def _exactly(self, energies: Tensor) -> Tensor:
        return torch.cat([energy(self(chunk)) for chunk in energies.split(CHUNK)])

    def score(self, forward: Forward) -> Tensor:
        edges = forward.graph.edges
        energies = self.before(energy(forward.logits), edges)
        if not self.use_mlp:
            return energies
        if not self.floor.isfinite():
            score, (middle, spread) = self.after(self.transform(energies), edges), self.usual[:, 0]
            sunk = len(score) >= FEWEST and score.median() < middle - spread.abs() / 2
            return middle + (score - middle).abs() if sunk else score
        plain, folded = ((self._plain_and_folded(energies, edges) - self.usual[0]) / self.usual[1]).unbind(1)
        return plain.abs().maximum(folded)

    def _plain_and_folded(self, energies: Tensor, edges: Edges) -> Tensor:
        folded = energies.maximum(self.floor + 2 * (self.floor - energies))
        return self.after(torch.stack([self.transform(energies), self.transform(folded)], dim=1), edges)
