"""What Hydra does before and after the jobs of a `-m` sweep."""

import logging
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf

from graphood.errors import complain


class FolderTaken(BaseException):
    """Not an `Exception`, because Hydra turns those into warnings when a callback raises them."""


class Sweeping(Callback):
    """Keeps a sweep's folder for its own command, which goes on where it was stopped, and prints a search's result."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        self.result = None
        folder = Path(config.hydra.sweep.dir)
        if (record := folder / "multirun.yaml").exists() and _command(OmegaConf.load(record)) != _command(config):
            complain(f"output_dir={folder} holds another sweep; give the same options to go on, or another folder")
            raise FolderTaken
        if config.hydra.runtime.choices["hydra/sweeper"] == "optuna":  # which keeps no such record, and is talkative
            folder.mkdir(parents=True, exist_ok=True)
            OmegaConf.save(config, record)
            self.result = folder / "optimization_results.yaml"
            self.result.unlink(missing_ok=True)
            for name in ("optuna.storages", "optuna.study", "hydra_plugins.hydra_optuna_sweeper"):
                logging.getLogger(name).setLevel(logging.CRITICAL)

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        if self.result and self.result.exists():
            best: Any = OmegaConf.load(self.result)
            settings = " ".join(f"{key}={value}" for key, value in best.best_params.items())
            print(f"\nThe best validation figure is {100 * best.best_value:.2f}, with {settings}")


def _command(config: Any) -> list[str]:
    """In its order, which numbers the jobs."""
    return [override for override in config.hydra.overrides.task if not override.startswith("output_dir=")]
