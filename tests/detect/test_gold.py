from contextlib import nullcontext
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from graphood.data.dataset import Nodes
from graphood.detect.gold.detector import GoldDetector
from graphood.detect.gold.losses import divergence_regulariser, energy_regulariser, uncertainty_loss
from graphood.jobs.preparation import fit, prepare
from graphood.metrics import auroc
from graphood.nn.functional import energy
from tests.helpers import QUICK_GOLD, SMALL, choices, random_graph


def test_losses_by_hand():
    energies = torch.tensor([[-3.0, -1.0], [-7.0, -6.0]])
    assert energy_regulariser(energies, t_id=-5, t_ood=-3) == (2**2 + 0) / 2 + (0 + 3**2) / 2
    transformed = energies + torch.tensor([[1.0, 4.0], [-5.0, -2.0]])
    assert divergence_regulariser(energies, transformed) == (1**2 + 0) / 2 + (0 + 2**2) / 2
    logits = torch.randn(5, 2, 2)
    assert_close(uncertainty_loss(logits), F.cross_entropy(logits.flatten(0, 1), torch.tensor([0, 1] * 5)))


@pytest.mark.parametrize("seed", range(3))
def test_proposition_1(seed):
    """Descent on the two losses takes real nodes' e' below their e, and generated nodes' above."""
    torch.manual_seed(seed)
    detector = GoldDetector(64, 2, 0.5, 2, 2, "keep", "keep")
    energies = torch.tensor([-6.0, -3.0]) + 0.4 * torch.randn(200, 2)
    optimizer = torch.optim.Adam(detector.parameters(), 0.003)
    for _ in range(400):
        optimizer.zero_grad()
        logits = detector(energies)
        (uncertainty_loss(logits) + divergence_regulariser(energies, energy(logits))).backward()
        optimizer.step()
    real, generated = (detector.transform(energies) - energies).unbind(1)
    assert real.mean() < -0.1 < 0.1 < generated.mean()
    assert (real < 0).float().mean() > 0.9  # the proposition says "overall"
    assert (generated > 0).float().mean() > 0.9


@pytest.mark.parametrize("generator", choices("generator"))
def test_every_generator_finds_a_shift_and_stays_out_of_the_model(job, generator):
    training = job(*SMALL, f"generator={generator}", "method.imitation.steps=10", "method.imitation.first_steps=30")
    metrics = training.run()
    assert metrics["mean"]["auroc"] > 0.9
    assert metrics["id_score"] > 0.8
    stored = torch.load(training.output_dir / "model.ckpt", weights_only=True)
    assert all(name.startswith(("mlp.", "floor", "usual")) for name in stored["detector"]["tensors"])
    assert "generator" not in stored


def test_fitting_the_generator_leaves_the_backbone_alone(job):
    prepared = prepare(job(*SMALL, *QUICK_GOLD))
    gold = prepared.start
    before, untrained = gold.backbone.store()["tensors"], gold.generator.denoiser.into.weight.clone()
    before = {name: value.clone() for name, value in before.items()}
    gold.descend = lambda optimizer, loss: (loss.backward(), optimizer.step(), loss.detach())[2]
    gold.low_precision = nullcontext
    gold.imitate(prepared.scenario.development, torch.optim.Adam(gold.parameters()))
    assert_close(gold.backbone.state_dict(), before, atol=0, rtol=0)
    assert not torch.equal(gold.generator.denoiser.into.weight, untrained)


def test_step_2_descends_the_weighted_sum(job):
    weights = ["method.mu=2", "method.lam=3", "method.gamma=5", "method.separation.steps=1", "method.rounds=1"]
    training = job(*SMALL, "method.warmup.steps=5", "method.imitation.first_steps=1", *weights)
    prepared, seen = prepare(training), []
    descend = prepared.start.descend
    prepared.start.descend = lambda optimizer, loss: seen.append(loss.detach()) or descend(optimizer, loss)
    (row,) = fit(training, prepared).method.history
    terms = torch.stack([row[f"loss/{name}"] for name in ("classification", "energy", "uncertainty", "divergence")])
    assert (terms > 0).all()
    assert_close(seen[-1], terms @ torch.tensor([1.0, 2, 3, 5]))


