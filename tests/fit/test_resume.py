import errno
import os
import signal
import sys
from types import SimpleNamespace

import pandas as pd
import pytest
import torch

from graphood.cli import execute
from graphood.files import locked
from graphood.fit.stepwise import Stepwise
from graphood.nn.vae import VAE
from tests.helpers import QUICK_GOLD, SMALL


@pytest.fixture
def interrupt(monkeypatch):
    """Makes the next run raise at the end of a round."""
    monkeypatch.setattr("graphood.fit.callbacks.LEAST_INTERVAL", 0)
    original = Stepwise.on_train_batch_end

    def arm(round_number, error=KeyboardInterrupt):
        def end(self, *arguments):
            if self.current_epoch + 1 == round_number:
                monkeypatch.setattr(Stepwise, "on_train_batch_end", original)
                raise error
            original(self, *arguments)

        monkeypatch.setattr(Stepwise, "on_train_batch_end", end)

    return arm


@pytest.mark.parametrize(
    "options",
    [
        [*QUICK_GOLD, "method.max_accuracy_drop=0.5"],
        [*QUICK_GOLD, "sampling.mode=neighbours", "method.imitation.steps=0"],
        ["method=nodesafe", "method.epochs=50"],
        ["method=degem", "method.epochs=42", "method.langevin_steps=1", "backbone.hidden=8"],
        ["method=gkde", "method.epochs=42", "method.teacher_epochs=5"],
    ],
)
def test_an_interrupted_run_ends_with_the_same_result(tmp_path, interrupt, capsys, options):
    def train(folder, *more):
        return execute("train", [*SMALL, "logger=csv", "plots=none", *options, *more, f"output_dir={folder}"])

    assert train("whole") == 0
    interrupt(3)
    assert train("cut") == 130
    assert "output_dir=" in capsys.readouterr().err
    assert train("cut", "seed=1") == 1  # another config must not take the progress away
    assert train("cut") == 0
    assert "Resuming after round 2 of 3" in capsys.readouterr().out
    assert (tmp_path / "cut/scores.csv").read_bytes() == (tmp_path / "whole/scores.csv").read_bytes()
    pd.testing.assert_frame_equal(*(pd.read_csv(f"{name}/metrics.csv") for name in ("cut", "whole")))
    assert {path.name for path in (tmp_path / "cut").iterdir()} == {
        path.name for path in (tmp_path / "whole").iterdir()
    }


@pytest.mark.parametrize("writes", [1, 3, 4])
def test_a_full_disk_leaves_no_broken_file(tmp_path, monkeypatch, interrupt, capsys, writes):
    sync, calls = os.fsync, iter(range(99))

    def filling(file):
        if next(calls) >= writes:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(file)

    arguments = [*SMALL, *QUICK_GOLD, "logger=none", "plots=none", "output_dir=run"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        assert execute("train", arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "No space left" in line
    assert {path.name for path in (tmp_path / "run").iterdir()} <= {"config.yaml", "resume.ckpt", "model.ckpt"}
    assert execute("train", arguments) == 0


def test_a_folder_in_use_is_refused(tmp_path, refused):
    with locked(tmp_path / "run"):
        assert "in use" in refused(*SMALL, "output_dir=run")


def test_changed_data_does_not_resume(tmp_path, interrupt, capsys):
    rows = [f"{node},{node % 2},{node % 7}" for node in range(200)]
    nodes, original = tmp_path / "nodes.csv", "\n".join(["id,label,x", *rows])
    nodes.write_text(original)
    (tmp_path / "edges.csv").write_text("\n".join(["from,to", *(f"{node},{node + 2}" for node in range(198))]))
    tables = ["dataset=csv", "dataset.nodes=nodes.csv", "dataset.edges=edges.csv", "dataset.label=label"]
    arguments = [*tables, "method=gold", *QUICK_GOLD, "logger=none", "plots=none", "output_dir=run"]
    interrupt(3)
    assert execute("train", arguments) == 130
    capsys.readouterr()

    nodes.write_text(original.replace("\n5,1,5\n", "\n5,0,5\n"))
    assert execute("train", arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "the data has changed" in line
    nodes.write_text(original)
    assert execute("train", arguments) == 0
    assert "Resuming after round 2 of 3" in capsys.readouterr().out


def test_an_interrupted_sweep_goes_on(tmp_path, interrupt, capsys):
    sweep = ["-m", *SMALL, "method=erm", "method.epochs=5,50,6", "logger=none", "plots=none", "output_dir=sweep"]
    interrupt(3)
    assert execute("train", sweep) == 130
    assert f"output_dir={tmp_path / 'sweep'} goes on" in capsys.readouterr().err
    first = (tmp_path / "sweep/0/metrics.json").read_bytes()
    assert execute("train", sweep) == 0
    assert "Resuming after round 2 of 3" in capsys.readouterr().out
    assert (tmp_path / "sweep/0/metrics.json").read_bytes() == first
    assert len(list(tmp_path.glob("sweep/*/metrics.json"))) == 3


def test_an_interrupted_table_names_its_own_folder(interrupt, capsys):
    interrupt(1)
    table = ["experiment=sampling", "dataset=synthetic", "dataset.num_nodes=300", "method=gnnsafe", "output_dir=table"]
    assert execute("train", table) == 130
    assert "output_dir=table goes on" in capsys.readouterr().err


def at_the_end_of_a_round(monkeypatch, act):
    original = Stepwise.on_train_batch_end
    monkeypatch.setattr(Stepwise, "on_train_batch_end", lambda *arguments: (act(), original(*arguments)))


QUICK = [*SMALL, "method=erm", "method.epochs=50", "logger=none", "plots=none", "output_dir=run"]


def test_under_slurm_another_programs_checkpoint_is_not_loaded(tmp_path, monkeypatch):
    for name, value in {"SLURM_NTASKS": "1", "SLURM_JOB_NAME": "job", "SLURM_PROCID": "0"}.items():
        monkeypatch.setenv(name, value)
    torch.save({"epoch": 7}, tmp_path / "hpc_ckpt_1.ckpt")
    assert execute("train", QUICK) == 0


@pytest.mark.parametrize(("launcher", "status"), [(True, 0), (False, 130)])
def test_sigterm_stops_a_run_unless_its_launcher_lets_it_pass(monkeypatch, launcher, status):
    at_the_end_of_a_round(monkeypatch, lambda: signal.getsignal(signal.SIGTERM)(signal.SIGTERM, None))
    before = signal.signal(signal.SIGTERM, (lambda *_: None) if launcher else signal.SIG_DFL)
    try:
        assert execute("train", QUICK) == status
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_launchers_own_exit_reaches_it(monkeypatch):
    at_the_end_of_a_round(monkeypatch, lambda: sys.exit(-1))  # as submitit does, once it has requeued the job
    with pytest.raises(SystemExit, match="-1"):
        execute("train", QUICK)


def test_progress_from_the_cpu_goes_on_on_another_device(tmp_path):
    Stepwise.on_save_checkpoint(SimpleNamespace(device=torch.device("cpu")), checkpoint := {})
    expected = torch.rand(3)
    moved = SimpleNamespace(device=torch.device("cuda"), trainer=SimpleNamespace(world_size=1))
    Stepwise.on_load_checkpoint(moved, checkpoint)
    Stepwise.on_train_batch_start(moved)
    assert torch.equal(torch.rand(3), expected)
    generator = VAE(4, 8, 8, 2, standardize=True)
    generator.observe(torch.randn(9, 4))
    assert generator.to("meta").sample(5).is_meta
