"""Offline runs, read back from their files."""

import json
import os
import pty
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

import pytest
import wandb_workspaces.reports.v2 as wr
from wandb.proto.wandb_internal_pb2 import Record

from graphood.cli import execute
from graphood.report.dashboard import workspace
from tests.helpers import QUICK_GOLD, ROOT, SMALL, serve

BLOCK = 32768


def records(path):
    """W&B's files are LevelDB logs: blocks of fragments, each with a header of 7 bytes."""
    data, at, pending = path.read_bytes(), 7, b""
    while at < len(data):
        if (left := BLOCK - at % BLOCK) < 7:
            at += left
            continue
        size, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
        pending, at = pending + data[at + 7 : at + 7 + size], at + 7 + size
        if kind in (1, 4):  # whole, or the last fragment
            yield Record.FromString(pending)
            pending = b""


def read_run(folder):
    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    run = {"config": {}, "history": [], "summary": {}}
    for record in records(path):
        if record.HasField("run"):
            run |= {"group": record.run.run_group, "id": record.run.run_id}
            run |= {"name": record.run.display_name, "tags": list(record.run.tags)}
            run["config"] |= {item.key: json.loads(item.value_json) for item in record.run.config.update}
        if record.HasField("history"):
            run["history"].append({item.key or item.nested_key[0] for item in record.history.item})
        run["summary"] |= {item.key: json.loads(item.value_json) for item in record.summary.update}
    return run


def command(script, *arguments, folder):
    return subprocess.run([sys.executable, ROOT / script, *arguments], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    grid = ["shift=feature", "shift.fraction=0.3", "method.lam=0,1", "method.gamma=0,1"]
    result = command("train.py", "-m", *QUICK_GOLD, *grid, "logger.tags=[a,b]", "logger.name=mine", folder=folder)
    return result, sorted(folder.glob("multirun/*/*/?"))


def test_a_sweep_gives_four_results_and_four_runs_in_one_group(sweep):
    result, folders = sweep
    assert (result.returncode, result.stderr, result.stdout.count("wandb sync ")) == (0, "", 4)
    results = [json.loads((folder / "metrics.json").read_text())["mean"]["auroc"] for folder in folders]
    runs = [read_run(folder) for folder in folders]
    assert len(set(results)) == len({run["id"] for run in runs}) == 4
    assert [run["summary"]["mean/auroc"] for run in runs] == results
    assert len({tuple(run["config"][f"method/{key}"] for key in ("lam", "mu", "gamma")) for run in runs}) == 4
    (group,) = {run["group"] for run in runs}
    assert group
    assert (runs[0]["name"], runs[0]["tags"]) == ("mine", ["a", "b"])
    assert not any(isinstance(value, dict) for key, value in runs[0]["config"].items() if key != "_wandb")
    assert sum("energy/after_generator/real" in row for row in runs[0]["history"]) == 3
    assert "results" in runs[0]["history"][-1]


def test_every_key_of_the_dashboard_is_logged(sweep, tmp_path):
    assert (
        execute("adapt", [*SMALL, "shift.targets=1", "method.epochs=5", "adapter.least_skill=-1", "output_dir=out"])
        == 0
    )
    assert (
        execute(
            "score", ["dataset=synthetic", f"checkpoint={sweep[1][-1]}/model.ckpt", "logger=wandb", "output_dir=week"]
        )
        == 0
    )
    runs = [read_run(sweep[1][-1]), read_run(tmp_path / "out"), read_run(tmp_path / "week")]
    config = {key for run in runs for key in run["config"]}
    logged = {"Step", "CreatedTimestamp"}.union(*(keys for run in runs for keys in (run["summary"], *run["history"])))
    dashboard = workspace("someone", "graphood")
    dashboard._to_model()  # what would be sent
    named = [order.item for order in dashboard.runset_settings.order]
    for panel in (panel for section in dashboard.sections for panel in section.panels):
        match panel:
            case wr.LinePlot():
                named += [panel.x, *panel.y]
            case wr.BarPlot():
                named += [panel.groupby, *panel.metrics]
            case wr.ScatterPlot():
                named += [panel.x, panel.y]
            case wr.MediaBrowser():
                named += panel.media_keys
            case _:
                named += [column.metric for column in panel.columns]
    assert named[0].name == "validation/mean/auroc"
    for key in named:
        assert getattr(key, "name", key) in (config if isinstance(key, wr.Config) else logged)


@pytest.mark.parametrize("arguments", [["train", *SMALL, "logger.mode=online"], ["dashboard", "entity=someone"]])
def test_online_without_a_key_does_not_prompt_on_a_terminal(tmp_path, arguments):
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("WANDB", "NETRC"))}
    environment |= {"HOME": str(tmp_path), "WANDB_BASE_URL": "http://127.0.0.1:9", "TERM": "xterm"}
    ours, terminal = pty.openpty()
    script = [sys.executable, "-c", "from graphood.cli import main; main()", *arguments]
    result = subprocess.run(script, stdin=terminal, stderr=terminal, env=environment, timeout=60)
    (line,) = os.read(ours, 10_000).decode().splitlines()
    assert result.returncode == 1
    assert line.startswith("error: cannot use W&B online")