def test_the_papers_figures_are_drawn(job):
    training = job(*SMALL, *QUICK_GOLD, "dataset.num_nodes=120", "plots=all")
    training.run()
    assert {"moments", "latents", "logits"} < {path.stem for path in training.output_dir.glob("*.png")}


@pytest.mark.parametrize("slope", [1, -1])
def test_an_untrained_or_inverted_detector_is_reported(job, slope):
    training = job(*SMALL, *QUICK_GOLD, "method.lam=0", "method.gamma=0")
    prepared = prepare(training)
    prepared.start.detector.forward = lambda energies: -slope * torch.stack([energies, energies], dim=-1)
    notes = " ".join(fit(training, prepared).notes)
    assert "untrained" in notes
    assert ("inverted" in notes) == (slope < 0)


@pytest.mark.parametrize(
    ("scores", "kept"),
    [([0.9, 0.87, 0.8, 0.8], 2), ([0.9, 0.5, 0.87, 0.8], 3), ([0.5, 0.8, 0.6, 0.7], 2), ([0.9, 0.5, 0.5, 0.86], 4)],
)
def test_the_last_round_that_kept_accuracy_is_the_model(job, scores, kept):
    def run(rounds, scores):
        training = job(*SMALL, *QUICK_GOLD, f"method.rounds={rounds}", "method.max_accuracy_drop=0.05")
        prepared, scores = prepare(training), iter(scores)
        prepared.start.validation_score = lambda _: next(scores)
        return fit(training, prepared)

    whole, short = run(4, [0.9, *scores]), run(kept, [0.9] * 5)
    assert (f"the model is that of round {kept}" in " ".join(whole.notes)) == (kept < 4)
    assert_close(whole.method.snapshot(), short.method.snapshot(), atol=0, rtol=0)


@pytest.mark.parametrize("generator", choices("generator"))
def test_the_published_schedule_runs(job, generator):
    few_steps = ["generator.timesteps=20"] if generator == "ldm" else []
    training = job(*SMALL, "experiment=gold_paper", f"generator={generator}", *QUICK_GOLD, *few_steps, "logger=csv")
    gold = prepare(training).start
    assert (gold.margins, gold.imitation.batch, gold.max_accuracy_drop) == ((-5, -3), None, 0.1)
    if generator == "ldm":
        assert (gold.generator.predict, len(gold.generator.path)) == ("noise", 20)
    training.run()
    assert pd.read_csv(training.output_dir / "metrics.csv")["round"].iloc[0] == 1


def test_defaults_do_not_depend_on_the_shift(job):
    methods = [
        job("dataset=cora", f"shift={s}").description.config["method"] for s in ("structure", "feature", "label")
    ]
    assert methods[0] == methods[1] == methods[2] == job("dataset=photo").description.config["method"]


@pytest.mark.parametrize(("edges", "offset"), [(9000, -0.5), (9000, 0.5), (150, -4), (150, 4)])
def test_another_mean_energy_scores_high_in_either_direction(edges, offset):
    graph, detector = random_graph(nodes=300, edges=edges, features=2), GoldDetector()
    detector.transform, features = (lambda energies: energies), (lambda graph: graph.x)
    detector.fit(features, SimpleNamespace(train=[Nodes.unlabelled(graph)], validation=[]))
    own, other = (detector.score(SimpleNamespace(graph=graph, logits=graph.x + move)) for move in (0, offset))
    assert (auroc(own, other) > 0.95, bool(detector.floor.isfinite())) == (True, edges > 1000)


def test_on_a_large_graph_the_interpolated_detector_equals_the_exact_one(monkeypatch):
    monkeypatch.setattr("graphood.detect.gold.detector.KNOTS", 1024)
    detector, energies = GoldDetector(), torch.cat([3 * torch.randn(5000), torch.tensor([1e4, -1e4])])
    exact = detector.transform(energies)
    with torch.no_grad():
        assert torch.allclose(detector.transform(energies), exact, atol=1e-4)
