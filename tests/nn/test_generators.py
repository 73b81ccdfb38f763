import pytest
import torch
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from graphood.nn.generator import Shuffle
from graphood.nn.ldm import LatentDiffusion
from graphood.nn.vae import VAE


def diffusion(predict, sampling_steps):
    return LatentDiffusion(4, 64, 200, 1e-4, 0.06, predict, sampling_steps, standardize=True)


@pytest.mark.parametrize(
    "make", [lambda: diffusion("v", 10), lambda: diffusion("noise", None), lambda: VAE(4, 64, 64, 4, standardize=True)]
)
def test_samples_resemble_two_clusters(make):
    torch.manual_seed(0)
    side = torch.randint(2, (1000, 1))
    latents = (torch.tensor([[6.0, 0, 3, 0], [0, 6, 0, 0]])[side[:, 0]] + 0.2 * torch.randn(1000, 4)).relu()
    latents[:, 3] = 0  # a dead unit
    generator = make()
    generator.observe(latents)
    optimizer = torch.optim.Adam(generator.parameters(), 0.003)
    for _ in range(600):
        optimizer.zero_grad()
        generator.loss(128).backward()
        optimizer.step()
    samples = generator.sample(1000)
    assert samples.min() == 0
    assert not samples[:, 3].any()
    assert_close(samples.mean(0), latents.mean(0), atol=0.6, rtol=0)
    assert samples[:, :2].T.corrcoef()[0, 1] < -0.8


@pytest.mark.parametrize("predict", ["v", "noise"])
def test_sampling_with_the_exact_denoiser_returns_the_data_point(predict):
    generator, point = diffusion(predict, 7), torch.tensor([1.0, -2, 0.5, 3])

    def exact(noisy, time):
        signal, spread = generator.kept[time].sqrt(), (1 - generator.kept[time]).sqrt()
        noise = (noisy - signal * point) / spread
        return noise if predict == "noise" else signal * noise - spread * point

    generator.denoiser.forward = exact
    assert_close(generator.draw(5), point.expand(5, 4), atol=1e-3, rtol=0)


def test_shuffle_permutes_the_rows():
    generator, latents = Shuffle(1), torch.arange(50.0)[:, None]
    generator.observe(latents)
    samples = generator.sample(50)
    assert not torch.equal(samples, latents)
    assert torch.equal(samples.sort(dim=0).values, latents)


@pytest.mark.parametrize("predict", ["v", "noise"])
def test_the_diffusion_loss_equals_its_formula(predict):
    generator, latents = diffusion(predict, 7), torch.randn(50, 4)
    torch.manual_seed(0)
    loss = generator.error(latents)
    torch.manual_seed(0)
    time, noise = torch.randint(200, (50,)), torch.randn(50, 4)
    kept = (1 - torch.linspace(1e-4, 0.06, 200)).cumprod(0)[time, None]
    guess = generator.denoiser(kept.sqrt() * latents + (1 - kept).sqrt() * noise, time)
    gap = (guess - (noise if predict == "noise" else kept.sqrt() * noise - (1 - kept).sqrt() * latents)).abs()
    assert_close(loss, torch.where(gap < 1, gap**2 / 2, gap - 0.5).mean(), atol=1e-4, rtol=0)


def test_the_vaes_loss_is_the_negative_lower_bound():
    generator, latents = VAE(4, 8, 8, 3), torch.randn(50, 4)
    torch.manual_seed(0)
    loss = generator.error(latents)
    torch.manual_seed(0)
    mean, log_variance = generator.encoder(latents).chunk(2, dim=1)
    posterior = Normal(mean, (log_variance / 2).exp())
    decoded = generator.decoder(mean + posterior.scale * torch.randn(50, 3))
    assert_close(loss, (((decoded - latents) ** 2 / 2).sum() + kl_divergence(posterior, Normal(0, 1)).sum()) / 200)
