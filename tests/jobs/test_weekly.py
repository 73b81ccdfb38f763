"""The checks of an export, watching another model, a few nodes, the page and the history."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from graphood import Monitor
from graphood.cli import execute
from graphood.data.example import export
from graphood.errors import GraphoodError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"method.epochs": 20}
NODES, EDGES = export(1)
TOPICS = export(1, labelled=1)[0]["topic"]
TURN = np.arange(len(NODES)) % 20


@pytest.fixture(scope="module")
def model():
    nodes, edges = export(0)
    nodes.loc[nodes.index[nodes["topic"] == "music"][0], "topic"] = "cooking"
    return Monitor.fit(nodes, edges, label="topic", options=QUICK)


def among(nodes):
    return nodes, EDGES[EDGES.isin(nodes["member"].tolist()).all(axis=1)]


BROKEN = {
    "blanks age": (NODES.assign(age=NODES["age"].where(TURN >= 5)), EDGES),
    "range joined": (NODES.assign(joined="1970-01-01"), EDGES),
    "new values last seen": (NODES.assign(**{"last seen": "9999-12-31"}), EDGES),
    "range spend": (NODES.assign(spend=NODES["spend"] * np.where(TURN < 2, 100, 1)), EDGES),
    "repeats minutes": (NODES.assign(minutes=NODES["minutes"].where(TURN >= 3, 15)), EDGES),
    "new values plan": (NODES.assign(plan=NODES["plan"].replace("free", "basic")), EDGES),
    "ties about": (NODES.assign(about=NODES["about"].sample(frac=1, random_state=0).to_numpy()), EDGES),
    "ties minutes": (NODES.rename(columns={"minutes": "spend", "spend": "minutes"}), EDGES),
    "degrees": (NODES, EDGES[np.arange(len(EDGES)) % 3 > 0]),
    "ids": among(NODES[TURN % 3 > 0]),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_export_fails_a_check_that_names_the_cause(model, cause):
    verdict = model.score(*BROKEN[cause]).attrs["verdict"]
    failed = [" ".join(filter(None, (one["name"], one["column"]))) for one in verdict["checks"] if not one["passed"]]
    assert (cause in failed, verdict["action"]) == (True, "mend_export")


def test_a_grown_export_passes_and_limits_can_be_set(model):
    assert model.score(*export(8)).attrs["verdict"]["failed_checks"] == 0
    assert model.score(*BROKEN["blanks age"], options={"checks.blanks": 0.3}).attrs["verdict"]["action"] == "none"


def test_no_labels_are_asked_for_when_every_node_has_one(model):
    predicted = model.score(NODES, EDGES)["prediction"]
    wrong, actions = predicted.where(predicted == "music", "cooking").map({"music": "cooking", "cooking": "music"}), {}
    for errors in range(30, 110, 10):
        labelled = NODES.assign(topic=wrong.where(np.arange(len(NODES)) * 7 % 1000 < errors, predicted))
        verdict = model.score(labelled, EDGES).attrs["verdict"]
        actions[verdict["status"]] = verdict["action"]
    assert actions == {"holds": "none", "unsure": "retrain", "degraded": "retrain"}


def test_a_few_nodes_score_as_in_the_whole_graph_and_get_no_verdict(model):
    whole, chosen = model.score(NODES, EDGES), NODES["member"][-10:]
    few = model.score(NODES, EDGES, only=chosen)
    assert few.equals(whole[-10:].reset_index(drop=True))
    assert (few.attrs["verdict"]["shifted"], few.attrs["verdict"]["accuracy"]["estimate"]) == (None, None)
    near = chosen
    for _ in range(2):
        near = EDGES[EDGES.isin(list(near)).any(axis=1)].to_numpy().ravel()
    assert model.score(*among(NODES[NODES["member"].isin(near)]), only=chosen)["flagged"].sum() <= 3
    with pytest.warns(UserWarning, match="give the whole graph"):
        assert "too small for a verdict" in model.score(*among(NODES[-10:])).attrs["verdict"]["text"]


def weak_predictions():
    """By spending and minutes alone."""
    logits = np.log(NODES[["minutes", "spend"]].to_numpy()) - [2.7, 3.25]
    chances = torch.tensor(logits @ [[-1, 1, -1, 1], [-1, -1, 1, 1]]).softmax(dim=1).numpy()
    return pd.DataFrame(chances, NODES["member"], [f"p_{name}" for name in sorted(set(TOPICS))])


@pytest.mark.parametrize("form", ["probabilities", "classes"])
def test_a_weak_model_is_watched(form):
    given = weak_predictions()
    own = given.idxmax(axis=1).str[2:]
    given = given if form == "probabilities" else own.rename("prediction").reset_index()
    trained_on = NODES["topic"].notna().to_numpy() & (TURN < 8)
    Monitor.fit(NODES, EDGES, label="topic", predictions=given[~trained_on], options=QUICK).save("model.ckpt")
    model = Monitor.load("model.ckpt")
    scores, wrong = model.score(NODES, EDGES, predictions=given[1:]), own.to_numpy() != TOPICS
    assert scores["prediction"].tolist() == ["", *own[1:]]
    assert (np.isnan(scores["risk"][0]), ((scores["risk"] > 0.5) == wrong).mean() > 0.95) == (True, True)
    assert scores.attrs["verdict"]["accuracy"]["estimate"] == pytest.approx(1 - wrong.mean(), abs=0.04)
    adapted = model.adapt(NODES, EDGES, predictions=given)
    assert (adapted["before"].tolist(), (adapted["after"] == TOPICS).mean() > 0.95) == (own.tolist(), True)
    with pytest.raises(GraphoodError, match="needs that one's output"):
        model.score(NODES, EDGES)
    if form == "probabilities":
        with pytest.raises(GraphoodError, match="bare classes"):
            model.score(NODES, EDGES, predictions=own.to_frame("prediction"))


def test_predictions_that_saw_their_labels_or_are_no_probabilities_are_refused():
    noisy = NODES.assign(topic=NODES["topic"].where(TURN > 3, "music"))
    recalled = noisy["topic"].fillna(TOPICS).rename("prediction").set_axis(NODES["member"])
    for given, cause in ((recalled.to_frame(), "saw their labels"), (weak_predictions() / 2, "do not add up to 1")):
        with pytest.raises(GraphoodError, match=cause):
            Monitor.fit(noisy, EDGES, label="topic", predictions=given, options={"method.epochs": 2})


class BySpending(torch.nn.Module):
    def forward(self, x, edge_index):
        return (x.log() - torch.tensor([2.7, 3.25])) @ torch.tensor([[-1.0, 1, -1, 1], [-1, -1, 1, 1]])


def test_a_network_is_wrapped_on_tables():
    nodes = NODES[["member", "topic", "minutes", "spend"]]
    with pytest.raises(GraphoodError, match="in a column train_mask"):
        Monitor.fit(nodes, EDGES, label="topic", network=BySpending())
    Monitor.fit(nodes.assign(train_mask=TURN < 8), EDGES, label="topic", network=BySpending(), options=QUICK).save("m")
    scores = Monitor.load("m", BySpending()).score(nodes.iloc[:, ::-1], EDGES)
    assert scores["confidence"].tolist() == pytest.approx(weak_predictions().max(axis=1).tolist(), abs=1e-3)


def test_a_scheduler_may_retry_and_the_history_has_each_run(model, capsys):
    model.save("model.ckpt")

    def score(tables, folder, *more):
        for name, table in zip(("nodes", "edges"), tables, strict=True):
            table.to_csv(f"{name}.csv", index=False)
        files = ["checkpoint=model.ckpt", "dataset.nodes=nodes.csv", "dataset.edges=edges.csv"]
        return execute("score", [*files, f"output_dir=runs/{folder}", "fail_on=[export]", *more])

    assert score(BROKEN["blanks age"], "b") == 3
    assert capsys.readouterr().out.splitlines()[-1].startswith("Action: mend_export.")
    assert score(BROKEN["degrees"], "a", "ask=20") == 3
    Path("runs/a/ask.csv").write_text("node,label\nm0001,music\n")
    kept = {path: path.read_bytes() for path in Path("runs/a").iterdir()}
    assert (score((NODES, EDGES), "a"), score((NODES[:0], EDGES), "a", "overwrite=true")) == (1, 1)
    assert {path: path.read_bytes() for path in Path("runs/a").iterdir()} == kept
    assert score((NODES, EDGES), "a", "overwrite=true", "ask=20") == 0
    assert "music" in Path("runs/a/ask.csv").read_text()
    assert execute("report", ["runs"]) == 0
    history = pd.read_csv("runs/history.csv").fillna("")
    assert history[["run", "action", "failed"]].values.tolist() == [
        ["b", "mend_export", "blanks of age"],
        ["a", "none", ""],
    ]
    assert history["estimate"][1] == pytest.approx(
        json.loads(Path("runs/a/metrics.json").read_text())["verdict"]["accuracy"]["estimate"]
    )


DRIVER = """<iframe src="report.html" onload="const page = this.contentDocument, search = page.querySelector('input');
  const shown = () => [...page.querySelector('.nodes').querySelectorAll('tbody tr:not([hidden])')];
  const ids = () => shown().map(row => row.cells[0].textContent);
  const seen = {first: ids()};
  page.querySelector('th button').click(); page.querySelector('.more').click(); seen.sorted = ids();
  search.value = seen.first[3]; search.dispatchEvent(new Event('input')); seen.found = ids();
  seen.overflow = page.documentElement.scrollWidth > 360;
  document.title = JSON.stringify(seen)" width="360"></iframe>"""


