"""The commands on a million nodes, against ten times their time on a tenth of that. Each runs once.

python -m benchmarks.scale 5000000    # `train` alone, at another size
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import once, report

SHAPE = ["dataset=synthetic", "dataset.degree=20", "dataset.num_features=128"]
SMALL, LARGE = 100_000, 1_000_000


def quality(run: dict[str, float]) -> str:
    names = ("id_score", "mean.auroc", "mean.before", "mean.after")
    return ", ".join(f"{name} {100 * run[name]:.1f}" for name in names if name in run)


def main() -> None:
    with TemporaryDirectory() as name:
        cases = {
            "train": ["train"],
            "train method=fusion": ["train", "method=fusion"],
            "score": ["score", "checkpoint={folder}/train method=fusion/model.ckpt"],
            "adapt adapter=goat": ["adapt", "adapter=goat"],
            "adapt adapter=align": ["adapt", "adapter=align"],
        }
        for case, arguments in cases.items():
            small, large = (
                once(
                    *(a.format(folder=f"{name}/{size}") for a in arguments),
                    *SHAPE,
                    f"dataset.num_nodes={size}",
                    folder=Path(name, str(size), case),
                )
                for size in (SMALL, LARGE)
            )
            report(f"{case}, {SMALL:,} nodes", small["command"], run=small)
            report(f"{case}, {LARGE:,} nodes", large["command"], f"10 x {SMALL:,}", 10 * small["command"], large)
            print(f"  {quality(large)}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        run = once("train", *SHAPE, f"dataset.num_nodes={sys.argv[1]}", folder=Path(folder))
    report(f"train, {int(sys.argv[1]):,} nodes", run["command"], run=run)
    print(f"  {quality(run)}")
