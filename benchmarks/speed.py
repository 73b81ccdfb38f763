"""Time and peak memory, each beside a reference that is timed in the same run.

`--yardstick` names a script that prints the released codes' seconds as JSON. Without it those ratios are left out.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks import disk, fitting, overhead, parts, scale, start, steps, tables
from benchmarks.timing import report, runs
from graphood.errors import GraphoodError, quiet_libraries


def papers(yardstick: Path | None) -> None:
    peers = json.loads(subprocess.check_output([sys.executable, yardstick])) if yardstick else {}
    gold = runs("train", "dataset=cora")
    report("GOLD on cora, fit", gold["seconds.fit"], "released GOLD", peers.get("gold_cora"), gold)
    report("GOLD on cora, whole command", gold["command"], "released GOLD", peers.get("gold_cora"), gold)
    for dataset in ("cora", "photo"):
        plain, fused = (runs("train", f"dataset={dataset}", f"method={name}") for name in ("gnnsafe", "fusion"))
        report(f"GNNSafe on {dataset}, fit", plain["seconds.fit"], "released", peers.get(f"gnnsafe_{dataset}"), plain)
        report(f"fusion on {dataset}, fit", fused["seconds.fit"], "GNNSafe", plain["seconds.fit"], fused)
    task, key = ("dataset=twitch", "dataset.targets=[FR]"), "targets.FR.seconds"
    adapters = {  # the guards would leave this weak model alone, which takes no time
        "GTrans": ["experiment=gtrans_paper"],
        "GOAT": ["adapter=goat", "adapter.least_skill=-1"],
        "align": ["adapter=align", "adapter.least_skill=-1"],
        "refit": ["adapter=refit"],
        "auto": ["adapter=auto"],
    }
    for name, adapter in adapters.items():
        run = runs("adapt", *task, *adapter)
        report(f"{name} on Twitch FR", run[key], "released GTrans", peers.get("gtrans_twitch_fr"), run)


def main() -> None:
    sections = {
        "papers": lambda: papers(options.yardstick),
        "start": start.main,
        "steps": steps.main,
        "overhead": overhead.main,
        "parts": parts.main,
        "tables": tables.main,
        "fitting": fitting.main,
        "scale": scale.main,
        "disk": disk.main,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--yardstick", type=Path)
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    options = parser.parse_args()
    quiet_libraries()
    print("A ratio is the reference's time over ours.")
    for name in options.only:
        print(f"\n{name}")
        try:
            sections[name]()
        except GraphoodError as error:
            sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
