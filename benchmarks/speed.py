"""Time and peak memory of whole commands, against what the peers cost on the same machine.

`--yardstick` names a script that prints the peers' seconds as JSON. Without it there are no ratios.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks import tables
from benchmarks.timing import REPEATS, report, runs


def papers(peers: dict[str, float]) -> None:
    for dataset, peer in (("cora", peers.get("gold_cora")), ("coauthor_cs", None)):
        gold = runs("train", f"dataset={dataset}")
        report(f"GOLD on {dataset}, fit", gold["seconds.fit"], "released GOLD", peer, gold)
        report(f"GOLD on {dataset}, whole command", gold["command"], "released GOLD", peer, gold)
    for dataset, target, peer in (("twitch", "FR", peers.get("gtrans_twitch_fr")), ("fb100", "Brown11", None)):
        task, key = (f"dataset={dataset}", f"dataset.targets=[{target}]"), f"targets.{target}.seconds"
        goat, align = runs("adapt", *task), runs("adapt", *task, "adapter=align")
        report(f"GOAT on {dataset} {target}", goat[key], "released GTrans", peer, goat)
        report(f"align on {dataset} {target}", align[key], "GOAT", goat[key], align)
    goat, align = (runs("adapt", "dataset=cora", f"adapter={name}") for name in ("goat", "align"))
    report("align on cora, 8 targets", align["seconds.adapt"], "GOAT", goat["seconds.adapt"], align)


def fusion() -> None:
    for dataset in ("cora", "photo", "coauthor_cs"):
        plain, fused = (runs("train", f"dataset={dataset}", f"method={name}") for name in ("erm", "fusion"))
        report(f"fusion on {dataset}, fit", fused["seconds.fit"], "plain training", plain["seconds.fit"], fused)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yardstick", type=Path)
    parser.add_argument("--only", choices=["papers", "fusion", "tables"])
    options = parser.parse_args()
    print(f"Medians of {REPEATS} runs. The ratio is the reference's time over ours.")
    if options.only in (None, "papers"):
        papers(json.loads(subprocess.check_output([sys.executable, options.yardstick])) if options.yardstick else {})
    if options.only in (None, "fusion"):
        fusion()
    if options.only in (None, "tables"):
        tables.main()


if __name__ == "__main__":
    main()
