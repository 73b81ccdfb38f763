"""The README's picture, from the test bed's rows.

python -m benchmarks.testbed train development method=fusion method=gnnsafe --seeds 3 4 5 --csv rows.csv
python -m benchmarks.picture rows.csv docs/detection.png
"""

import sys

import pandas as pd

from graphood.report.plots import panels

SHARES = {" 0.01": "1%", " 0.1": "10%", " 0.3": "30%", "": "all"}


def main(rows: str, picture: str) -> None:
    results = pd.read_csv(rows).query("graph in ['cora', 'photo']")
    figure, axes = panels(2)
    for panel, (shift, title) in zip(
        axes, (("structure", "Rewired edges"), ("feature", "Mixed features")), strict=True
    ):
        for candidate, own in results.groupby("candidate", sort=False):
            seeds = 100 * own.pivot_table("auroc", "seed", "shift")[[shift + share for share in SHARES]]
            panel.errorbar(list(SHARES.values()), seeds.mean(), seeds.std(), marker="o", capsize=3, label=candidate)
        panel.axhline(50, color="0.7", linestyle=":", linewidth=1)
        panel.set(title=f"{title}, on Cora and Photo", xlabel="nodes changed", ylabel="AUROC (50 is chance)")
    axes[1].legend(frameon=False, loc="center left")
    figure.savefig(picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
