"""Running a command line through Hydra: one job, a sweep, or a table."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from graphood.config import resolvers
from graphood.config.arguments import for_hydra, for_sweep
from graphood.config.build import build_job
from graphood.config.compose import CONF, explain
from graphood.config.sweep import FolderTaken
from graphood.config.tabulate import Plan
from graphood.errors import GraphoodError, Interrupted, complain, quiet_libraries, within_memory

# What Hydra itself may build: our callback, and its launchers and sweepers. Our own parts are built in `build.py`.
FOR_HYDRA = ["graphood.config.sweep.*", "hydra_plugins.*", "optuna.samplers.*"]


class JobFailed(Exception):
    """A job in another process has failed, and has said why. Hydra raises this once the others are done."""


class Ending(NamedTuple):
    """How a job ended."""

    status: int
    objective: float | None = None  # the validation figure, for a sweeper that searches


def launch(entry: str, arguments: Sequence[str]) -> int:
    """Returns the exit status."""
    try:
        if (plan := Plan.of(entry, for_hydra(arguments))) is None:
            return _through_hydra(entry, for_sweep(for_hydra(arguments)), _run_job)
        with plan.started():
            _through_hydra("table", plan.launcher_arguments, lambda config: Ending(plan.run_part(config)))
            return plan.finish()
    except (HydraException, OmegaConfBaseException, OSError) as error:
        raise GraphoodError(explain(error, arguments)) from error
    finally:
        if loading := sys.modules.get("graphood.jobs.loading"):
            loading.forget()


def _through_hydra(entry: str, arguments: Sequence[str], run: Callable[[DictConfig], Ending]) -> int:
    resolvers.register()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, and does not print them
    sys.argv = [sys.argv[0], *arguments]
    launcher, statuses = os.getpid(), []

    def task(config: DictConfig) -> float | None:
        if os.getpid() != launcher:
            resolvers.register()
            quiet_libraries()
        status, objective = run(config)
        statuses.append(status)
        if status and os.getpid() != launcher:  # raising costs a second line of error, from Hydra
            raise JobFailed
        return objective

    try:
        hydra.main(str(CONF), entry, execution_whitelist=FOR_HYDRA)(task)()
    except JobFailed, FolderTaken:
        return 1
    except ValueError as error:
        if "No trials are completed" not in str(error):  # Optuna's words
            raise
        raise GraphoodError("no job of the search gave a validation figure") from error
    return min(filter(None, statuses), default=0)


def _run_job(config: DictConfig) -> Ending:
    context = HydraConfig.get()
    folder, sweep, label = Path(context.runtime.output_dir), None, ""
    if context.mode == RunMode.MULTIRUN:
        sweep, label = "/".join(folder.parent.parts[-2:]), f"job {context.job.num}: "
        print(f"\n{label}{' '.join(context.overrides.task)}", flush=True)
    try:
        with within_memory():
            job = build_job(config, context, folder, sweep)

            from graphood.jobs.cache import earlier_result

            if sweep and (metrics := earlier_result(job)):
                print(f"Kept from before, in {folder}")
            else:
                metrics = job.run()
    except (GraphoodError, OmegaConfBaseException, OSError) as error:
        complain(label + explain(error, context.overrides.task))
        if sweep or not any(
            override.startswith(("output_dir=", "hydra.run.dir=")) for override in context.overrides.task
        ):
            with suppress(OSError):
                folder.rmdir()  # it is Hydra's and not the user's, and goes only if it is empty
        return Ending(getattr(error, "status", 1))
    except KeyboardInterrupt as error:
        if sweep:
            raise Interrupted(folder.parent) from error
        raise
    validation = metrics.get("validation", {}).get("mean", {})
    return Ending(0, validation.get("auroc", validation.get("after")))
