"""Sources of the latents that GOLD treats as outliers."""

from typing import ClassVar

import torch
from torch import Tensor

from graphood.nn.stateful import Stateful


class Generator(Stateful):
    """`observe` some latents, take steps on `loss` if there are parameters, then `sample`."""

    needs_exposure: ClassVar[bool] = False
    latents: Tensor

    def observe(self, latents: Tensor) -> None:
        self.latents = latents

    def forget(self) -> None:
        self.latents = self.latents[:0].clone()

    def loss(self, batch_size: int | None) -> Tensor:
        """The loss on a random batch of the observed latents, or on all."""
        raise NotImplementedError

    def sample(self, count: int) -> Tensor:
        raise NotImplementedError


class Shuffle(Generator):
    """A control that learns nothing: the real latents, each at another node."""

    def __init__(self, width: int) -> None:
        super().__init__()

    def sample(self, count: int) -> Tensor:
        rows = torch.randperm(max(count, len(self.latents)), device=self.latents.device)
        return self.latents[rows[:count] % len(self.latents)]


class Real(Shuffle):
    """The latents of real outliers: the scenario's exposure nodes."""

    needs_exposure = True


class LearnedGenerator(Generator):
    """With `standardize`, it models each column at unit scale and keeps samples above the activation's floor."""

    def __init__(self, width: int, standardize: bool) -> None:
        super().__init__()
        self.width, self.standardize = width, standardize

    def observe(self, latents: Tensor) -> None:
        if self.standardize:
            self.std, self.mean = torch.std_mean(latents, dim=0, correction=0)
            self.floor = latents.min()
            latents = (latents - self.mean) / self.std.clamp(min=1e-6)
        self.latents = latents

    def loss(self, batch_size: int | None) -> Tensor:
        if batch_size is None:
            return self.error(self.latents)
        rows = torch.randint(len(self.latents), (batch_size,), device=self.latents.device)
        return self.error(self.latents.index_select(0, rows))

    @torch.no_grad()
    def sample(self, count: int) -> Tensor:
        samples = self.draw(count).float()
        return (samples * self.std + self.mean).clamp(min=self.floor) if self.standardize else samples

    def error(self, latents: Tensor) -> Tensor:
        raise NotImplementedError

    def draw(self, count: int) -> Tensor:
        raise NotImplementedError
