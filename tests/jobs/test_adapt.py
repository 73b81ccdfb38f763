import json

import pandas as pd
import pytest

from graphood.fit.fitter import Fitter
from tests.helpers import QUICK_GOLD, SMALL

QUICK = [*SMALL, "shift.targets=2", "method.epochs=20", "adapter.steps=5", "adapter.lr=0.0001"]


def test_the_run_folder_and_the_table(job, capsys):
    run = job(*QUICK, "plots=basic", entry="adapt")
    run.run()
    names = {"config.yaml", "metrics.json", "model.ckpt", "predictions.csv", "gains.png", "shift.png", "spectra.png"}
    assert {path.name for path in run.output_dir.iterdir()} == {*names, "report.html"}
    metrics = json.loads((run.output_dir / "metrics.json").read_text())
    rows = metrics["targets"]
    assert metrics["mean"]["after"] == pytest.approx((rows["env2"]["after"] + rows["env3"]["after"]) / 2)
    assert rows["env2"]["shift"] > 0
    predictions = pd.read_csv(run.output_dir / "predictions.csv")
    assert list(predictions) == ["graph", "node", "before", "after", "confidence"]
    assert predictions.groupby("graph").size().to_dict() == {"env2": 600, "env3": 600}
    line = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("env2"))
    assert line.split()[1:4] == [f"{100 * rows['env2'][key]:.2f}" for key in ("before", "after", "gain")]


def test_a_checkpoint_gives_the_same_result_and_brings_its_own_split(job):
    first = job(*QUICK, "seed=3", "backbone=sage", entry="adapt")
    expected, checkpoint = first.run(), f"checkpoint={first.output_dir / 'model.ckpt'}"
    assert job(*QUICK, checkpoint, "seed=3", entry="adapt").run()["mean"] == expected["mean"]
    assert job(*QUICK, checkpoint, entry="adapt").run()["mean"]["before"] == expected["mean"]["before"]


def test_it_adapts_a_model_from_train_with_that_models_preprocessing(job):
    training = job("dataset=digits", "shift=feature", *QUICK_GOLD)
    training.run()
    run = job("shift=feature", f"checkpoint={training.output_dir / 'model.ckpt'}", "adapter.steps=2", entry="adapt")
    run.run()
    scores = pd.read_csv(training.output_dir / "scores.csv").query("graph == 'feature'")
    assert pd.read_csv(run.output_dir / "predictions.csv")["before"].tolist() == scores["prediction"].tolist()


@pytest.mark.parametrize("lr", ["100", "1e30"])
def test_a_target_that_diverges_keeps_its_predictions(job, capsys, lr):
    run = job(*QUICK, f"adapter.lr={lr}", "adapter.patience=1", entry="adapt")
    row = run.run()["targets"]["env2"]
    assert row["diverged"]
    assert row["after"] == row["before"]
    assert "diverged on env2" in capsys.readouterr().out


def test_a_search_trains_once_is_seeded_and_uses_its_best_trial(job, monkeypatch):
    fitted, fit = [], Fitter.fit
    monkeypatch.setattr(
        Fitter, "fit", lambda self, module, *a, **k: (fitted.append(module), fit(self, module, *a, **k))
    )
    runs = [job(*QUICK, "search.trials=5", entry="adapt") for _ in range(2)]
    metrics, _ = (run.run() for run in runs)
    assert sum(type(module).__name__ == "Supervised" for module in fitted) == 2
    trials, again = (pd.read_csv(run.output_dir / "search.csv") for run in runs)
    assert trials.equals(again)
    assert len(trials.drop(columns=["trial", "validation_gain"]).drop_duplicates()) == 5
    assert (trials["steps"] == 5).all()  # set by the user, so not searched
    assert metrics["validation"]["mean"]["gain"] == pytest.approx(trials["validation_gain"].max())
