"""Message-passing layers on a graph's cached operators. Each is tested equal to PyG's.

Every layer is a linear map followed by `propagate`. So the features may be sparse, and a caller that
already has `x @ weight` can start from there.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphood.errors import GraphoodError
from graphood.graph.edges import Edges
from graphood.graph.features import Features, joined
from graphood.graph.sparse import MANY_ENTRIES, SparseMatrix
from graphood.nn.attention import end_sums, softmax_mean

NARROW = 16  # with fewer columns, MKL multiplies three times as fast by a weight that is stored transposed


def glorot(rows: int, columns: int) -> Tensor:
    return nn.init.xavier_uniform_(torch.empty(rows, columns))


def fan_in(rows: int, columns: int) -> Tensor:
    """As `nn.Linear` starts its weight."""
    return torch.empty(rows, columns).uniform_(-(rows**-0.5), rows**-0.5)


class Layer(nn.Module):
    """From N x inputs to N x `width`: `propagate(x @ weight, edges) + bias`."""

    numbers_an_edge = 0  # that a training step holds

    def __init__(self, weight: Tensor, width: int) -> None:
        super().__init__()
        self.width = width
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(width))

    def forward(self, x: Features, edges: Edges) -> Tensor:
        if isinstance(x, Tensor) and self.weight.shape[1] < NARROW:
            return self.propagate(F.linear(x, self.weight.T.contiguous()), edges) + self.bias
        return self.propagate(x @ self.weight, edges) + self.bias

    def propagate(self, z: Tensor, edges: Edges) -> Tensor:
        """From z = x @ weight to the layer's output, less its bias: N x width."""
        raise NotImplementedError


class GCNLayer(Layer):
    """S X W, with S the GCN operator (Kipf and Welling, 2017)."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(glorot(inputs, width), width)

    def propagate(self, z: Tensor, edges: Edges) -> Tensor:
        return edges.symmetric() @ z


class LinearLayer(Layer):
    """X W: no messages."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(fan_in(inputs, width), width)

    def propagate(self, z: Tensor, edges: Edges) -> Tensor:
        return z


class SAGELayer(Layer):
    """The neighbours' mean of X W_1, plus X W_2 (Hamilton et al., 2017)."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(fan_in(inputs, 2 * width), width)

    def propagate(self, z: Tensor, edges: Edges) -> Tensor:
        sent, own = z.chunk(2, dim=1)
        return edges.mean() @ sent + own


class MixHopLayer(Layer):
    """S^k X W_k for k = 0..hops, side by side or summed (Abu-El-Haija et al., 2019)."""

    def __init__(self, inputs: int, width: int, hops: int, concat: bool) -> None:
        super().__init__(fan_in(inputs, width * (hops + 1)), width * (hops + 1) if concat else width)
        self.hops, self.concat = hops, concat

    def propagate(self, z: Tensor, edges: Edges) -> Tensor:
        powers = by_hop(edges.symmetric(), z, self.hops)
        return torch.cat(powers, dim=1) if self.concat else torch.stack(powers).sum(0)


def by_hop(operator: SparseMatrix, z: Tensor, hops: int) -> list[Tensor]:
    """The k-th of `hops` + 1 groups of columns, times the k-th power of the operator."""
    powers = list(z.chunk(hops + 1, dim=1))
    for hop in range(1, hops + 1):
        powers[hop:] = [operator @ power for power in powers[hop:]]
    return powers


class AttentionLayer(Layer):
    """A layer whose `width` is shared out among its heads."""

    def __init__(self, weight: Tensor, width: int, heads: int) -> None:
        super().__init__(weight, width)
        if width % heads:
            raise GraphoodError(f"backbone.hidden={width} is not a multiple of backbone.heads={heads}")
        self.heads, self.head_width = heads, width // heads
        self.numbers_an_edge = 8 * heads

    def propagate(self, z: Tensor, edges: Edges) -> Tensor:
        # All heads share one product, unless their scores would be too many to hold at once.
        together = self.heads if self.heads * len(edges) < MANY_ENTRIES else 1
        groups = [self.attend(z, edges, slice(head, head + together)) for head in range(0, self.heads, together)]
        return joined(groups).transpose(0, 1).flatten(1)

    def attend(self, z: Tensor, edges: Edges, heads: slice) -> Tensor:
        """The outputs of some heads: heads x N x d."""
        raise NotImplementedError

    def of_heads(self, z: Tensor, heads: slice) -> Tensor:
        """From N x (all heads * d) to heads x N x d."""
        return z.unflatten(1, (self.heads, -1))[:, heads].transpose(0, 1).contiguous()


class GATLayer(AttentionLayer):
    """Attention by LeakyReLU(a . z_j + b . z_i) over a node and its neighbours (Velickovic et al., 2018)."""

    def __init__(self, inputs: int, width: int, heads: int) -> None:
        super().__init__(glorot(inputs, width), width, heads)
        self.sender = nn.Parameter(glorot(heads, self.head_width))
        self.receiver = nn.Parameter(glorot(heads, self.head_width))

    def attend(self, z: Tensor, edges: Edges, heads: slice) -> Tensor:
        own = z.unflatten(1, (self.heads, -1))[:, heads]
        # One product gives all heads' two terms: each head's vector stands in a block of its own.
        blocks = torch.eye(own.shape[1], dtype=z.dtype, device=z.device)[:, None]
        vectors = torch.cat([blocks * vector[heads, :, None] for vector in (self.sender, self.receiver)], dim=2)
        sent, received = (own.flatten(1) @ vectors.flatten(0, 1)).chunk(2, dim=1)
        scores = F.leaky_relu(end_sums(edges.looped(), sent.contiguous(), received.contiguous()), 0.2)
        links = edges.per_head(own.shape[1], True)
        return softmax_mean(links, scores.flatten(), self.of_heads(z, heads), edges.weight is not None)


class TransformerLayer(AttentionLayer):
    """Dot-product attention over the neighbours, plus a linear map of the node itself (Shi et al., 2021)."""

    def __init__(self, inputs: int, width: int, heads: int) -> None:
        super().__init__(fan_in(inputs, 4 * width), width, heads)
        # A bias of the keys would move all of a node's scores alike, which softmax ignores.
        self.query_bias, self.value_bias = nn.Parameter(torch.zeros(width)), nn.Parameter(torch.zeros(width))

    def attend(self, z: Tensor, edges: Edges, heads: slice) -> Tensor:
        query, key, value, own = z.unflatten(1, (4, self.heads, -1))[:, :, heads].permute(1, 2, 0, 3).contiguous()
        query = (query + self.of_heads(self.query_bias[None], heads)).mul_(self.head_width**-0.5)
        value = value + self.of_heads(self.value_bias[None], heads)
        links = edges.per_head(len(query), False)
        scores = links.pattern.sampled_product(query.flatten(0, 1), key.flatten(0, 1))
        return softmax_mean(links, scores, value, edges.weight is not None) + own
