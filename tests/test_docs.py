"""The pages' commands and programs run as they are written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from graphood import Monitor
from graphood.cli import execute
from graphood.config.compose import composed
from graphood.data.example import export
from tests.helpers import NO_PYG_LAYERS, ROOT, needs_pyg_layers


def blocks(path):
    return re.findall(r"```(sh|python|yaml)\n(.*?)```", path.read_text(), re.DOTALL)


def follow(page):
    for language, code in blocks(ROOT / "docs" / page):
        if NO_PYG_LAYERS and "check_backbone" in code:
            continue
        if named := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(named[1]).write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            for _, command, *arguments in (shlex.split(line) for line in code.splitlines() if "export" not in line):
                assert execute(command, arguments) == 0


def test_the_tutorial(capsys):
    follow("tutorial.md")
    actions = re.findall(r"Action: (\w+)", printed := capsys.readouterr().out)
    assert actions[:4] + actions[5:6] == ["none", "none", "none", "mend_export", "retrain"]
    assert (actions[4] in ("label", "adapt"), "the new model is better" in printed) == (True, True)
    assert pd.read_csv("weeks/history.csv")["action"].tolist() == actions[1:4] + actions[5:6]
    scores, topics = pd.read_csv("weeks/4/scores.csv")[-2320:], pd.read_csv("forum/topics.csv")["topic"][-2320:]
    assert (scores["prediction"] == topics).mean() < 0.7 < 0.85 < (scores["adapted_prediction"] == topics).mean()
    highest = pd.read_csv("weeks/2/scores.csv").nlargest(45, "score")
    assert (highest.index >= 2120).sum() >= 36
    assert highest["reason"].value_counts().index[0] == "its edges join unrelated parts of the graph"


@needs_pyg_layers
@pytest.mark.filterwarnings("ignore:on this graph")
def test_the_api_page():
    follow("api.md")
    assert len(pd.read_csv("karate/scores.csv")) == 34


def test_adding_a_method(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    follow("extending.md")
    assert Path("scored/scores.csv").read_text() == Path("run/scores.csv").read_text()
    assert "two classes fit it about equally" in Path("run/scores.csv").read_text()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_lightning_page(monkeypatch):
    for name in ("PL_GLOBAL_SEED", "PL_SEED_WORKERS"):  # so that what seed_everything leaves is undone
        monkeypatch.setenv(name, "0")
    follow("lightning.md")
    assert pd.read_csv("logs/lightning_logs/version_0/metrics.csv")["test/accuracy"].max() > 0.9
    assert pd.read_csv("logs/lightning_logs/version_1/metrics.csv")["adapt/symmetry"].count()
    assert Monitor.load("model.ckpt").model.class_names == ["0", "1", "2"]
    assert [path.name for path in Path("short").rglob("epoch*")] == ["epoch=2-step=50.ckpt"]


def test_the_readmes_commands_compose_and_those_on_tables_run():
    for prefix, week in (("", 0), ("new_", 1)):
        for name, frame in zip(("nodes", "edges"), export(week), strict=True):
            frame.to_csv(f"{prefix}{name}.csv", index=False)
    lines = [
        line for _, code in blocks(ROOT / "README.md") for line in code.splitlines() if line.startswith("graphood")
    ]
    for _, command, *arguments in (shlex.split(line, comments=True) for line in lines):
        if any(argument.startswith("dataset.nodes") for argument in arguments):
            assert execute(command, [*arguments, "logger=none"]) == 0
        else:  # these would download
            with composed(command, arguments) as config:
                assert config.dataset._target_
    assert len(list(Path().rglob("scores.csv"))) == 2
