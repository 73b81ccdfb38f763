"""GKDE (Zhao et al., 2020): a Dirichlet network, pulled towards a teacher and a prior from graph distances.

Its concentrations are 1 + exp(logits), so their sum falls as the energy rises, and `Energy` is its detector.
"""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.distributions import Dirichlet, kl_divergence

from graphood.data.dataset import Nodes
from graphood.data.sampling import Batches
from graphood.fit.supervised import Supervised
from graphood.nn.backbones import GCN
from graphood.options import Count, Weight

FARTHEST = 5  # hops; the kernel is 1e-8 at the next
SOURCES = 256  # training nodes to search from at a time


class Gkde(Supervised):
    """The losses are sums over nodes, as released: weight decay then counts for little."""

    takes_samples = False

    def __init__(
        self, *given: Any, prior_weight: Weight, teacher_epochs: Count, teacher_decay: Weight, **inherited: Any
    ) -> None:
        super().__init__(*given, **inherited)
        self.prior_weight, self.teacher_epochs, self.teacher_decay = prior_weight, teacher_epochs, teacher_decay
        self.guides: dict[str, list[Tensor]] = {}  # by graph, the prior and the teacher's log probabilities

    def loss(self, logits: Tensor, y: Tensor) -> Tensor:
        """The squared error that the Dirichlet distribution expects."""
        alpha = _concentrations(logits)
        total = alpha.sum(dim=1, keepdim=True)
        p = alpha / total
        return ((F.one_hot(y, p.shape[1]) - p).square() + p * (1 - p) / (total + 1)).sum()

    def losses(self, batch: Nodes, batches: Batches, epoch: int) -> dict[str, Tensor]:
        logits = self.pass_over(batch.graph).logits
        if batch.graph.name not in self.guides:
            self.guides[batch.graph.name] = [kernel_prior(batch, logits.shape[1]), self._teach(batch, logits.shape[1])]
        prior, teacher = (guide.to(self.device) for guide in self.guides[batch.graph.name])
        alpha = _concentrations(logits)
        log_p = alpha.log() - alpha.sum(dim=1, keepdim=True).log()
        return {
            "classification": self.loss(logits[batch.index], batch.y),
            "prior": self.prior_weight * kl_divergence(Dirichlet(alpha, False), Dirichlet(prior, False)).sum(),
            "teacher": min(1, epoch / 200) * (log_p.exp() * (log_p - teacher)).sum(),
        }

    def _teach(self, batch: Nodes, classes: int) -> Tensor:
        with torch.device(self.device):
            teacher = GCN(batch.graph.num_features, classes, batch_norm=False)
        optimizer = torch.optim.Adam(teacher.parameters(), self.lr, weight_decay=self.teacher_decay, fused=True)
        for _ in range(self.teacher_epochs):
            self.descend(optimizer, F.cross_entropy(teacher(batch.graph)[batch.index], batch.y))
        return teacher(batch.graph).log_softmax(dim=1).detach()


def _concentrations(logits: Tensor) -> Tensor:
    return 1 + logits.clamp(max=12).exp()  # beyond that, float32 cannot hold the differences of lgamma


def kernel_prior(train: Nodes, classes: int) -> Tensor:
    """1, plus a Gaussian of the hops to each training node of the class."""
    adjacency, size = train.graph.edges.adjacency(), train.graph.num_nodes
    prior = torch.ones(size, classes, device=train.graph.device)
    for index, y in zip(train.index.split(SOURCES), train.y.split(SOURCES), strict=True):
        reached = kernel = F.one_hot(index, size).T.float()
        for hops in range(1, FARTHEST + 1):
            reached = (reached + adjacency @ reached).sign()
            kernel = kernel.maximum(reached * math.exp(-(hops**2) / 2))
        prior += kernel @ F.one_hot(y, classes).float() / math.sqrt(2 * math.pi)
    return prior
