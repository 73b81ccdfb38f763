"""GEBM (Fuchsgruber et al., 2024): the energy of a node alone, of its neighbourhood, and of its cluster."""

from dataclasses import replace

import torch
from torch import Tensor

from graphood.data.scenario import Development
from graphood.detect.detector import Detector
from graphood.graph.edges import Edges
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.classes import class_means
from graphood.nn.functional import energy
from graphood.options import Natural, Probability, Weight

LEAST_VARIANCE = 1e-6


class Gebm(Detector, kind="gebm"):
    """Each logit is lowered by the latent's distance to its class, so that far nodes have high energy."""

    reason = "high energy, by its own features or around it"
    classes: Tensor  # those that have training nodes
    means: Tensor
    precisions: Tensor
    slope: Tensor  # with the offset, it maps the range of a class's distances onto that of its logits
    offset: Tensor

    def __init__(self, gamma: Weight, steps: Natural, alpha: Probability) -> None:
        super().__init__()
        self.gamma, self.steps, self.alpha = gamma, steps, alpha
        for name in Gebm.__annotations__:
            self.register_buffer(name, torch.empty(0))

    def fit(self, backbone: Backbone, development: Development) -> None:
        passes = [(Forward(backbone, nodes.graph), nodes.index) for nodes in development.train]
        hidden = torch.cat([forward.hidden[index] for forward, index in passes])
        self.classes, y = torch.cat([nodes.y for nodes in development.train]).unique(return_inverse=True)
        self.means, _ = class_means(hidden, y, len(self.classes))
        variances, _ = class_means((hidden - self.means[y]).square(), y, len(self.classes))
        self.precisions = 1 / (variances + LEAST_VARIANCE)
        near, far = _range(torch.cat([self._distances(forward.hidden) for forward, _ in passes]))
        low, high = _range(torch.cat([forward.logits[:, self.classes] for forward, _ in passes]))
        self.slope = (high - low) / (far - near).clamp(min=LEAST_VARIANCE)
        self.offset = low - self.slope * near

    def score(self, forward: Forward) -> Tensor:
        edges = forward.graph.edges
        alone = Forward(forward.backbone, replace(forward.graph, edges=Edges(edges.index[:, :0], edges.num_nodes)))
        logits = alone.logits[:, self.classes] - self.gamma * (self.offset + self.slope * self._distances(alone.hidden))
        looped, spread = edges.looped(), torch.cat([energy(logits)[:, None], logits], dim=1)
        degree = looped.row_sums()[:, None]
        for _ in range(self.steps):
            spread = (looped @ spread / degree).lerp(spread, self.alpha)
        return energy(logits) + spread[:, 0] + energy(spread[:, 1:])

    def _distances(self, hidden: Tensor) -> Tensor:
        pairs = zip(self.means, self.precisions, strict=True)
        return torch.stack([(hidden - mean).square() @ precision for mean, precision in pairs], dim=1)


def _range(values: Tensor) -> Tensor:
    """Each column's 2.5% and 97.5% quantiles."""
    return values.sort(dim=0).values[[int(0.025 * (len(values) - 1)), int(0.975 * (len(values) - 1))]]
