"""Time and peak memory of whole commands, against what the peers cost on the same machine.

`--yardstick` names a script that prints the peers' seconds as JSON. Without it there are no ratios.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
REPEATS = 3


def run(script: str, *overrides: str) -> dict[str, Any]:
    """A run's metrics, and the seconds that its whole process took."""
    with TemporaryDirectory() as folder:
        started = time.perf_counter()
        command = [sys.executable, ROOT / script, *overrides, f"output_dir={folder}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return json.loads(Path(folder, "metrics.json").read_text()) | {"command": time.perf_counter() - started}


def report(name: str, seconds: list[float], peer: float | None, runs: list[dict[str, Any]]) -> None:
    ratio = f"{peer:8.2f} s {peer / median(seconds):7.1f}x" if peer else " " * 19
    memory = max(metrics["peak_memory_bytes"] for metrics in runs) / 1e9
    print(f"{name:38}{median(seconds):7.2f} s {ratio} {memory:7.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yardstick", type=Path)
    yardstick = parser.parse_args().yardstick
    peers = json.loads(subprocess.check_output([sys.executable, yardstick])) if yardstick else {}

    print(f"{f'median of {REPEATS}':38}{'graphood':>9} {'peer':>10} {'ratio':>8} {'memory':>10}")
    for dataset, peer in (("cora", peers.get("gold_cora")), ("coauthor_cs", None)):
        runs = [run("train.py", f"dataset={dataset}") for _ in range(REPEATS)]
        report(f"GOLD on {dataset}, fit", [metrics["seconds"]["fit"] for metrics in runs], peer, runs)
        report(f"GOLD on {dataset}, whole command", [metrics["command"] for metrics in runs], peer, runs)
    for dataset, target, peer in (("twitch", "FR", peers.get("gtrans_twitch_fr")), ("fb100", "Brown11", None)):
        runs = [run("adapt.py", f"dataset={dataset}", f"dataset.targets=[{target}]") for _ in range(REPEATS)]
        report(f"GOAT on {dataset} {target}", [metrics["targets"][target]["seconds"] for metrics in runs], peer, runs)


if __name__ == "__main__":
    main()
