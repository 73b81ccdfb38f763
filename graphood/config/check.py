"""Refusing a bad config in one line, before the heavy imports."""

from typing import Annotated, Any

from pydantic import Field

from graphood.config.signature import arguments
from graphood.errors import GraphoodError
from graphood.options import Isolated, checked, hint, shown

# Keys that other keys read by interpolation. They are no arguments of the job.
SHARED: dict[str, Any] = {"protocol": Any, "generator": Any, "isolated_nodes": Isolated}
CANDIDATES = Annotated[list[Any], Field(min_length=1)]


def check(
    config: dict[str, Any], unresolved: str, choices: dict[str, str], overrides: dict[str, str]
) -> dict[str, Any]:
    """The job's arguments, each held to the annotation of the constructor that receives it."""
    for key, value in overrides.items():
        root = key.split(".")[0]
        if root in SHARED and not _is_read(root, unresolved):
            raise GraphoodError(f"{key}={value} has no effect with method={choices.get('method')}")
    for group, choice in choices.items():
        _check_needs(config, group, choice, choices)
    known = arguments(config["_target_"]) or {}
    shared = {key for key in config if key not in known and (key in SHARED or _is_read(key, unresolved))}
    for key in shared:  # first, so that a fault is named by the key that the user typed
        _checked(config[key], SHARED.get(key, Any), key)
    return _checked({key: value for key, value in config.items() if key not in shared}, Any, "")


def _is_read(key: str, unresolved: str) -> bool:
    return f"${{{key}}}" in unresolved or f"${{{key}." in unresolved


def _check_needs(config: dict[str, Any], group: str, choice: str, choices: dict[str, str]) -> None:
    """A YAML file lists under `_needs_` the keys that another group must have, as `{dataset.periods: why}`."""
    node = config.get(group)
    for path, what in (node.get("_needs_", {}) if isinstance(node, dict) else {}).items():
        other, key = path.split(".")
        if key not in config[other]:
            raise GraphoodError(f"{group}={choice} needs {what}, which {other}={choices.get(other)} does not have")


def _checked(value: Any, annotation: Any, key: str) -> Any:
    if isinstance(value, dict) and "_target_" in value:
        types = arguments(value["_target_"])
        given = {name: child for name, child in value.items() if name != "_needs_"}
        for name, child in given.items():
            if types is not None and name not in types and not name.startswith("_"):
                raise GraphoodError(
                    f"{_join(key, name)}={shown(child)} is not an option{hint(name, given.keys() & types, key)}"
                )
        for name, values in value.get("_grid_", {}).items():  # each value that a search may try
            for candidate in _checked(values, CANDIDATES, f"{key}._grid_.{name}"):
                _checked({"_target_": value["_target_"], name: candidate}, Any, f"{key}._grid_")
        return {name: _checked(child, (types or {}).get(name, Any), _join(key, name)) for name, child in given.items()}
    if annotation is Any:  # a plain mapping may hold parts
        if isinstance(value, dict):
            return {name: _checked(child, Any, _join(key, name)) for name, child in value.items()}
        return value
    return checked(value, annotation, key)


def _join(parent: str, name: str) -> str:
    return f"{parent}.{name}" if parent else name
