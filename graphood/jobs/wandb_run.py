"""Logging to Weights & Biases. Nothing leaves the machine unless `mode` is `online`."""

import io
import os
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wandb
from wandb.sdk.lib.service.service_connection import WandbApiFailedError

from graphood.errors import GraphoodError
from graphood.files import environment

if TYPE_CHECKING:  # `graphood dashboard` needs no torch
    from lightning.pytorch.loggers import WandbLogger

    from graphood.report.text import TextTable

PATIENCE = 60.0  # seconds that a finished run waits for the service; W&B's own default is for ever


@contextmanager
def no_prompts() -> Iterator[None]:
    """Unless told otherwise W&B asks for a key on a terminal, and reports its own errors over the network."""
    os.environ["WANDB_SILENT"] = "true"
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    try:
        yield
    except (wandb.Error, WandbApiFailedError) as error:
        raise GraphoodError(f"cannot use W&B online: {error}") from error


@contextmanager
def running(make: Callable[..., WandbLogger], options: dict[str, Any]) -> Iterator[WandbLogger]:
    """Lightning leaves a run open, and a sweep's next job would write into it."""
    quiet = {"console": "off", "x_disable_stats": True, "x_disable_meta": True}
    settings = wandb.Settings(**quiet, finish_timeout=PATIENCE, finish_timeout_raises=True)  # type: ignore[arg-type]
    logger, status = make(**options, settings=settings, reinit="create_new", resume=None), 1
    with no_prompts(), redirect_stderr(io.StringIO()):  # Lightning passes a setting that W&B warns of
        run = logger.experiment
    mode = run.settings.mode
    try:  # `with run` would print a traceback
        run.define_metric("*", step_metric="round")
        yield logger
        status = 0
    finally:
        uploaded = mode == "online"
        try:
            run.finish(status)
        except TimeoutError:
            uploaded = False
    if uploaded:
        print(f"W&B: {run.url}")
    elif mode != "disabled":
        state = "did not answer" if mode == "online" else "is offline"
        print(f"W&B {state}. To upload: wandb sync {shlex.quote(str(Path(run.dir).parent))}")


def upload(logger: WandbLogger, summary: dict[str, Any], table: TextTable | None, plots: Sequence[Path]) -> None:
    run, images = logger.experiment, {f"plots/{path.stem}": wandb.Image(str(path)) for path in plots}
    results = {"results": wandb.Table(columns=list(table.columns), data=table.rows)} if table else {}
    with environment(WANDB_DATA_DIR=str(Path(run.dir).parent)):  # else the table waits in the home folder
        run.log(results | images)
    run.summary.update(summary)
