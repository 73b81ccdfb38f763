"""The pages' commands and programs run as they are written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from graphood.cli import execute
from tests.helpers import ROOT, needs_pyg_layers


def follow(page):
    for language, code in re.findall(r"```(sh|python|yaml)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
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
    assert re.findall(r"Verdict: ([a-z ]+)", capsys.readouterr().out) == 3 * ["not shifted"] + 2 * ["shifted"]
    highest = pd.read_csv("week2/scores.csv").nlargest(45, "score")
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
