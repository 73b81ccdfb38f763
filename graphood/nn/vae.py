"""A variational autoencoder (Kingma and Welling, 2014; GOLD's A.11.1)."""

import torch
from torch import Tensor

from graphood.nn.generator import LearnedGenerator
from graphood.nn.mlp import mlp
from graphood.options import Count


class VAE(LearnedGenerator):
    """Decodes a Gaussian code of `code` numbers. `encoder` and `decoder` are the hidden widths."""

    def __init__(
        self, width: int, encoder: Count = 512, decoder: Count = 256, code: Count = 32, standardize: bool = True
    ) -> None:
        super().__init__(width, standardize)
        self.code = code
        self.encoder = mlp(width, encoder, 2 * code)
        self.decoder = mlp(code, decoder, width)

    def error(self, latents: Tensor) -> Tensor:
        """The negative evidence lower bound under a unit Gaussian likelihood, per node and column."""
        mean, log_variance = self.encoder(latents).float().chunk(2, dim=1)
        code = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        reconstruction = (self.decoder(code) - latents).square().sum()
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum()
        return (reconstruction + divergence) / (2 * latents.numel())

    def draw(self, count: int) -> Tensor:
        return self.decoder(torch.randn(count, self.code, device=self.latents.device))
