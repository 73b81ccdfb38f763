import errno
import os
import subprocess
import sys
from importlib import import_module
from pkgutil import walk_packages

import pytest
import torch

import graphood
from graphood.model.file import MODULES, load_model, save_model
from graphood.nn.part import Part
from tests.helpers import SMALL


@pytest.fixture
def checkpoint(job):
    training = job(*SMALL, "method=erm", "method.epochs=2")
    training.run()
    return training.output_dir / "model.ckpt"


def test_the_file_has_a_version_and_no_import_path(checkpoint):
    contents = torch.load(checkpoint, weights_only=True)
    assert (contents["version"], contents["backbone"]["kind"]) == (4, "gcn")
    assert "graphood." not in repr(contents)


def test_bad_checkpoints_get_one_line(checkpoint, refused, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    whole, contents = checkpoint.read_bytes(), torch.load(checkpoint, weights_only=True)
    weights = whole.index(contents["backbone"]["tensors"]["last.weight"].numpy().tobytes())
    cases = [
        (whole[: len(whole) // 2], "cut off"),
        (b"", "cut off"),
        (whole[:weights] + b"\0\0\0\0" + whole[weights + 4 :], "damaged"),
        ({"state_dict": {}}, "not a graphood model"),
        (Payload(), "not a graphood model"),
        (contents | {"version": 5}, "format version 5"),
        (contents | {"detector": contents["detector"] | {"kind": "os.system"}}, "unknown kind 'os.system'"),
    ]
    for stored, message in cases:
        if isinstance(stored, bytes):
            checkpoint.write_bytes(stored)
        else:
            torch.save(stored, checkpoint)
        assert message in refused(*SMALL, f"checkpoint={checkpoint}", command="adapt")
    assert not (tmp_path / "ran").exists()


def test_another_feature_width_is_refused(checkpoint, refused):
    line = refused("dataset=digits", "shift=feature", f"checkpoint={checkpoint}", command="adapt")
    assert "trained on 16 features" in line
    assert "has 64" in line


def test_a_failed_save_leaves_the_old_file(checkpoint, monkeypatch):
    def fill_the_disk(descriptor):
        os.ftruncate(descriptor if isinstance(descriptor, int) else descriptor.fileno(), 100)
        raise OSError(errno.ENOSPC, "No space left on device")

    model, before, files = load_model(checkpoint), checkpoint.read_bytes(), set(checkpoint.parent.iterdir())
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(model, checkpoint)
    assert checkpoint.read_bytes() == before
    assert set(checkpoint.parent.iterdir()) == files


def test_scoring_imports_no_lightning_and_every_kind_can_be_found(checkpoint):
    arguments = [*SMALL, "shift=none", f"checkpoint={checkpoint}"]
    script = f"""
import sys, graphood
graphood.Monitor.load({str(checkpoint)!r})
assert not {{"lightning", "hydra"}} & sys.modules.keys()
print(*sys.modules["graphood.nn.part"].Part._kinds)
from graphood.cli import execute
assert execute("score", {arguments!r}) == 0 and "lightning" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stderr == ""
    for module in walk_packages(graphood.__path__, "graphood."):
        if module.name.split(".")[1] in ("detect", "fit", "nn"):
            import_module(module.name)
    for kind, part in Part._kinds.items():
        if part.__module__.startswith("graphood.") and kind not in result.stdout.splitlines()[0].split():
            assert part.__module__ == f"graphood.{MODULES[kind]}"
