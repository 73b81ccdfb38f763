"""A latent diffusion model (Ho et al., 2020; GOLD's A.11.2)."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from graphood.errors import GraphoodError
from graphood.nn.generator import LearnedGenerator
from graphood.options import Count, Rate


class Denoiser(nn.Module):
    """An MLP on a noisy latent and a sinusoidal code of its time step."""

    codes: Tensor

    def __init__(self, width: int, hidden: int, timesteps: int) -> None:
        super().__init__()
        angles = torch.arange(timesteps)[:, None] * torch.logspace(0, -4, 16)
        self.register_buffer("codes", torch.cat([angles.sin(), angles.cos()], dim=1))
        self.into = nn.Linear(width, hidden)
        self.clock = nn.Linear(self.codes.shape[1], hidden, bias=False)
        self.out = nn.Sequential(nn.ReLU(True), nn.Linear(hidden, hidden), nn.ReLU(True), nn.Linear(hidden, width))

    def forward(self, noisy: Tensor, time: Tensor | int) -> Tensor:
        return self.out(self.into(noisy).add_(self.clock(self.codes[time]))).float()


class LatentDiffusion(LearnedGenerator):
    """h_t = a_t h + s_t noise, where a_t^2 = prod(1 - beta) and s_t^2 = 1 - a_t^2.

    The denoiser predicts the noise, or v = a_t noise - s_t h (Salimans and Ho, 2022), which stays accurate
    at high noise and so needs few steps. `sampling_steps=None` visits every time step.
    """

    kept: Tensor

    def __init__(
        self,
        width: int,
        hidden: Count = 128,
        timesteps: Count = 600,
        beta_start: Rate = 0.0001,
        beta_end: Rate = 0.02,
        predict: Literal["v", "noise"] = "v",
        sampling_steps: Count | None = 10,
        standardize: bool = True,
    ) -> None:
        super().__init__(width, standardize)
        if beta_start > beta_end:
            raise GraphoodError(f"generator.beta_start={beta_start} is above generator.beta_end={beta_end}")
        if sampling_steps is not None and sampling_steps > timesteps:
            raise GraphoodError(f"generator.sampling_steps={sampling_steps} is above generator.timesteps={timesteps}")
        self.predict = predict
        self.denoiser = Denoiser(width, hidden, timesteps)
        kept = (1 - torch.linspace(beta_start, beta_end, timesteps, dtype=torch.float64)).cumprod(0)
        self.register_buffer("kept", kept.float())
        times = torch.linspace(timesteps - 1, 0, sampling_steps or timesteps).round().long()
        levels = kept[times].clamp(min=1e-30).tolist()
        self.path = list(zip(times.tolist(), levels, [*levels[1:], 1.0], strict=True))

    def error(self, latents: Tensor) -> Tensor:
        time = torch.randint(len(self.kept), (len(latents),), device=latents.device)
        kept = self.kept[time, None]
        signal, spread, noise = kept.sqrt(), (1 - kept).sqrt(), torch.randn_like(latents)
        target = noise if self.predict == "noise" else signal * noise - spread * latents
        return F.smooth_l1_loss(self.denoiser(signal * latents + spread * noise, time), target)

    def draw(self, count: int) -> Tensor:
        """Ancestral sampling: each step draws from q(h_next | h, the predicted clean latent)."""
        noisy = torch.randn(count, self.width, device=self.kept.device)
        for time, kept, kept_next in self.path:
            output = self.denoiser(noisy, time)
            signal, spread = kept**0.5, (1 - kept) ** 0.5
            own, predicted = (1 / signal, spread / signal) if self.predict == "noise" else (signal, spread)
            beta = 1 - kept / kept_next
            of_clean, of_noisy = kept_next**0.5 * beta / (1 - kept), (1 - beta) ** 0.5 * (1 - kept_next) / (1 - kept)
            # The clean latent is own * noisy - predicted * output.
            mean = noisy.mul_(of_clean * own + of_noisy).sub_(output, alpha=of_clean * predicted)
            noisy = mean.add_(torch.randn_like(noisy), alpha=(beta * (1 - kept_next) / (1 - kept)) ** 0.5)
        return noisy
