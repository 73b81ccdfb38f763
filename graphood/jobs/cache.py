"""Naming a job by its config, data and code, so that a table runs none twice."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from graphood.errors import reading
from graphood.graph.budget import limited
from graphood.jobs.fingerprint import code_hash, digest
from graphood.jobs.folder import CONFIG, INCIDENTAL, METRICS, same_config
from graphood.jobs.job import Job
from graphood.jobs.loading import load
from graphood.model.file import MODULES, load_model


def move_to_own_folder(job: Job, parent: Path) -> None:
    description = job.description
    config = {key: value for key, value in description.config.items() if key not in INCIDENTAL}
    start = job.checkpoint and hashlib.sha256(job.checkpoint.read_bytes()).hexdigest()
    names = [description.choices.get(group) for group in ("dataset", "shift", "backbone", "method", "adapter")]
    words = re.sub(r"[^\w-]", "_", "-".join(filter(None, names)))
    code = code_hash(config, *(MODULES.values() if job.checkpoint else ()))  # a file may hold any kind
    job.output_dir = parent / f"{words}-seed{job.seed}-{digest(config, _data_hash(job), start, code)[:12]}"
    description.config["output_dir"] = str(job.output_dir)


def _data_hash(job: Job) -> str:
    with limited(job.memory_limit, job.scratch_dir):
        return load(job, load_model(job.checkpoint) if job.checkpoint else None)[0].hash


def is_done(job: Job) -> bool:
    return (job.output_dir / METRICS).exists()


def earlier_result(job: Job) -> dict[str, Any] | None:
    """The figures in the job's folder, if it has finished there with this config and this data."""
    if not is_done(job) or not same_config(job.output_dir / CONFIG, job.description.record):
        return None
    with reading(job.output_dir / METRICS):
        metrics = json.loads((job.output_dir / METRICS).read_bytes())
    return metrics if metrics.get("data_hash") == _data_hash(job) else None
