"""What every method must do. The methods are found from their YAML files."""

from dataclasses import replace

import pandas as pd
import pytest
import torch

from graphood.run.fitting import fit, prepare
from graphood.run.model import Model
from tests.helpers import QUICK_GOLD, SMALL, choices

pytestmark = pytest.mark.parametrize("method", choices("method"))


def quick(method):
    return [*SMALL, f"method={method}", *(QUICK_GOLD if method == "gold" else ["method.epochs=30"])]


def test_finds_a_shift_and_gives_the_same_scores_from_its_file(job, method):
    training = job(*SMALL, "shift=label", f"method={method}")
    metrics = training.run()
    assert metrics["mean"]["auroc"] > 0.75
    assert metrics["id_score"] > 0.8
    loading = job(*SMALL, "shift=label", f"checkpoint={training.output_dir / 'model.ckpt'}")
    assert loading.run()["targets"] == metrics["targets"]
    assert (loading.output_dir / "scores.csv").read_text() == (training.output_dir / "scores.csv").read_text()


def test_test_labels_change_nothing_and_the_seed_fixes_everything(job, method):
    honest, scrambled, other = job(*quick(method)), job(*quick(method)), job(*quick(method), "seed=1")
    (held_out,), load = prepare(honest).scenario.test.held_out, scrambled.dataset.load

    def load_scrambled(*arguments):
        dataset = load(*arguments)
        y = dataset.only_source.y.index_put((held_out.index,), held_out.y.roll(1))
        return replace(dataset, sources=(replace(dataset.only_source, y=y),))

    scrambled.dataset.load = load_scrambled
    assert scrambled.run()["id_score"] < 0.4 < honest.run()["id_score"]
    other.run()
    tables = [pd.read_csv(run.output_dir / "scores.csv") for run in (honest, scrambled, other)]
    assert tables[0].equals(tables[1])
    assert not tables[0].equals(tables[2])


def test_calibration_labels_choose_nothing(job, method):
    models = []
    for step in (0, 1):
        training = job(*quick(method))
        prepared = prepare(training)
        (nodes,) = prepared.scenario.development.calibration
        nodes.y.add_(step).remainder_(5)
        models.append(fit(training, prepared).model)
    assert torch.equal(*(model.calibration.scores for model in models))


def test_scoring_changes_nothing_and_takes_any_graph(job, method, tmp_path):
    training = job(*quick(method))
    prepared = prepare(training)
    graph = prepared.scenario.development.train[0].graph
    x, index = graph.x.clone(), graph.edges.index.clone()
    fit(training, prepared).model.save(tmp_path / "model.ckpt")
    model = Model.load(tmp_path / "model.ckpt")
    first = model.score(graph).score
    for size in (1, 3, 50):
        assert model.score(graph.subgraph(torch.arange(600) < size, "part")).score.shape == (size,)
    assert torch.equal(model.score(graph).score, first)
    assert torch.equal(graph.x, x)
    assert torch.equal(graph.edges.index, index)
