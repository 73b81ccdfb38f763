import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pytest
import yaml

from graphood.cli import execute
from tests.helpers import QUICK_GOLD, ROOT, SMALL


def test_one_failed_job_does_not_lose_the_others(tmp_path, capsys):
    sweep = ["-m", *SMALL, *QUICK_GOLD, "logger=none", "method.warmup.lr=1e30,-1,0.01", "output_dir=sweep"]
    assert execute("train", sweep) == 1
    assert [line[:13] for line in capsys.readouterr().err.splitlines()] == ["error: job 0:", "error: job 1:"]
    assert [path.parent.name for path in tmp_path.glob("sweep/*/metrics.json")] == ["2"]


def test_a_second_sweep_into_one_folder_changes_nothing(tmp_path):
    sweep = ["-m", *SMALL, "method=erm", "method.epochs=1", "output_dir=sweep"]
    assert execute("train", [*sweep, "logger=none", "seed=0"]) == 0
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert execute("train", [*sweep, "logger=none", "seed=1"]) == 1
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_terminal_gets_a_progress_bar(job, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    job(*SMALL, *QUICK_GOLD).run()
    assert "Epoch 2" in capsys.readouterr().out


def test_the_wheel_runs_from_another_folder(tmp_path):
    for name in ("graphood", "conf"):
        shutil.copytree(ROOT / name, tmp_path / "source" / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "source")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", "source"]
    subprocess.run(build, check=True, capture_output=True)
    with ZipFile(next((tmp_path / "dist").iterdir())) as wheel:
        wheel.extractall("site")
    for pattern, source, packed in [(f"*.{end}", "graphood", "graphood") for end in ("py", "html", "csv", "txt")] + [
        ("*.yaml", "conf", "graphood/conf")
    ]:
        assert len(list((ROOT / source).rglob(pattern))) == len(list((tmp_path / "site" / packed).rglob(pattern)))
    script = "from graphood.config.compose import CONF; print(CONF); from graphood.cli import main; main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    quick = ["train", "--cfg", "job"]  # .ci/run trains from an installed copy
    result = subprocess.run([sys.executable, "-c", script, *quick], env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(str(tmp_path / "site" / "graphood" / "conf"))
    assert "graphood.detect.gold" in result.stdout


def test_the_version_is_the_projects(capsys):
    assert execute("--version", []) == 0
    assert (
        capsys.readouterr().out.split()[1] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("graphood ad", ["adapt"]),
        ("graphood train dataset=cor", ["dataset=cora"]),
        ("graphood adapt adapter=goat adapter.rank", ["adapter.rank_per_class="]),
    ],
)
def test_tab_completion_in_a_real_shell(line, words):
    script = 'eval "$(graphood -sc install=bash)"; hydra_bash_completion; echo "${COMPREPLY[@]}"'
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COMP_LINE": line, "COMP_CWORD": str(line.count(" "))}
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True).split() == words


def test_the_arguments_of_a_wandb_agent_are_options(job, monkeypatch):
    monkeypatch.setenv("WANDB_SWEEP_ID", "abc")
    config = job(
        "--method.lam=0.5", "--method.imitation.batch=None", "--dataset=cora", "logger=wandb"
    ).description.config
    assert (config["method"]["lam"], config["method"]["imitation"]["batch"], config["dataset"]["name"]) == (
        0.5,
        None,
        "Cora",
    )
    assert config["logger"]["mode"] == "online"


def test_a_search_keeps_the_best_validation_figure_and_passes_over_failures(tmp_path, capfd):
    search = [
        "-m",
        "experiment=gold_search",
        "hydra.sweeper.n_trials=3",
        "dataset.separation=0.5",
        "method.separation.lr=0.05",  # so that the weights matter in three rounds
        *SMALL,
        *QUICK_GOLD,
        "logger=none",
        "plots=none",
    ]
    assert execute("train", [*search, "output_dir=search"]) == 0
    out, err = capfd.readouterr()
    figures = [
        yaml.safe_load(path.read_text())["validation"]["mean"]["auroc"]
        for path in tmp_path.glob("search/*/metrics.json")
    ]
    assert (len(figures), min(figures) < max(figures), err) == (3, True, "")
    assert f"The best validation figure is {100 * max(figures):.2f}, with method.lam=" in out
    assert execute("train", [*search, "output_dir=search"]) == 0
    assert capfd.readouterr().out.count("Kept from before") == 3
    assert execute("train", [*search, "method.warmup.lr=1e30", "output_dir=failing"]) == 1
    assert capfd.readouterr().err.splitlines()[3:] == ["error: no job of the search gave a validation figure"]


def test_the_adapt_script_takes_the_commands_options():
    result = subprocess.run([sys.executable, ROOT / "adapt.py", "adapter.lr=-1"], capture_output=True, text=True)
    assert (result.returncode, result.stderr[:20]) == (1, "error: adapter.lr=-1")