def test_a_failed_run_gives_one_line_with_wandb_too(capsys):
    assert (
        execute("train", ["dataset=synthetic", "dataset.num_nodes=300", "method.warmup.lr=1e30", "method.rounds=1"])
        == 1
    )
    (line,) = capsys.readouterr().err.splitlines()
    assert "diverged" in line


def test_all_that_an_upload_needs_is_in_the_run_folder(sweep):
    folder = sweep[1][0]
    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    staged = [Path(entry.local_path) for record in records(path) for entry in record.artifact.manifest.contents]
    assert staged
    assert all(file.is_relative_to(folder) and file.is_file() for file in staged)


class Service(BaseHTTPRequestHandler):
    """Knows the user and opens a run. To all else it answers with `otherwise`."""

    otherwise = 503

    def do_POST(self):
        query = self.rfile.read(int(self.headers["Content-Length"])).decode(errors="replace")
        project = {"id": "1", "name": "graphood", "entity": {"id": "1", "name": "someone"}}
        answers = {
            "upsertBucket": {
                "upsertBucket": {"bucket": {"id": "1", "name": "a", "project": project}, "inserted": True}
            },
            "serverInfo": {"serverInfo": {"features": []}},
            "viewer": {"viewer": {"id": "1", "entity": "someone", "username": "someone", "flags": "{}"}},
        }
        answer = next((answer for word, answer in answers.items() if word in query), None)
        body = json.dumps({"data": answer}).encode() if answer else b""
        self.send_response(200 if answer else self.otherwise)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class WithoutTheProject(Service):
    otherwise = 404


def online(handler, tmp_path, *arguments):
    script = "import graphood.jobs.wandb_run as w, graphood.cli as c; w.PATIENCE = 1; c.main()"
    with serve(handler) as url:
        environment = {key: value for key, value in os.environ.items() if not key.startswith(("WANDB", "NETRC"))}
        environment |= {
            "HOME": str(tmp_path),
            "WANDB_BASE_URL": url,
            "WANDB_API_KEY": "0" * 40,
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", script, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=100)


def test_a_run_ends_though_the_service_has_gone(tmp_path):
    result = online(
        Service, tmp_path, "train", *SMALL, "method=erm", "method.epochs=1", "plots=none", "logger.mode=online"
    )
    assert (result.returncode, result.stderr) == (0, "")
    assert "W&B did not answer. To upload: wandb sync" in result.stdout


def test_a_404_from_the_dashboard_is_one_line(tmp_path):
    result = online(WithoutTheProject, tmp_path, "dashboard", "entity=someone")
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "404" in line) == (1, True)
