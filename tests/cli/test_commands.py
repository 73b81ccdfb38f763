import os
import shutil
import subprocess
import sys
from zipfile import ZipFile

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
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    job(*SMALL, *QUICK_GOLD).run()
    assert "0/3" in capsys.readouterr().err


def test_the_wheel_runs_from_another_folder(tmp_path):
    for name in ("graphood", "conf"):
        shutil.copytree(ROOT / name, tmp_path / "source" / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "source")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", "source"]
    subprocess.run(build, check=True, capture_output=True)
    with ZipFile(next((tmp_path / "dist").iterdir())) as wheel:
        wheel.extractall("site")
    for pattern, source, packed in (("*.py", "graphood", "graphood"), ("*.yaml", "conf", "graphood/conf")):
        assert len(list((ROOT / source).rglob(pattern))) == len(list((tmp_path / "site" / packed).rglob(pattern)))
    script = "from graphood.config.compose import CONF; print(CONF); from graphood.cli import main; main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run([sys.executable, "-c", script, "train"], env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(str(tmp_path / "site" / "graphood" / "conf"))
    assert "AUROC" in result.stdout
