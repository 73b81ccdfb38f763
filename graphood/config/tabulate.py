"""Running a table's jobs, less those that are done. Hydra's launcher shares them out, a column and seed at a time."""

import argparse
import io
import json
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from graphood.config.build import build_job
from graphood.config.compose import composed
from graphood.config.study import Cell, Study, cells, parse
from graphood.errors import GraphoodError, Interrupted, complain, within_memory
from graphood.files import locked, write_json

TABLES = Path("outputs/tables")


@dataclass
class Plan:
    """A table's jobs, and the folder that holds them."""

    table: Study
    cells: list[Cell]
    folder: Path
    weights_dir: Path | None
    config_dir: Path | None
    for_hydra: list[str]

    @classmethod
    def of(cls, entry: str, arguments: Sequence[str]) -> Plan | None:
        """None unless the command line names an experiment that is a table."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--config-dir", "-cd", type=Path)
        parser.add_argument("--multirun", "-m", action="store_true")
        options, overrides = parser.parse_known_args(arguments)
        keyed = [(override.lstrip("+~").partition("=")[0], override) for override in overrides]
        experiment = dict(keyed).get("experiment", "").partition("=")[2]
        if not experiment or "," in experiment or any(key.startswith("-") for key, _ in keyed):
            return None
        with composed(entry, [f"experiment={experiment}"], options.config_dir) as config:
            if "table" not in config:
                return None
        own = [text for key, text in keyed if key.split(".")[0] in ("experiment", "table", "output_dir", "weights_dir")]
        own = [f"++{text}" if text.startswith("table.") else text for text in own]
        with composed(entry, own, options.config_dir) as config:
            table = parse(OmegaConf.to_container(config.table, resolve=True))
            folder = Path(str(config.output_dir or TABLES / experiment)).expanduser()
            # The tables in the usual place share their trained weights.
            weights = (folder if config.output_dir else TABLES) / "weights"
            if "weights_dir" in dict(keyed):
                weights = config.weights_dir and Path(str(config.weights_dir)).expanduser()
        if table.command != entry:
            raise GraphoodError(f"experiment={experiment} is a table of `graphood {table.command}`")
        for_hydra = [text for key, text in keyed if key.startswith(("hydra.", "hydra/"))]
        given = [text for _, text in keyed if not {text, f"++{text}"} & {*own, *for_hydra}]
        return cls(table, cells(table, given), folder, weights, options.config_dir, for_hydra)

    @property
    def parts(self) -> list[list[int]]:
        """The numbers of the cells to run. Those of a part share their data, and often their weights."""
        to_run = [number for number, cell in enumerate(self.cells) if not cell.skip]
        return [list(part) for _, part in groupby(to_run, lambda n: (self.cells[n].seed, self.cells[n].column))]

    @property
    def launcher_arguments(self) -> list[str]:
        own = ["--config-dir", str(self.config_dir)] if self.config_dir else []
        folder = str(self.folder.resolve() / "launcher").replace("'", r"\'")
        return ["-m", f"part=range({len(self.parts)})", f"hydra.sweep.dir='{folder}'", *self.for_hydra, *own]

    @contextmanager
    def started(self) -> Iterator[None]:
        """`table.json` lists the cells. A file under `cells/` then says which run each one is, or why it failed."""
        if not self.parts:
            raise GraphoodError("table.limits leaves none of these jobs to run; give table.limits=[]")
        self._check_overrides()
        with locked(self.folder):
            if not (self.folder / "table.json").exists() and {p.name for p in self.folder.iterdir()} - {"weights"}:
                raise GraphoodError(f"output_dir={self.folder} holds other files than a table's; choose another folder")
            shutil.rmtree(self.folder / "cells", ignore_errors=True)
            write_json(
                self.folder / "table.json", self.table.model_dump(mode="json") | {"cells": [*map(asdict, self.cells)]}
            )
            (self.folder / "cells").mkdir()
            try:
                yield
            except KeyboardInterrupt as error:
                raise Interrupted(self.folder) from error

    def _check_overrides(self) -> None:
        """An option that fits no row is a mistake, and is named once."""
        errors = []
        for number in self.parts[0]:
            try:
                cell = self.cells[number]  # a cluster's login node has no GPU
                self._job(replace(cell, overrides=[*cell.overrides, "trainer.accelerator=cpu"]))
            except GraphoodError as error:
                errors.append(error)
            else:
                return
        raise errors[0]

    def run_part(self, config: DictConfig) -> int:
        for number in self.parts[config.part]:
            cell, started = self.cells[number], time.perf_counter()
            name = ", ".join(filter(None, (cell.block, cell.row, cell.column, f"seed {cell.seed}")))
            try:
                folder, done = self._run(cell)
            except Exception as error:  # a user's method may raise anything, and the other cells must still run
                cause = str(error) if isinstance(error, GraphoodError) else f"{type(error).__name__}: {error}"
                write_json(self.folder / "cells" / f"{number}.json", {"error": cause})
                complain(f"{name}: {cause}")
            else:
                write_json(self.folder / "cells" / f"{number}.json", {"run": f"runs/{folder.name}"})
                print(f"{name}: {'kept' if done else f'{time.perf_counter() - started:.1f} s'}", flush=True)
        return 0

    def _job(self, cell: Cell) -> Any:
        defaults = [text for text in ("logger=none", "plots=none") if not _sets(cell.overrides, text.split("=")[0])]
        with composed(self.table.command, [*defaults, *cell.overrides], self.config_dir) as config:
            if not _sets(cell.overrides, "weights_dir"):
                config.weights_dir = self.weights_dir and str(self.weights_dir)
            return build_job(config, HydraConfig.get(), self.folder, sweep=self.folder.name)

    def _run(self, cell: Cell) -> tuple[Path, bool]:
        """The job's folder, and whether it was done before."""
        from graphood.jobs.cache import is_done, move_to_own_folder

        job = self._job(cell)
        move_to_own_folder(job, self.folder / "runs")
        if not (done := is_done(job)):
            with redirect_stdout(io.StringIO()), within_memory():
                job.run()
        return job.output_dir, done

    def finish(self) -> int:
        from graphood.study.book import write_report

        print(f"\n{write_report(self.folder)}")
        done = sum("run" in json.loads(path.read_bytes()) for path in (self.folder / "cells").glob("*.json"))
        if missing := sum(map(len, self.parts)) - done:
            raise GraphoodError(f"{missing} of the table's jobs failed; the same command tries those again")
        return 0


def _sets(overrides: Sequence[str], key: str) -> bool:
    return any(override.startswith((f"{key}=", f"{key}.")) for override in overrides)
