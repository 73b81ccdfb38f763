import json

import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score

from graphood.cli import execute
from graphood.data.dataset import Nodes
from graphood.jobs.preparation import prepare
from graphood.model.examination import Examination, Request
from graphood.model.file import load_model
from graphood.report.csv_files import write_tables
from tests.helpers import QUICK_GOLD, SMALL, backbones

QUICK = [*SMALL, *QUICK_GOLD]


def test_the_run_folder_agrees_with_itself(job):
    training = job(*QUICK, "false_alarm_rate=0.1", "plots=basic")
    training.run()
    folder = training.output_dir
    names = {"config.yaml", "metrics.json", "model.ckpt", "scores.csv", "report.html", "energies.png", "roc.png"}
    assert {path.name for path in folder.iterdir()} == names
    metrics, scores = json.loads((folder / "metrics.json").read_text()), pd.read_csv(folder / "scores.csv")
    assert {"validation", "device", "peak_memory_bytes", "versions", "data_hash", "seconds"} < metrics.keys()
    assert ",".join(scores) == "graph,node,prediction,confidence,score,p_value,flagged,reason,risk,candidates"
    assert scores.groupby("graph").size().to_dict() == {"synthetic": 600, "structure": 600}
    assert scores["flagged"].eq(scores["p_value"] <= 0.1).all()
    assert scores["flagged"].eq(scores["reason"].notna()).all()
    (held_out,) = prepare(training).scenario.test.held_out
    compared = pd.concat([scores.iloc[held_out.index], scores.query("graph == 'structure'")])
    assert metrics["mean"]["auroc"] == pytest.approx(roc_auc_score(compared["graph"] == "structure", compared["score"]))
    assert metrics["id_score"] == pytest.approx(
        (scores["prediction"].iloc[held_out.index] == held_out.y.numpy()).mean()
    )


@pytest.mark.parametrize("backbone", backbones())
def test_every_backbone_learns(job, backbone):
    assert job(*QUICK, f"backbone={backbone}").run()["id_score"] > 0.6


def test_validation_is_the_same_whatever_shift_is_tested(job):
    first, second = (
        job(*QUICK, *shift).run() for shift in (["shift=structure"], ["shift=feature", "shift.fraction=0.2"])
    )
    assert first["validation"] == second["validation"]


def test_a_checkpoint_is_not_tested_on_nodes_that_it_was_trained_on(job):
    training = job(*QUICK, "split.train=0.5")
    training.run()
    (trained,) = prepare(training).scenario.development.train
    (held_out,) = prepare(job(*SMALL, f"checkpoint={training.output_dir / 'model.ckpt'}")).scenario.test.held_out
    assert len(held_out) == 240
    assert not torch.isin(held_out.index, trained.index).any()


def test_a_diverged_run_says_so_and_its_folder_can_be_used_again(refused, tmp_path):
    assert "diverged" in refused(*QUICK, "method.warmup.lr=1e30", "output_dir=out")
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"config.yaml", "failed.txt"}
    assert execute("train", [*QUICK, "logger=none", "output_dir=out"]) == 0
    assert not (tmp_path / "out" / "failed.txt").exists()


def test_no_run_overwrites_another(refused, tmp_path):
    assert execute("train", [*QUICK, "logger=none", "output_dir=résultats (1)/a=b"]) == 0
    before = {path: path.read_bytes() for path in (tmp_path / "résultats (1)" / "a=b").iterdir()}
    assert "already holds" in refused(*QUICK, "seed=1", "output_dir=résultats (1)/a=b")
    assert {path: path.read_bytes() for path in (tmp_path / "résultats (1)" / "a=b").iterdir()} == before


def test_class_names_stay_text_in_a_spreadsheet(job, tmp_path):
    training = job(*QUICK)
    training.run()
    model, graph = load_model(training.output_dir / "model.ckpt"), prepare(training).scenario.test.held_out[0].graph
    model.class_names = ["=1+1", "@x", "007", "-5", 'a,"b\n']
    write_tables(
        tmp_path / "scores.csv",
        [Examination(model, Nodes.unlabelled(graph), model.score(graph), Request(probabilities=True)).table()],
    )
    written = pd.read_csv(tmp_path / "scores.csv", dtype=str, keep_default_na=False)
    assert set(written["prediction"]) == {"'=1+1", "'@x", "007", "-5", 'a,"b\n'}
    assert {name for names in written["candidates"] for name in json.loads(names)} == set(model.class_names)
    assert list(written)[-5:] == [f"probability_{name}" for name in model.class_names]
