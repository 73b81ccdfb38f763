"""From what a user types to what Hydra's grammar takes."""

import re
from collections.abc import Sequence
from contextlib import suppress

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

PATHS = (
    "checkpoint",
    "data_dir",
    "output_dir",
    "weights_dir",
    "scratch_dir",
    "previous",
    "answers",
    "dataset.nodes",
    "dataset.edges",
    "dataset.predictions",
    "only",
)
COLUMNS = tuple(f"dataset.{key}" for key in ("id", "label", "edge_source", "edge_target", "weight", "time", "domain"))
# A key that makes sense with only one choice of a group brings that choice.
IMPLIED = {"dataset.nodes": "dataset=csv", "dataset.time": "shift=time", "dataset.domain": "shift=domain"}

HYDRAS_OWN = ("cfg", "package", "info")  # and those with a hyphen, as --config-dir=mine


def for_hydra(arguments: Sequence[str]) -> list[str]:
    arguments = list(map(_undashed, arguments))
    keys = {argument.partition("=")[0] for argument in arguments if not argument.endswith("=null")}
    implied = {
        group: choice for key, choice in IMPLIED.items() if key in keys and (group := choice.split("=")[0]) not in keys
    }
    first = next((at for at, argument in enumerate(arguments) if argument.partition("=")[0] in IMPLIED), 0)
    return [*map(_quoted, arguments[:first]), *implied.values(), *map(_quoted, arguments[first:])]


def _undashed(argument: str) -> str:
    """`wandb agent` writes `--key=value`, with Python's `None`."""
    found = re.fullmatch(r"--(\+*[\w./@]+)=(.*)", argument, re.DOTALL)
    if not found or found[1] in HYDRAS_OWN:
        return argument
    return f"{found[1]}={'null' if found[2] == 'None' else found[2]}"


def _quoted(argument: str) -> str:
    """Hydra's grammar refuses accents, brackets and `=` outside quotes, and reads `007` as a number."""
    key, _, value = argument.partition("=")
    if key not in PATHS + COLUMNS:
        return argument
    if (override := _parsed(argument)) and (override.is_sweep_override() or isinstance(override.value(), str | None)):
        return argument
    return "{}='{}'".format(key, value.replace("'", r"\'"))


def for_sweep(arguments: Sequence[str]) -> list[str]:
    """Hydra tries a sweep's fixed overrides on the default choice of each swept group, which may lack their keys.

    So they become sweeps of one value, which it leaves to the jobs.
    """
    if not {"-m", "--multirun"} & set(arguments):
        return list(arguments)
    parsed = {argument: _parsed(argument) for argument in arguments}
    swept = {one.key_or_group for one in parsed.values() if one and one.is_sweep_override()}

    def deferred(argument: str) -> str:
        (key, _, value), override = argument.partition("="), parsed[argument]
        fixed = override and not override.is_sweep_override() and not override.is_delete()
        return f"{key}=choice({value})" if fixed and "." in key and key.lstrip("+").split(".")[0] in swept else argument

    return list(map(deferred, arguments))


def _parsed(argument: str) -> Override | None:
    with suppress(HydraException):
        return OverridesParser.create().parse_override(argument)
    return None
