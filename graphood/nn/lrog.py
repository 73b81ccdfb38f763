"""GOAT's low-rank adapter, LROG (its Eq. 6)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphood.graph import LARGE
from graphood.graph.features import Features, joined
from graphood.nn.layers import fan_in


@dataclass
class LowRank:
    """The N x d matrix `left @ right`, which is never formed on the fast path."""

    left: Tensor
    right: Tensor

    def __matmul__(self, weight: Tensor) -> Tensor:
        return self.left @ (self.right @ weight)

    def to_dense(self) -> Tensor:
        return self.left @ self.right

    def row_sums(self) -> Tensor:
        return self.left @ self.right.sum(dim=1)

    def singular_values(self) -> Tensor:
        # With left = QR and Q orthonormal, the product has the singular values of R @ right.
        return torch.linalg.svdvals((torch.linalg.qr(self.left, mode="r").R @ self.right).T)


class LROG(nn.Module):
    """E = FFN(softmax(Q K^T / sqrt(d)) V), with Q = X Wq, K = K' H Wk and V = V' H Wv.

    K' and V' are rank x N: each node attends to `rank` virtual nodes. E starts at zero.
    """

    def __init__(
        self, num_nodes: int, num_features: int, hidden: int, rank: int, width: int, heads: int, residual: bool
    ) -> None:
        super().__init__()
        self.heads, self.residual = heads, residual
        self.query = nn.Parameter(fan_in(num_features, width))
        self.key, self.value = nn.Parameter(fan_in(hidden, width)), nn.Parameter(fan_in(hidden, width))
        self.key_nodes = nn.Parameter(fan_in(num_nodes, rank).T.contiguous())
        self.value_nodes = nn.Parameter(fan_in(num_nodes, rank).T.contiguous())
        self.inner = nn.Linear(width, width)
        self.outer = nn.Parameter(torch.zeros(width + 1, num_features))  # its last row is the bias

    def forward(self, x: Features, hiddens: list[Tensor]) -> list[LowRank]:
        """One E for each view's first hidden layer. The views share their features, and so Q.

        The virtual nodes come from the views alone, so `x` may be of a larger graph that they are a sample of.
        """
        queries = (x @ self.query).split(LARGE)
        return [LowRank(joined([self._left(query, hidden) for query in queries]), self.outer) for hidden in hiddens]

    def _left(self, query: Tensor, hidden: Tensor) -> Tensor:
        key, value = self.key_nodes @ hidden @ self.key, self.value_nodes @ hidden @ self.value
        # Nodes go last: softmax is far faster along the other, short axis when the long one is contiguous.
        q, k, v = (part.T.unflatten(0, (self.heads, -1)) for part in (query, key, value))
        attention = (k.mT / q.shape[1] ** 0.5 @ q).softmax(dim=1)
        attended = (v @ attention).flatten(0, 1).T
        inner = self.inner(attended + query if self.residual else attended).relu()
        return nn.functional.pad(inner, (0, 1), value=1)
