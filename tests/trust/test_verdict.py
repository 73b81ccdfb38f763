"""What the verdict and the notes say, and what a model's file gives away."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphood import Monitor
from graphood.cli import execute

pytestmark = pytest.mark.filterwarnings("ignore:on this graph")


def export(seed, size=600, shares=(0.5, 0.5), day=0):
    """Only `last_seen` and the edges tell the classes apart, and for a third class `x` too."""
    rng = np.random.default_rng(seed)
    y = np.sort(rng.choice(len(shares), size, p=shares))
    ago = np.where(y == 0, rng.integers(14, size=size), rng.integers(20, 60, size))
    nodes = {"id": [f"{seed}-{row}@mail.example" for row in range(size)], "label": np.array(["on", "off", "rare"])[y]}
    nodes |= {"x": rng.normal(size=size) + 5 * (y == 2), "last_seen": pd.to_datetime(20_000 + day - ago, unit="D")}
    rows = np.arange(size).repeat(3)
    ends = np.column_stack([rows, np.searchsorted(y, y[rows]) + rng.integers(np.bincount(y)[y[rows]])])
    return pd.DataFrame(nodes), pd.DataFrame(np.array(nodes["id"])[ends], columns=["from", "to"])


def fit(nodes, edges):
    return Monitor.fit(nodes, edges, label="label", options={"method.epochs": 40})


@pytest.fixture(scope="module")
def model():
    return fit(*export(0))


def test_a_later_export_keeps_its_accuracy(model):
    scores = model.score(*export(1, day=365))
    assert (scores.attrs["quality"]["all"]["accuracy"] > 0.98, scores.attrs["verdict"]["shifted"]) == (True, False)


@pytest.mark.parametrize("column", ["x", "last_seen"])
def test_new_blanks_are_named_and_their_nodes_flagged(model, column):
    nodes, edges = export(1)
    nodes.loc[::4, column] = None
    with pytest.warns(UserWarning, match=f"{column} is 25% blank, and was 0% in training"):
        scores = model.score(nodes, edges).set_index("node")
    assert scores.attrs["verdict"]["shifted"]
    assert f"{column} is 25% blank" in scores.attrs["verdict"]["text"]
    assert set(scores["reason"][nodes["id"][::4]]) == {f"its {column} is blank, and none was in training"}


def test_the_verdicts_share_is_the_tables(model):
    (nodes, edges), (new, more) = export(0), export(1, size=200)
    new.loc[:19, "x"] = 999999
    scores = model.score(pd.concat([nodes, new]), pd.concat([edges, more]))
    assert scores.attrs["verdict"]["flagged"] == scores["flagged"].mean()
    assert f"{scores['flagged'].mean():.1%} of its nodes" in scores.attrs["verdict"]["text"]


def test_a_rare_class_is_not_flagged_for_being_rare():
    scores = fit(*export(0, 1500, (0.5, 0.485, 0.015))).score(*export(1, 3000, (0.5, 0.485, 0.015)))
    rare = scores["prediction"] == "rare"
    assert rare.sum() > 25
    assert scores["flagged"][rare].mean() < 0.3
    assert 0.02 < scores["flagged"][~rare].mean() < 0.08


def test_a_model_that_can_flag_nothing_cannot_tell_and_passes_no_gate(capsys):
    nodes, edges = export(0, size=40)
    with pytest.warns(UserWarning, match="no node can be flagged"):
        fit(nodes, edges).save("model.ckpt")
    with pytest.warns(UserWarning, match="no node can be flagged"):
        assert Monitor.load("model.ckpt").score(nodes, edges).attrs["verdict"]["shifted"] is None
    nodes.to_csv("nodes.csv", index=False)
    edges.to_csv("edges.csv", index=False)
    assert (
        execute(
            "score",
            ["checkpoint=model.ckpt", "dataset.nodes=nodes.csv", "dataset.edges=edges.csv", "fail_on_shift=true"],
        )
        == 3
    )
    assert "Verdict: cannot tell" in capsys.readouterr().out


def test_the_file_holds_no_id_value_or_word():
    nodes, edges = export(0)
    nodes["referrer"] = [f"secret{row // 2}" for row in range(600)]
    nodes["about"] = [f"has a secret{row // 3} and more{row}" for row in range(600)]
    fit(nodes, edges).save("model.ckpt")
    stored = Path("model.ckpt").read_bytes()
    assert (b"referrer" in stored, b"secret" in stored, b"mail.example" in stored) == (True, False, False)
