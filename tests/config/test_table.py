import sys

import pandas as pd
import pytest
import yaml

from graphood.cli import execute
from graphood.config.compose import CONF, compose_job
from graphood.config.study import cells, parse
from graphood.study.published import published
from tests.helpers import SMALL, choices

EXPERIMENTS = {name: yaml.safe_load((CONF / f"experiment/{name}.yaml").read_text()) for name in choices("experiment")}
TABLES = {name: parse(config["table"]) for name, config in EXPERIMENTS.items() if "table" in config}
MINE = """
from graphood.detect.detector import Detector
from my_helper import SIGN

class Mine(Detector, kind="mine_in_a_table"):
    def score(self, forward):
        return SIGN * forward.logits.amax(dim=1)
"""


@pytest.mark.parametrize("name", TABLES)
def test_each_tables_unusual_rows_compose(tmp_path, name):
    """One row for each set of keys that the table sets, since composing takes a tenth of a second."""
    table = TABLES[name]
    jobs = {
        frozenset(o if o.startswith("experiment") else o.split("=")[0] for o in c.overrides): c
        for c in cells(table, [])
    }
    for cell in jobs.values():
        assert compose_job(table.command, ["logger=none", *cell.overrides], tmp_path).seed == cell.seed
    assert table.baseline in (None, *table.rows, *table.references)


def test_each_published_variant_is_a_row_of_some_table():
    rows = {row for table in TABLES.values() for row in table.rows}
    assert {case.method.partition(": ")[2] for case, _ in published()} - {""} <= rows


def test_an_override_narrows_its_axis_or_goes_to_every_job():
    def laid_out(name, *given):
        found = cells(TABLES[name], given)
        return [list(dict.fromkeys(getattr(cell, axis) for cell in found)) for axis in ("row", "column", "seed")], found

    axes, found = laid_out("gold_main", "dataset=cora", "method=msp,mine", "seed=7,8", "trainer=cpu")
    assert axes == [["MSP", "method=mine"], ["Cora S", "Cora F", "Cora L"], [7, 8]]
    assert all("trainer=cpu" in cell.overrides for cell in found)
    axes, found = laid_out("goat_losses", "dataset=elliptic")
    assert axes[1] == ["dataset=elliptic"]
    assert all("dataset=elliptic" in cell.overrides for cell in found)


@pytest.fixture
def table(tmp_path, monkeypatch, capsys):
    """Runs a small table. Returns its status, how many jobs ran, and the AUROCs of its report."""
    node = {"title": "Small", "command": "train", "common": " ".join([*SMALL, "method.epochs=15"]), "seeds": [0, 1]}
    node |= {
        "rows": {"MSP": "method=msp", "Energy": "method=energy"},
        "columns": {"L": "shift=label"},
        "figures": ["auroc"],
    }
    files = {
        "own/experiment/small.yaml": "# @package _global_\n" + yaml.safe_dump({"table": node | {"baseline": "MSP"}}),
        "own/method/mine.yaml": "defaults: [erm, _self_]\ndetector: {_target_: my_method.Mine}",
        "my_method.py": MINE,
        "my_helper.py": "SIGN = -1",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(*arguments):
        for module in ("my_method", "my_helper"):
            sys.modules.pop(module, None)
        status = execute("train", ["experiment=small", *arguments, "--config-dir", "own"])
        ran = sum(line.endswith(" s") for line in capsys.readouterr().out.splitlines())
        return status, ran, pd.read_csv("outputs/tables/small/summary.csv", index_col="row")

    return run


def test_a_table_runs_only_what_changed(tmp_path, table):
    status, ran, first = table()
    assert (status, ran, list(first["seeds"])) == (0, 4, [2, 2])
    assert len(list(tmp_path.glob("outputs/tables/weights/*"))) == 2
    assert table("table.add=mine")[:2] == (0, 2)
    (tmp_path / "my_helper.py").write_text("SIGN = 1  # wrong")
    status, ran, changed = table("table.add=mine")
    assert (ran, changed["mean"]["MSP"]) == (2, first["mean"]["MSP"])
    assert changed["mean"]["mine"] < 50
    assert table("seed=1", "dataset.degree=5")[1] == 2


def test_a_failed_job_is_a_failed_cell(tmp_path, table):
    (tmp_path / "my_helper.py").write_text("SIGN = -1")
    (tmp_path / "my_method.py").write_text(
        MINE.replace("return SIGN", "import torch; return SIGN * (1 / torch.initial_seed())")
    )
    status, ran, report = table("table.add=mine")
    assert (status, ran, report["status"]["mine"]) == (1, 5, "failed")
    assert report["mean"].isna().to_dict() == {"MSP": False, "Energy": False, "mine": True}
    assert "ZeroDivisionError" in (tmp_path / "outputs/tables/small/summary.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["experiment=goat_main"], "graphood adapt"),
        (["experiment=gold_main", "table.sedes=[1]"], "table.sedes"),
        (["experiment=gold_main", "method.lr=1,2"], "is a sweep"),
        (["experiment=gold_main", "table.figures=[aurok]"], "aurok"),
        (["experiment=gold_main", "methd.lr=1"], "methd.lr"),
    ],
)
def test_a_bad_table_is_refused(refused, arguments, cause):
    assert cause in refused(*arguments)