def test_the_page_says_what_to_do_and_is_searched_and_sorted_in_a_browser(model, tmp_path):
    scores = model.score(*BROKEN["range spend"], report="report.html")
    page = Path("report.html").read_text()
    mislabelled = NODES["member"][NODES["topic"] == "music"].iloc[0]
    assert page.index("Mend the export") < page.index("Accuracy<") < page.index("spend, in training and now")
    assert mislabelled in page.partition("Training labels that look wrong")[2]
    assert not re.search("signal|deviation|https?:", page)
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    Path("driver.html").write_text(DRIVER)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom" + " --no-sandbox" * (
        not os.geteuid()
    )
    command = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "driver.html").as_uri()]
    seen = json.loads(
        re.search("<title>(.*)</title>", subprocess.run(command, capture_output=True, text=True, timeout=60).stdout)[1]
    )
    assert (len(seen["first"]), seen["first"][0]) == (15, scores["node"][scores["risk"].idxmax()])
    assert (len(seen["sorted"]) >= 200, seen["sorted"]) == (True, sorted(seen["sorted"], reverse=True))
    assert (seen["found"], seen["overflow"]) == ([seen["first"][3]], False)


@pytest.mark.parametrize(("text", "rows"), [("m0003\n", [3]), ("m0009\nm0003\n", [3, 9]), ("age;id\n1;m0003\n", [3])])
def test_a_list_of_nodes_needs_no_header(model, text, rows):
    Path("only.csv").write_text(text)
    assert model.score(NODES, EDGES, only="only.csv")["node"].tolist() == NODES["member"][rows].tolist()
