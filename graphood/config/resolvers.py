"""The functions that the YAML files may call."""

import os
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import OmegaConf
from platformdirs import user_cache_dir


def first(*values: Any) -> Any:
    """The first value that is set."""
    return next((value for value in values if value not in (None, "")), None)


def sweep_folder(name: str) -> str | None:
    """A folder that a sweep's jobs share, or None in a single run."""
    hydra = HydraConfig.get() if HydraConfig.initialized() else None
    return str(Path(hydra.runtime.output_dir).parent / name) if hydra and hydra.mode == RunMode.MULTIRUN else None


def wandb_mode() -> str:
    return "online" if "WANDB_SWEEP_ID" in os.environ else "offline"


def register() -> None:
    OmegaConf.register_resolver("sweep_folder", sweep_folder, replace=True)
    OmegaConf.register_resolver("first", first, replace=True)
    OmegaConf.register_resolver("cache_dir", lambda: user_cache_dir("graphood"), replace=True)
    OmegaConf.register_resolver("wandb_mode", wandb_mode, replace=True)
