"""The Mahalanobis distance from a node's latent to the nearest class mean (Lee et al., 2018)."""

import torch
from torch import Tensor

from graphood.data.scenario import Development
from graphood.detect.detector import Detector
from graphood.nn.backbones import Backbone, Forward
from graphood.nn.classes import class_means


class Mahalanobis(Detector, kind="mahalanobis"):
    """score = min_c (h - m_c)^T S^-1 (h - m_c), with one covariance S for all classes."""

    reason = "far from every class's training nodes"
    means: Tensor
    whitening: Tensor  # a square root of the pooled covariance's pseudo-inverse

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("means", torch.empty(0))
        self.register_buffer("whitening", torch.empty(0))

    def fit(self, backbone: Backbone, development: Development) -> None:
        hidden = torch.cat([backbone.embed(nodes.graph)[nodes.index] for nodes in development.train])
        classes, y = torch.cat([nodes.y for nodes in development.train]).unique(return_inverse=True)
        self.means, _ = class_means(hidden, y, len(classes))
        residuals = hidden - self.means[y]
        variances, axes = torch.linalg.eigh(residuals.T @ residuals / len(y))
        self.whitening = axes * torch.where(variances > 1e-5 * variances.max(), variances.rsqrt(), 0)

    def score(self, forward: Forward) -> Tensor:
        white = forward.hidden @ self.whitening
        return torch.stack([(white - mean).square().sum(dim=1) for mean in self.means @ self.whitening]).amin(dim=0)
