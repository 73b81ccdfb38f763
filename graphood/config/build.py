"""From a composed config to a job."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.utils import get_object
from omegaconf import DictConfig, OmegaConf

from graphood.config.check import check
from graphood.errors import GraphoodError

OF_THE_FITTER = ("accelerator", "devices", "mixed_precision")
SLOW = ("graphood.", "lightning.")  # to import, so that waits until they are needed


def build_job(config: DictConfig, hydra: Any, output_dir: Path | str, sweep: str | None = None) -> Any:
    """`hydra` is Hydra's own node of the config."""
    choices = {group: name for group, name in hydra.runtime.choices.items() if name and "/" not in group}
    del choices["protocol"]  # its values are in the config, wherever they are read
    overrides = {
        override.key_or_group: str(override.value())
        for override in OverridesParser.create().parse_overrides(list(hydra.overrides.task))
    }
    resolved: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    if "table" in resolved:
        raise GraphoodError(f"experiment={choices.get('experiment')} is a table, and needs a command of its own")
    resolved["output_dir"] = str(output_dir)
    checked = check(_with_fitter(resolved), str(config), choices, overrides)
    del resolved["protocol"]
    if checked["checkpoint"] and not checked["checkpoint"].is_file():
        raise GraphoodError(f"checkpoint={checked['checkpoint']} is not a file")

    from graphood.jobs.job import Description  # the heavy imports start here

    fitter = checked["trainer"]
    fitter["trainer"] = partial(_imported, fitter["trainer"])
    fitter["options"], fitter["callbacks"] = _maker(fitter["options"]), _maker(fitter["callbacks"])
    return _maker({**checked, "description": Description(resolved, choices, overrides, sweep)})()


def _with_fitter(config: dict[str, Any]) -> dict[str, Any]:
    """A Trainer serves one fit, so a job gets its recipe."""
    own = {key: value for key, value in config["trainer"].items() if key in OF_THE_FITTER}
    options = {key: value for key, value in config["trainer"].items() if key not in own and not key.startswith("_")}
    customised = bool(options or config["callbacks"].keys() - {"progress"})
    recipe = {"trainer": config["trainer"]["_target_"], "options": options, "customised": customised}
    fitter = {"_target_": "graphood.fit.fitter.Fitter", **own, **recipe, "callbacks": config["callbacks"]}
    return {key: value for key, value in config.items() if key != "callbacks"} | {"trainer": fitter}


def _maker(node: Any) -> Callable[[], Any]:
    """As `hydra.utils.instantiate`, but a partial builds its parts anew at each call, after the seed is set.

    A user's own target is imported now, so a checkpoint may hold its kind.
    The result can be pickled, and so sent to another process.
    """
    if isinstance(node, list):
        return partial(_listed, [*map(_maker, node)])
    if not isinstance(node, dict):
        return partial(_same, node)
    if "_target_" not in node:
        return partial(_each, {key: _maker(value) for key, value in node.items()})
    if not node["_target_"].startswith(SLOW):
        _imported(node["_target_"])
    makers = {key: _maker(value) for key, value in node.items() if not key.startswith("_")}
    make = partial(_make, node["_target_"], makers)
    return partial(_same, make) if node.get("_partial_") else make


def _imported(name: str) -> Any:
    try:
        return get_object(name)
    except (ImportError, ValueError) as error:
        raise GraphoodError(f"_target_={name} cannot be imported: {error.__cause__ or error}") from error


def _make(name: str, makers: dict[str, Callable[[], Any]], /, *given: Any, **changed: Any) -> Any:
    target, options = _imported(name), _each(makers) | changed
    try:
        inspect.signature(target).bind(*given, **options)
    except TypeError as error:
        raise GraphoodError(f"the options do not fit {name}: {error}") from error
    return target(*given, **options)


def _listed(makers: list[Callable[[], Any]]) -> list[Any]:
    return [maker() for maker in makers]


def _same(value: Any) -> Any:
    return value


def _each(makers: dict[str, Callable[[], Any]]) -> dict[str, Any]:
    return {key: maker() for key, maker in makers.items()}
