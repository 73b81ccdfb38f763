import os

import pytest
import torch

from graphood.model.model import Model
from tests.helpers import SMALL


@pytest.fixture
def checkpoint(job):
    training = job(*SMALL, "method=erm", "method.epochs=2")
    training.run()
    return training.output_dir / "model.ckpt"


def test_the_file_has_a_version_and_no_import_path(checkpoint):
    contents = torch.load(checkpoint, weights_only=True)
    assert (contents["version"], contents["backbone"]["kind"]) == (3, "gcn")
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
        (contents | {"version": 4}, "format version 4"),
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
    def fill_the_disk(contents, file):
        file.write(b"half")
        raise OSError("No space left on device")

    model, before, files = Model.load(checkpoint), checkpoint.read_bytes(), set(checkpoint.parent.iterdir())
    monkeypatch.setattr(torch, "save", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(checkpoint)
    assert checkpoint.read_bytes() == before
    assert set(checkpoint.parent.iterdir()) == files
