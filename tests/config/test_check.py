import subprocess
import sys
from itertools import zip_longest

import pytest

from graphood.cli import execute
from tests.helpers import SMALL, choices

BEFORE_IMPORTS = [
    ("+method.lamda=1", "method.lamda=1 is not an option; did you mean method.lam?"),
    ("method.lambda=1", "method.lambda=1 is not an option here; did you mean method.lam?"),
    ("+sed=1", "sed=1 is not an option; did you mean seed?"),
    ("method.mu=abc", "method.mu=abc should be a valid number"),
    ("method.mu=-1", "method.mu=-1 should be greater than or equal to 0"),
    ("method.mu=nan", "method.mu=nan should be a finite number"),
    ("method.rounds=2.5", "method.rounds=2.5 should be a valid integer"),
    ("seed=true", "seed=true should be a valid integer"),
    ("false_alarm_rate=1", "false_alarm_rate=1 should be less than 1"),
    ("shift.fraction=0", "shift.fraction=0 should be greater than 0"),
    ("backbone.hidden=0", "backbone.hidden=0 should be"),
    ("generator.predict=x", "generator.predict=x should be 'v' or 'noise'"),
    ("isolated_nodes=x", "isolated_nodes=x should be"),
    ("dataset=core", "dataset=core is not one of"),
    ("dataset=cora shift=domain", "shift=domain needs several graphs, which dataset=cora does not have"),
    ("shift=time", "shift=time needs a time for each node"),
    ("shift=label shift.fraction=0.1", "shift.fraction=0.1 is not an option"),
    ("method=erm generator=vae", "generator=vae has no effect with method=erm"),
    ("checkpoint=nowhere.ckpt", "checkpoint=nowhere.ckpt is not a file"),
    ("method.lam=0,1", "method.lam=0,1"),
    ("λ=1", "λ=1"),
]
AFTER_IMPORTS = [
    ("generator.beta_start=0.5", "generator.beta_start=0.5 is above generator.beta_end=0.02"),
    ("method.t_id=-1 method.t_ood=-3", "method.t_id=-1.0 must be below method.t_ood=-3.0"),
    ("backbone=gat backbone.heads=5", "backbone.hidden=64 is not a multiple of backbone.heads=5"),
    ("shift.fraction=0.9", "shift.fraction=0.9 would change 540 nodes"),
    ("split.train=0.95", "add up to more than 1"),
    ("split.train=0.0001", "split.train=0.0001 leaves none"),
    ("shift=label dataset.num_classes=3 generator=real", "generator=real needs exposure nodes"),
    ("~dataset.num_nodes", "missing a required argument: 'num_nodes'"),
]


@pytest.mark.parametrize(("arguments", "message"), BEFORE_IMPORTS + AFTER_IMPORTS)
def test_one_line_names_the_key_and_the_value(refused, arguments, message):
    small = SMALL if (arguments, message) in AFTER_IMPORTS else []
    assert message in refused(*small, *arguments.split())


def test_help_and_those_refusals_do_not_import_torch(tmp_path):
    script = (
        "import sys; from graphood.cli import execute\n"
        "assert execute('--help', []) == 0\n"
        "for line in sys.argv[1:]: assert execute('train', line.split()) == 1\n"
        "try: execute('train', ['--help'])\n"
        "finally: assert 'torch' not in sys.modules"
    )
    lines = [arguments for arguments, _ in BEFORE_IMPORTS]
    subprocess.run([sys.executable, "-c", script, *lines], check=True, capture_output=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_search_grid_is_checked(refused):
    assert "lr=-1 should be greater than 0" in refused("adapter._grid_.lr=[0.1,-1]", command="adapt")
    assert "no _grid_" in refused("adapter=none", "search.trials=3", command="adapt")


@pytest.mark.parametrize("entry", ["train", "adapt"])
def test_every_config_file_composes(job, entry):
    required = {"csv": ["dataset.nodes=a", "dataset.edges=b"], "pyg": ["dataset.data._target_=builtins.list"]}
    for groups in (("dataset", "backbone"), ("method", "logger")):  # two at a time, since composing is slow
        for names in zip_longest(*map(choices, groups)):
            chosen = {group: name for group, name in zip(groups, names, strict=True) if name}
            composed = job(*map("=".join, chosen.items()), *required.get(names[0], []), entry=entry)
            assert chosen.items() <= composed.description.choices.items()
    assert len(job("dataset=fb100", "experiment=fb100_paper", entry=entry).dataset.schools) == 18


def test_a_method_from_outside_the_package(tmp_path, monkeypatch, refused):
    (tmp_path / "mine" / "method").mkdir(parents=True)
    (tmp_path / "mine" / "method" / "peak.yaml").write_text(
        "defaults: [erm, _self_]\nepochs: 3\ndetector: {_target_: peak.Peak, scale: 2}"
    )
    (tmp_path / "peak.py").write_text(
        "from graphood.detect.detector import Detector\n"
        "class Peak(Detector, kind='peak'):\n"
        "    def __init__(self, scale: float): super().__init__(); self.scale = scale\n"
        "    def score(self, forward): return -self.scale * forward.logits.amax(1)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    mine = [*SMALL, "method=peak", "logger=none"]
    assert execute("train", [*mine, "output_dir=a", "--config-dir", "mine"]) == 0
    assert execute("train", [*mine, "output_dir=b", "checkpoint=a/model.ckpt", "--config-dir", "mine"]) == 0
    assert (tmp_path / "a" / "scores.csv").read_text() == (tmp_path / "b" / "scores.csv").read_text()
    assert "method.detector.scale=x" in refused(*mine, "method.detector.scale=x", "--config-dir", "mine")
