import pytest

from graphood.cli import execute
from graphood.data.sources.synthetic import Synthetic
from graphood.fit.fitter import Fitter
from tests.helpers import SMALL

SWEEP = ["-m", *SMALL, "method=msp,gnnsafe", "method.epochs=15", "logger=none", "plots=none"]


@pytest.mark.parametrize(("launcher", "jobs"), [("joblib", "01"), ("submitit_local", "0")])
def test_a_launcher_gives_the_serial_results(tmp_path, launcher, jobs):
    sweep = SWEEP if len(jobs) > 1 else [*SWEEP[:-4], "method=msp", *SWEEP[-3:]]  # each job is seconds of imports
    assert execute("train", [*sweep, "output_dir=serial"]) == 0
    assert execute("train", [*sweep, f"hydra/launcher={launcher}", "output_dir=parallel"]) == 0
    for number in jobs:
        serial, parallel = ((tmp_path / name / number / "scores.csv").read_bytes() for name in ("serial", "parallel"))
        assert parallel == serial


def test_a_sweep_reads_its_data_once_and_trains_a_shared_backbone_once(tmp_path, monkeypatch):
    calls = []

    def counted(owner, name):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments: calls.append(name) or original(*arguments))

    counted(Synthetic, "load")
    counted(Fitter, "fit")
    assert execute("train", [*SWEEP, "shift=structure,feature", "output_dir=sweep"]) == 0
    assert calls == ["load", "fit"]
    assert execute("train", [*SMALL, "method=gnnsafe", "shift=feature", *SWEEP[-3:], "output_dir=alone"]) == 0
    assert (tmp_path / "alone/scores.csv").read_bytes() == (tmp_path / "sweep/3/scores.csv").read_bytes()
    calls.clear()
    assert execute("train", [*SWEEP, "seed=0,1", "output_dir=seeds"]) == 0
    assert calls.count("fit") == 2
    assert (tmp_path / "seeds/2/scores.csv").read_bytes() != (tmp_path / "seeds/3/scores.csv").read_bytes()
