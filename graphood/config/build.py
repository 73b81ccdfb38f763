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
    checked = check(resolved, str(config), choices, overrides)
    del resolved["protocol"]
    if checked["checkpoint"] and not checked["checkpoint"].is_file():
        raise GraphoodError(f"checkpoint={checked['checkpoint']} is not a file")

    from graphood.jobs.job import Description  # the heavy imports start here

    return _maker({**checked, "description": Description(resolved, choices, overrides, sweep)})()


def _maker(node: Any) -> Callable[[], Any]:
    """As `hydra.utils.instantiate`, but a partial builds its parts anew at each call, after the seed is set.

    Every target is imported now, so a checkpoint may hold parts that are defined outside the package.
    The result can be pickled, and so sent to another process.
    """
    if not isinstance(node, dict):
        return partial(_same, node)
    if "_target_" not in node:
        return partial(_each, {key: _maker(value) for key, value in node.items()})
    try:
        target: Callable[..., Any] = get_object(node["_target_"])
    except (ImportError, ValueError) as error:
        raise GraphoodError(f"_target_={node['_target_']} cannot be imported: {error.__cause__ or error}") from error
    make = partial(_make, target, {key: _maker(value) for key, value in node.items() if not key.startswith("_")})
    return partial(_same, make) if node.get("_partial_") else make


def _make(target: Callable[..., Any], makers: dict[str, Callable[[], Any]], /, *given: Any, **changed: Any) -> Any:
    options = _each(makers) | changed
    try:
        inspect.signature(target).bind(*given, **options)
    except TypeError as error:
        raise GraphoodError(f"the options do not fit {target.__module__}.{target.__name__}: {error}") from error
    return target(*given, **options)


def _same(value: Any) -> Any:
    return value


def _each(makers: dict[str, Callable[[], Any]]) -> dict[str, Any]:
    return {key: maker() for key, maker in makers.items()}
