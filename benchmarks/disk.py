"""Graphs past the memory limit. Each command runs once, and its own memory is sampled as it runs.

python -m benchmarks.disk                  # `train` on 10 million nodes in 4 GiB, against a million in memory
python -m benchmarks.disk 30000000 16 6    # so many nodes, features and neighbours, from folders of Parquet parts;
                                           # options of the commands may follow
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet

from benchmarks.scale import SHAPE
from benchmarks.timing import GRAPHOOD, report
from graphood.graph.disk import blocks
from graphood.memory import own_bytes

CLASSES = 8


def watched(name: str, folder: Path, *arguments: str, reference: float | None = None) -> float:
    started, peak, room, disk = time.perf_counter(), 0, psutil.disk_usage(str(folder)).free, 0
    with subprocess.Popen([GRAPHOOD, *arguments, f"output_dir={folder / name}"], stdout=subprocess.DEVNULL) as job:
        while job.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, own_bytes(psutil.Process(job.pid)))
            disk = max(disk, room - psutil.disk_usage(str(folder)).free)
            time.sleep(0.05)
    seconds, metrics = time.perf_counter() - started, json.loads((folder / name / "metrics.json").read_text())
    report(name, seconds, "a million in memory", reference, {"peak_memory_bytes": peak})
    print(f"  {disk / 2**30:.1f} GiB of disk; {metrics['verdict']['status_text']}", flush=True)
    return seconds


def write_parts(folder: Path, nodes: int, features: int, degree: int) -> list[str]:
    """A node's class is its id modulo 8, four edges in five stay within a class, and a hundredth have labels."""
    rng = np.random.default_rng(0)
    centres = rng.standard_normal((features, CLASSES), np.float32) * 1.5 / features**0.5
    for number, block in enumerate(blocks(nodes)):
        ids = np.arange(block.start, block.stop)
        columns = {"id": ids, "label": pa.array(ids % CLASSES, mask=rng.random(len(ids)) > 0.01)}
        for at, centre in enumerate(centres):
            columns[f"x{at}"] = centre[ids % CLASSES] + rng.standard_normal(len(ids), np.float32)
        source = ids.repeat(degree // 2)
        target = rng.integers(nodes // CLASSES * CLASSES, size=len(source))
        target += (source % CLASSES - target % CLASSES) * (rng.random(len(source)) < 0.8)
        for name, table in (("nodes", columns), ("edges", {"source": source, "target": target})):
            (folder / name).mkdir(exist_ok=True)
            pyarrow.parquet.write_table(pa.table(table), folder / name / f"{number}.parquet", use_dictionary=False)
    return [f"dataset.{name}={folder / name}" for name in ("nodes", "edges")]


def from_parquet(nodes: int, features: int, degree: int, *options: str) -> None:
    with TemporaryDirectory(dir=".") as name:
        folder = Path(name).resolve()
        given = [*write_parts(folder, nodes, features, degree), "output_format=parquet", *options]
        watched("train", folder, "train", *given, "dataset.label=label")
        watched("score", folder, "score", *given, f"checkpoint={folder}/train/model.ckpt", "adapter=auto")


def main() -> None:
    with TemporaryDirectory(dir=".") as name:
        folder, train = Path(name), ["train", *SHAPE]
        million = watched("a million", folder, *train, "dataset.num_nodes=1000000")
        watched("ten million", folder, *train, "dataset.num_nodes=10000000", "memory_limit=4GiB", reference=million)


if __name__ == "__main__":
    from_parquet(*map(int, sys.argv[1:4]), *sys.argv[4:]) if sys.argv[1:] else main()
