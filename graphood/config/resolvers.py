"""The functions that the YAML files may call."""

from collections.abc import Mapping
from typing import Any

from omegaconf import OmegaConf
from platformdirs import user_cache_dir


def pick(key: object, cases: Mapping[str, Any], default: Any = None) -> Any:
    """`${pick:${entry},{train:64,adapt:32}}`"""
    return cases.get(str(key), default)


def first(*values: Any) -> Any:
    """The first value that is set."""
    return next((value for value in values if value not in (None, "")), None)


def register() -> None:
    OmegaConf.register_new_resolver("pick", pick, replace=True)
    OmegaConf.register_new_resolver("first", first, replace=True)
    OmegaConf.register_new_resolver("cache_dir", lambda: user_cache_dir("graphood"), replace=True)
