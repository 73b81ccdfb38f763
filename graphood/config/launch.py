"""Running a command line through Hydra: one job, a sweep, or a table."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from graphood.config import resolvers
from graphood.config.arguments import for_hydra, for_sweep
from graphood.config.build import build_job
from graphood.config.compose import CONF, explain
from graphood.config.tabulate import Plan
from graphood.errors import GraphoodError, complain, quiet_libraries


class JobFailed(Exception):
    """A job in another process has failed, and has said why. Hydra raises this once the others are done."""


class FolderTaken(BaseException):
    """Not an `Exception`, because Hydra turns those into warnings when a callback raises them."""


class KeepEarlierSweep(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        if Path(config.hydra.sweep.dir, "multirun.yaml").exists():
            complain(f"output_dir={config.hydra.sweep.dir} already holds a sweep; choose another folder")
            raise FolderTaken


def launch(entry: str, arguments: Sequence[str]) -> int:
    """Returns the exit status."""
    try:
        if (plan := Plan.of(entry, for_hydra(arguments))) is None:
            return _through_hydra(entry, for_sweep(for_hydra(arguments)), _run_job)
        with plan.started():
            _through_hydra("table", plan.launcher_arguments, plan.run_part)
            return plan.finish()
    except (HydraException, OmegaConfBaseException, OSError) as error:
        raise GraphoodError(explain(error, arguments)) from error
    finally:
        if loading := sys.modules.get("graphood.run.loading"):
            loading.forget()


def _through_hydra(entry: str, arguments: Sequence[str], run: Callable[[DictConfig], int]) -> int:
    resolvers.register()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, and does not print them
    sys.argv = [sys.argv[0], *arguments]
    launcher, statuses = os.getpid(), []

    def task(config: DictConfig) -> None:
        if os.getpid() != launcher:
            resolvers.register()
            quiet_libraries()
        statuses.append(run(config))
        if statuses[-1] and os.getpid() != launcher:  # raising costs a second line of error, from Hydra
            raise JobFailed

    try:
        hydra.main(str(CONF), entry)(task)()
    except (JobFailed, FolderTaken):
        return 1
    return min(filter(None, statuses), default=0)


def _run_job(config: DictConfig) -> int:
    """Returns the exit status."""
    context = HydraConfig.get()
    folder, sweep, label = Path(context.runtime.output_dir), None, ""
    if context.mode == RunMode.MULTIRUN:
        sweep, label = "/".join(folder.parent.parts[-2:]), f"job {context.job.num}: "
        print(f"\n{label}{' '.join(context.overrides.task)}", flush=True)
    try:
        build_job(config, context, folder, sweep).run()
    except (GraphoodError, OmegaConfBaseException, OSError, MemoryError) as error:
        complain(label + explain(error, context.overrides.task))
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; it goes only if it is empty
        return getattr(error, "status", 1)
    return 0
