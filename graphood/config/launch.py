"""Running a command line through Hydra: one job, or a sweep."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.experimental.callback import Callback
from hydra.types import RunMode
from omegaconf import DictConfig, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from graphood.config import resolvers
from graphood.config.arguments import for_hydra
from graphood.config.build import build_job
from graphood.errors import GraphoodError, complain

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package once installed, and beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


class JobFailed(Exception):
    """A job in another process has failed, and has said why. Hydra raises this once the others are done."""


def launch(entry: str, arguments: Sequence[str]) -> int:
    """Returns the exit status."""
    resolvers.register()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then raises its errors, and does not print them
    sys.argv = [sys.argv[0], *for_hydra(arguments)]
    launcher, statuses = os.getpid(), []

    def task(config: DictConfig) -> None:
        statuses.append(_run_job(config))
        if statuses[-1] and os.getpid() != launcher:  # raising costs a second line of error, from Hydra
            raise JobFailed

    try:
        hydra.main(str(CONF), entry, version_base="1.3")(task)()
    except (JobFailed, FolderTaken):
        return 1
    except (HydraException, OmegaConfBaseException, OSError) as error:
        complain(_explain(error, arguments))
        return 1
    return min(filter(None, statuses), default=0)


class FolderTaken(BaseException):
    """Not an `Exception`, because Hydra turns those into warnings when a callback raises them."""


class KeepEarlierSweep(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        if Path(config.hydra.sweep.dir, "multirun.yaml").exists():
            complain(f"output_dir={config.hydra.sweep.dir} already holds a sweep; choose another folder")
            raise FolderTaken


def compose_job(entry: str, overrides: Sequence[str], output_dir: Path) -> Any:
    """The job that a command line would run, not yet started."""
    resolvers.register()
    outer = GlobalHydra.instance().hydra, HydraConfig.instance().cfg  # the caller may be a Hydra program too
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
            config = hydra.compose(entry, for_hydra(overrides), return_hydra_config=True)
        HydraConfig.instance().set_config(config)
        with open_dict(config):
            del config["hydra"]
        return build_job(config, HydraConfig.get(), output_dir)
    except (HydraException, OmegaConfBaseException) as error:
        raise GraphoodError(_explain(error, overrides)) from error
    finally:
        GlobalHydra.instance().hydra, HydraConfig.instance().cfg = outer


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
        complain(label + _explain(error, context.overrides.task))
        with suppress(OSError):
            folder.rmdir()  # Hydra made it; it goes only if it is empty
        return getattr(error, "status", 1)
    return 0


def _explain(error: BaseException, arguments: Sequence[str]) -> str:
    """Hydra's messages run over many lines, and leave out the value."""
    message = str(error).strip() or type(error).__name__
    if isinstance(error, MissingConfigException) and error.options and error.missing_cfg_file:
        return f"{error.missing_cfg_file.replace('/', '=')} is not one of {', '.join(error.options)}"
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} must be given"
    if isinstance(error, OverrideParseException):
        return f"{error.override} is not of the form key=value, or its value needs quotes"
    if odd := re.search(r"token recognition error at: '(.+)'", message):
        return f"{next((a for a in arguments if odd[1] in a), message)} may hold {odd[1]} only in a quoted value"
    if unknown := re.match(r"Could not override '(.+?)'", message):
        given = next((argument for argument in arguments if argument.startswith(f"{unknown[1]}=")), unknown[1])
        return f"{given} is not an option here; --help lists them"
    return message if isinstance(error, GraphoodError) else message.splitlines()[0]
