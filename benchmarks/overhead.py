"""What the framework adds on Cora: to a bare loop of the same steps, and to each job of a sweep."""

import io
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import torch

from benchmarks.timing import report, seconds, sweep
from graphood.config.compose import compose_job
from graphood.data.module import GraphDataModule
from graphood.data.sampling import Batches
from graphood.data.scenario import Development
from graphood.fit.callbacks import Resumable
from graphood.jobs.job import Job
from graphood.jobs.logs import opened
from graphood.jobs.preparation import new_method, prepare


def bare(job: Job, development: Development) -> None:
    method, batches = new_method(job, development), Batches(development)
    optimizers, _ = method.configure_optimizers()
    facts = {"max_steps": -1, "precision": "32-true", "lr_scheduler_configs": []}
    method._trainer, method.end_round = SimpleNamespace(**facts), lambda figures: None
    method.optimizers = lambda: optimizers if len(optimizers) > 1 else optimizers[0]
    method.manual_backward = torch.Tensor.backward
    for number in range(method.rounds):
        method._trainer.current_epoch = number
        method.training_step(batches)


def framed(overrides: list[str], development: Development) -> None:
    """Composing the config, a W&B run, Lightning's loop, and the file to resume from."""
    with TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        job = compose_job("train", overrides, Path(name))
        with opened(job.logger, job.output_dir, job.description.settings, "bench", None) as logger:
            resume = Resumable(Path(name, "resume.ckpt"), data_hash="")
            replace(job.trainer, logger=logger).fit(new_method(job, development), GraphDataModule(development), resume)


def compare(method: str) -> None:
    overrides = ["dataset=cora", f"method={method}"]
    job = compose_job("train", overrides, Path())
    development = prepare(job).scenario.development
    pairs = [
        (seconds(lambda: bare(job, development), 1), seconds(lambda: framed(overrides, development), 1))
        for _ in range(6)
    ]
    loop, whole = (median(times) for times in zip(*pairs[1:], strict=True))
    report(f"{method} under Hydra, Lightning and W&B", whole, "the bare loop", loop)
    jobs = sweep("train", *overrides, "seed=range(12)")[9:].median(numeric_only=True)
    report(f"{method}, a sweep's jobs 10 to 12", jobs["job"], "their seconds.fit", jobs["seconds.fit"])


def main() -> None:
    for method in ("gold", "gnnsafe"):
        compare(method)
