import errno
import os

import pytest

from graphood.cli import execute
from graphood.files import locked
from graphood.run.callbacks import Watch
from tests.helpers import QUICK_GOLD, SMALL


@pytest.fixture
def interrupt(monkeypatch):
    """Makes the next run raise at the end of a round."""
    monkeypatch.setattr("graphood.run.callbacks.LEAST_INTERVAL", 0)
    original = Watch.on_train_batch_end

    def arm(round_number, error=KeyboardInterrupt):
        def end(self, trainer, *arguments):
            if trainer.current_epoch + 1 == round_number:
                monkeypatch.setattr(Watch, "on_train_batch_end", original)
                raise error
            original(self, trainer, *arguments)

        monkeypatch.setattr(Watch, "on_train_batch_end", end)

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
    for name in ("scores.csv", "log.csv"):
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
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
