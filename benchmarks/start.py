"""Small commands, whole, against the imports that they cannot do without. The two take turns."""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.timing import GRAPHOOD, once, process, report, seconds

TURNS = 5


def compare(name: str, modules: str, folder: Path, *arguments: str) -> None:
    """The reference includes the command's own fit, if it has one."""
    ours, theirs = [], []
    for turn in range(TURNS):
        run = once(*arguments, folder=folder / f"{name} {turn}")
        ours.append(run["command"])
        theirs.append(seconds(process(sys.executable, "-c", f"import {modules}"), 1) + run.get("seconds.fit", 0))
    report(name, median(ours), modules + " + fit" * ("seconds.fit" in run), median(theirs))


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        process(GRAPHOOD, "example", folder / "forum")()
        first, second = ([f"dataset.{t}={folder}/forum/{t}{week}.csv" for t in ("nodes", "edges")] for week in (0, 1))
        once("train", *first, "dataset.label=topic", folder=folder / "model")
        compare("score the example", "torch, pandas", folder, "score", f"checkpoint={folder}/model/model.ckpt", *second)
        compare("train on cora", "torch, lightning", folder, "train", "dataset=cora")
