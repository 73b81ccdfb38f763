import gc
import json
import subprocess
import sys
import weakref
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from torch.testing import assert_close

from graphood.adapt.gtrans import GTransModule
from graphood.cli import execute
from graphood.data.sampling import Batches
from graphood.detect.gold.module import Gold
from graphood.jobs.preparation import fit, prepare
from graphood.jobs.provenance import provenance
from graphood.memory import free_bytes
from graphood.nn.backbones import GCN
from tests.helpers import QUICK_GOLD, ROOT, SMALL, choices, random_graph


class Spied(Gold):
    """Writes down what each process ends with."""

    def on_train_end(self):
        super().on_train_end()
        torch.save(self.snapshot(), f"rank{self.global_rank}.pt")


def metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def test_two_processes_hold_equal_weights_and_make_one_run(tmp_path, monkeypatch, capfd):
    monkeypatch.syspath_prepend(ROOT)
    options = [*SMALL, *QUICK_GOLD, "shift=label", "plots=none", "sampling.mode=neighbours"]
    assert execute("train", [*options, "logger=none", "output_dir=one"]) == 0
    assert execute("train", [*options, "trainer=ddp", f"method._target_={__name__}.Spied", "output_dir=two"]) == 0
    assert capfd.readouterr().err == ""
    assert_close(torch.load("rank0.pt"), torch.load("rank1.pt"), atol=0, rtol=0)
    assert metrics("two")["mean"]["auroc"] == pytest.approx(metrics("one")["mean"]["auroc"], abs=0.03)
    assert metrics("two")["id_score"] == pytest.approx(metrics("one")["id_score"], abs=0.03)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one", "rank0.pt", "rank1.pt", "two"]
    assert len(list(tmp_path.glob("two/wandb/offline-run-*"))) == 1


def test_two_processes_share_out_the_targets(tmp_path):
    options = [*SMALL, "shift.targets=3", "adapter.steps=3", "adapter.lr=0.01", "logger=none", "plots=none"]
    assert execute("adapt", [*options, "method.epochs=15", "output_dir=one"]) == 0
    assert execute("adapt", [*options, "checkpoint=one/model.ckpt", "trainer=ddp", "output_dir=two"]) == 0
    assert (tmp_path / "two/predictions.csv").read_bytes() == (tmp_path / "one/predictions.csv").read_bytes()


@pytest.mark.parametrize("method", [name for name in choices("method") if name not in ("dann", "srgnn", "udagcn")])
def test_training_and_scoring_make_nothing_on_the_default_device(job, monkeypatch, method):
    """With `meta` as the default, a tensor that does not follow the data fails as it would beside a GPU's."""
    run = job(*SMALL, f"method={method}", *(QUICK_GOLD if method == "gold" else ["method.epochs=2"]))
    prepared = prepare(run)
    step = prepared.start.training_step

    def elsewhere(batches: Batches):
        with torch.device("meta"):
            return step(batches)

    monkeypatch.setattr(prepared.start, "training_step", elsewhere)
    monkeypatch.setattr(prepared.start, "end_round", lambda figures: None)
    monkeypatch.setattr("graphood.detect.degem.auroc", lambda *_: 0.5)  # torchmetrics does that on the CPU
    model, graph = fit(run, prepared).model, prepared.scenario.test.targets["structure"].outliers[0].graph
    with torch.device("meta"):
        scores = model.score(graph).score
    assert torch.equal(scores, model.score(graph).score)


def test_mixed_precision_changes_little(job):
    full, mixed = (job(*SMALL, *QUICK_GOLD, "plots=none", f"trainer.mixed_precision={on}") for on in (False, True))
    assert mixed.run()["mean"]["auroc"] == pytest.approx(full.run()["mean"]["auroc"], abs=0.01)
    assert (full.output_dir / "scores.csv").read_bytes() != (mixed.output_dir / "scores.csv").read_bytes()


