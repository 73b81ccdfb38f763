"""Composing a config outside Hydra's `main`, and putting Hydra's errors in one line."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, open_dict
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from graphood.config import resolvers
from graphood.config.arguments import for_hydra
from graphood.config.build import build_job
from graphood.errors import GraphoodError
from graphood.options import hint

_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package once installed, and beside it in a checkout.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


@contextmanager
def composed(entry: str, overrides: Sequence[str], config_dir: Path | None = None) -> Iterator[DictConfig]:
    """Its interpolations resolve only inside the `with`."""
    resolvers.register()
    outer = GlobalHydra.instance().hydra, HydraConfig.instance().cfg  # the caller may be a Hydra program too
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(CONF)):
            own = (
                [f"hydra.searchpath=[{json.dumps(f'file://{config_dir.resolve()}', ensure_ascii=False)}]"]
                if config_dir
                else []
            )
            config = hydra.compose(entry, for_hydra(overrides) + own, return_hydra_config=True)
        HydraConfig.instance().set_config(config)
        with open_dict(config):
            del config["hydra"]
        yield config
    except (HydraException, OmegaConfBaseException) as error:
        raise GraphoodError(explain(error, overrides)) from error
    finally:
        GlobalHydra.instance().hydra, HydraConfig.instance().cfg = outer


def compose_job(entry: str, overrides: Sequence[str], output_dir: Path, config_dir: Path | None = None) -> Any:
    """The job that a command line would run, not yet started."""
    with composed(entry, overrides, config_dir) as config:
        return build_job(config, HydraConfig.get(), output_dir)


def explain(error: BaseException, arguments: Sequence[str]) -> str:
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
        parent, _, name = unknown[1].rpartition(".")
        files = (CONF / parent.partition(".")[0]).glob("*.yaml")
        keys = {key for path in files for key in re.findall(r"(?m)^ *([a-z]\w*):", path.read_text())}
        close = "" if name in keys else hint(name, keys, parent, cutoff=0.65)
        return f"{given} is not an option here{close or '; --help lists them'}"
    return message if isinstance(error, GraphoodError) else message.splitlines()[0]
