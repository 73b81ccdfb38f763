import json
from itertools import count

import pandas as pd
import pytest
import scipy.stats
import yaml

from graphood.cli import execute
from graphood.study.statistics import paired
from tests.helpers import SMALL


@pytest.fixture
def add_run(tmp_path, job):
    """Writes a run folder with a real config and made-up figures."""
    numbers, records = count(), {}

    def add(*overrides, seed=0, test=0.9, validation=0.8, data="0" * 64, notes=()):
        if overrides not in records:
            records[overrides] = job("dataset=cora", *overrides).description.record
        (folder := tmp_path / "runs" / str(next(numbers))).mkdir(parents=True)
        (folder / "config.yaml").write_text(yaml.safe_dump(records[overrides] | {"seed": seed}))
        if test is None:
            return (folder / "failed.txt").write_text("it <b>broke</b>")
        metrics = {
            "version": 1,
            "notes": notes,
            "targets": {"t": {"auroc": test}},
            "validation": {"targets": {"t": {"auroc": validation}}},
        }
        return (folder / "metrics.json").write_text(
            json.dumps(metrics | {"data_hash": data, "data_seed": None, "seconds": {"fit": 1}})
        )

    return add


def report(tmp_path):
    assert execute("report", [str(tmp_path / "runs")]) == 0
    return pd.read_csv(tmp_path / "runs/summary.csv").query("figure == 'auroc'").set_index(["row", "column"])


def test_mean_deviation_rank_test_and_paper(tmp_path, add_run):
    figures = {"msp": [0.70, 0.72, 0.71], "gnnsafe": [0.86, 0.89, 0.86]}
    for method, values in figures.items():
        for seed, value in enumerate(values):
            add_run(f"method={method}", seed=seed, test=value)
    add_run("method=gnnsafe", seed=2, test=0.86)
    row = report(tmp_path).loc["gnnsafe", "cora structure"]
    expected = [87, 3**0.5, 3, 1, 16, scipy.stats.ttest_rel(*figures.values()).pvalue, 87.52]
    assert list(row[["mean", "deviation", "seeds", "rank", "difference", "p", "paper"]]) == pytest.approx(
        expected, 1e-4
    )
    assert r"87.00 $\pm$ 1.73$^*$ (87.52)" in (tmp_path / "runs/summary.tex").read_text()
    assert r"| 87.00 ± 1.73\* (87.52) |" in (tmp_path / "runs/summary.md").read_text()
    assert paired({0: 1.0}, {0: 0.5, 1: 0}) == (0.5, None)


def test_a_sweep_is_chosen_by_validation_and_nothing_else_is_averaged(tmp_path, add_run):
    for seed in (0, 1):
        add_run("method.lam=0", "method.mu=0", seed=seed, test=0.99, validation=0.6)
        add_run("method.lam=1", "method.mu=0", seed=seed, test=0.7, validation=0.8)
        add_run("method.lam=1", "method.mu=1", seed=seed, test=0.95 if seed else None, validation=0.9)
        add_run("shift.fraction=0.1", seed=seed, test=0.55)
    add_run("shift.fraction=0.1", seed=2, test=0.2, data="1" * 64)
    assert sorted(report(tmp_path)["mean"]) == pytest.approx([20, 55, 70])
    assert len(list(tmp_path.glob("runs/summary-*.png"))) == 2
    assert "it &lt;b&gt;broke" in (tmp_path / "runs/summary.html").read_text()


def test_settings_that_the_seeds_cannot_tell_apart_tie_and_keep_their_notes(tmp_path, add_run):
    for (lam, mu), mean in {(0, 0): 0.6, (0, 1): 0.8, (1, 0): 0.9753, (1, 1): 0.9754}.items():
        for seed, noise in enumerate((-0.009, 0.009)):
            notes = [] if lam or mu else ["the detector is untrained: no loss reaches it"]
            add_run(f"method.lam={lam}", f"method.mu={mu}", seed=seed, validation=mean + noise, notes=notes)
    report(tmp_path)
    rows = [line for line in (tmp_path / "runs/summary.md").read_text().splitlines() if line.startswith(("| 0", "| 1"))]
    assert [row.split("|")[-2].strip() for row in rows] == ["tie", "tie", "", "untrained in 2 of 2 runs"]
    assert len(list(tmp_path.glob("runs/summary-*.png"))) == 3


def test_a_failed_seed_is_no_smaller_mean_and_other_tasks_get_no_papers_figure(tmp_path, add_run):
    add_run("method=msp", test=None)
    add_run("method=msp", seed=1)
    add_run("method=msp", "dataset=twitch")
    add_run("method=msp", "shift=feature", "shift.fraction=0.1")
    rows = report(tmp_path).loc["msp"]
    assert (rows["status"]["cora structure"], rows["seeds"]["cora structure"]) == ("failed", 0)
    assert "raw features" in rows["not_comparable"]["twitch domain"]
    assert pd.isna(rows["paper"]["cora feature"])


def test_users_text_stays_text(tmp_path, add_run):
    add_run("dataset=csv", "dataset.nodes='=cmd|<i>$_x.csv'", "dataset.edges=e.csv")
    assert report(tmp_path).index[0][1].startswith("'=cmd")
    assert "<i>" not in (tmp_path / "runs/summary.html").read_text()
    assert r"=cmd\|\<i>" in (tmp_path / "runs/summary.md").read_text()
    assert r"\$\_x" in (tmp_path / "runs/summary.tex").read_text()


def test_real_runs_of_both_commands_and_of_the_first_release(tmp_path):
    quick = [*SMALL, "method=erm", "method.epochs=5", "logger=none", "plots=none"]
    assert execute("train", [*quick, "output_dir=runs/a"]) == 0
    assert execute("adapt", ["-m", *quick, "adapter=none,align", "shift.targets=2", "output_dir=runs/b"]) == 0
    config = yaml.safe_load((tmp_path / "runs/a/config.yaml").read_text())
    del config["choices"], config["sampling"]
    (tmp_path / "runs/a/config.yaml").write_text(yaml.safe_dump(config))
    auroc = json.loads((tmp_path / "runs/a/metrics.json").read_text())["mean"]["auroc"]
    assert list(report(tmp_path)["mean"]) == [pytest.approx(100 * auroc, 1e-5)]
    assert {"none", "align"} < set(pd.read_csv(tmp_path / "runs/summary.csv")["row"])


def test_what_it_cannot_read_or_must_not_overwrite_is_refused(tmp_path, add_run, capsys):
    def refusal(*arguments):
        assert execute("report", arguments) == 1
        (line,) = capsys.readouterr().err.splitlines()
        return line

    assert "not a folder" in refusal("runs")
    assert "no run folders" in refusal(".")
    add_run()
    assert "not one of the rows" in refusal("runs", "baseline=nobody")
    (tmp_path / "runs/summary.md").write_text("my notes")
    assert "summary.md" in refusal("runs")
    metrics = tmp_path / "runs/0/metrics.json"
    metrics.write_text(metrics.read_text().replace("0.9", '"NA"'))
    assert "metrics.json" in refusal("runs")
    (tmp_path / "runs/0/config.yaml").unlink()
    assert "config.yaml" in refusal("runs")
