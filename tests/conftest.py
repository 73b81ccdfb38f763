import gc
import os
from itertools import count

import pytest
from hypothesis import settings

from graphood.cli import execute
from graphood.config.compose import compose_job

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run in two processes, and their graphs are tiny
os.environ["MKL_CBWR"] = "AUTO,STRICT"  # as the commands set it, here before torch is imported
gc.set_threshold(50_000)  # as the commands do

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRAPHOOD_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("graphood.graph.budget.user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.delenv("WANDB_MODE", raising=False)


@pytest.fixture
def data_dir(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def job(tmp_path):
    """Composes a job, with a new run folder, no logger and no plots."""
    numbers = count()

    def compose(*overrides, entry="train"):
        return compose_job(entry, ["logger=none", "plots=none", *overrides], tmp_path / f"run{next(numbers)}")

    return compose


@pytest.fixture
def refused(capsys):
    """Runs a command that must fail with one line and no result. Returns the line."""

    def run(*arguments, command="train"):
        capsys.readouterr()
        assert execute(command, ["logger=none", *arguments]) == 1
        out, err = capsys.readouterr()
        assert out == ""
        (line,) = err.splitlines()
        assert line.startswith("error: ")
        return line

    return run
