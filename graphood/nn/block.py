"""One hidden layer of a backbone."""

import torch
from torch import Tensor, nn

from graphood.graph.edges import Edges
from graphood.graph.features import CHUNK, Features
from graphood.nn.layers import Layer
from graphood.nn.norm import BatchNorm


class Dropout(nn.Dropout):
    """On the CPU, three times as fast as torch's."""

    def forward(self, hidden: Tensor) -> Tensor:
        if not (self.training and self.p):
            return hidden
        return hidden * torch.rand_like(hidden).ge_(self.p).div_(1 - self.p)


class Block(nn.Module):
    """A hidden layer: message passing, normalisation, activation, dropout."""

    def __init__(self, layer: Layer, activation: nn.Module, batch_norm: bool, dropout: float) -> None:
        super().__init__()
        self.layer = layer
        self.norm = BatchNorm(layer.width) if batch_norm else nn.Identity()
        self.activation = activation
        self.dropout = Dropout(dropout)

    def forward(self, x: Features, edges: Edges) -> Tensor:
        return self.from_projection(x @ self.layer.weight, edges)

    def from_projection(self, z: Tensor, edges: Edges) -> Tensor:
        """From features that the layer's linear map was already applied to."""
        messages = self.layer.propagate(z, edges)
        if self.norm.training or torch.is_grad_enabled() or messages is z:
            return self.finish(messages, edges.typical)
        for rows in messages.split(CHUNK):  # scoring a large graph then holds one array a layer
            rows.copy_(self.finish(rows))
        return messages

    def finish(self, messages: Tensor, typical: int | None = None) -> Tensor:
        """Everything after `layer.propagate`."""
        return self.dropout(self.activation(self.normalised(messages, typical)))

    def normalised(self, messages: Tensor, typical: int | None = None) -> Tensor:
        """What the activation reads."""
        shifted = messages + self.layer.bias
        return self.norm(shifted, typical) if isinstance(self.norm, BatchNorm) else shifted