@pytest.mark.parametrize(
    ("command", "arguments", "free", "remedy"),
    [
        ("train", ["dataset=synthetic", "dataset.num_nodes=1000000000000"], None, "lower dataset.num_nodes"),
        ("train", [*SMALL, "backbone=gat"], 1e6, "sampling.mode=neighbours"),
        ("train", [*SMALL, "backbone.hidden=1000", "sampling.mode=neighbours"], 1e6, "lower backbone.hidden"),
        ("adapt", [*SMALL, "adapter=gtrans"], 1e6, "adapter=align"),
        ("train", [*SMALL, "trainer=ddp", "sampling.mode=whole"], None, "the same work"),
    ],
)
def test_a_job_that_cannot_fit_says_what_would_help(refused, monkeypatch, command, arguments, free, remedy):
    if free:
        monkeypatch.setattr("graphood.data.sources.synthetic.make_room", lambda *_, **__: None)
        monkeypatch.setattr("graphood.graph.budget.free_bytes", lambda device: free)
        monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=free))
    assert remedy in refused(*arguments, command=command)


def test_a_large_fit_frees_its_module_and_graph_at_once(job, monkeypatch):
    monkeypatch.setattr("graphood.fit.trainer.WORTH_A_SWEEP", 0)
    run, graph = job("adapter=gtrans", entry="adapt"), random_graph()
    module = GTransModule(run.adapter(), GCN(6, 3), graph)
    held = [weakref.ref(module.edits.offset), weakref.ref(graph)]
    gc.disable()
    try:
        run.trainer.fit(module, graph)
        del module, graph
        assert [reference() for reference in held] == [None, None]
    finally:
        gc.enable()


def test_a_gpus_tensors_in_use_are_not_free_memory(monkeypatch):
    for name, value in {"mem_get_info": (100, 1000), "memory_reserved": 700, "memory_allocated": 650}.items():
        monkeypatch.setattr(torch.cuda, name, lambda device, value=value: value)
    assert free_bytes(torch.device("cuda")) == 150


def no_room_on_the_gpu(*_):
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.\nSee the documentation")


@pytest.mark.parametrize(
    ("step", "message"), [(no_room_on_the_gpu, "the GPU ran out"), (lambda *_: torch.empty(2**55), "the job ran out")]
)
def test_running_out_of_memory_is_one_line(refused, monkeypatch, step, message):
    monkeypatch.setattr(Gold, "warm_up", step)
    assert message in refused(*SMALL)


def test_a_kernel_that_reports_no_peak_is_no_crash(monkeypatch):
    monkeypatch.setattr(Path, "read_text", lambda *_, **__: "Name: python\nVmRSS: 5 kB\n")
    monkeypatch.setattr("graphood.jobs.provenance.versions", dict)
    assert 2**26 < provenance(torch.device("cpu"))["peak_memory_bytes"] < 2**36


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps to this limit")
def test_a_table_that_does_not_fit_the_address_space_is_refused(tmp_path):
    row = ",1.5" * 100
    (tmp_path / "nodes.csv").write_text("".join(f"n{number},c{number % 3}{row}\n" for number in range(100_000)))
    script = (
        "import psutil, resource, graphood.jobs.detection, graphood.detect.fusion.detector, graphood.cli\n"
        "resource.setrlimit(resource.RLIMIT_AS, 2 * [psutil.Process().memory_info().vms + 2**27])\n"
        "graphood.cli.train()"
    )
    options = ["dataset.nodes=nodes.csv", "dataset.edges=nodes.csv", "dataset.label=c0", "logger=none"]
    result = subprocess.run([sys.executable, "-c", script, *options], capture_output=True, text=True)
    assert (result.returncode, result.stderr[:36]) == (1, "error: reading nodes.csv needs about")


def test_a_table_for_gpus_is_handed_to_its_launcher_on_a_machine_without_one(monkeypatch, capsys):
    handed = []
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr("graphood.config.tabulate.Plan.run_part", lambda self, config: handed.append(config.part) or 0)
    execute("train", ["experiment=sampling", "dataset=photo", "seed=0", "trainer=gpu", "trainer.devices=4"])
    assert handed == [0, 1, 2]
