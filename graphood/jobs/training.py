"""Training a method: on whole graphs or on samples, and only once where jobs can share the weights."""

import time
from typing import TYPE_CHECKING, Any

from graphood.data.scenario import Development
from graphood.errors import GraphoodError
from graphood.graph.budget import make_room
from graphood.jobs.fingerprint import code_hash, digest, nodes_hash
from graphood.jobs.folder import PROGRESS
from graphood.jobs.job import Job
from graphood.nn.storage import load_tensors, save_tensors

if TYPE_CHECKING:
    from graphood.fit.method import Method


def is_sampled(job: Job, method: Method, development: Development) -> bool:
    mode, shared = job.sampling.mode, job.trainer.processes > 1
    if mode == "whole" and shared:
        raise GraphoodError("with sampling.mode=whole every process would do the same work; use one, or samples")
    if (mode == "neighbours" or shared) and not method.takes_samples:
        group = "method" if method.backbone.takes_samples or method.backbone.is_layered else "backbone"
        option = "trainer=ddp" if shared else "sampling.mode=neighbours"
        raise GraphoodError(f"{group}={job.description.choices[group]} needs whole graphs, so it cannot take {option}")
    return job.sampling.applies(development, method.takes_samples, job.trainer.processes)


def check_training(job: Job, method: Method, development: Development) -> None:
    if is_sampled(job, method, development):
        return
    needed = method.passes * sum(method.backbone.footprint(nodes.graph) for nodes in development.train)
    remedy = (
        "use sampling.mode=neighbours" if method.takes_samples else "use a method that takes samples, as fusion does"
    )
    make_room(needed, "training on the whole graph", remedy, job.trainer.device)


def train(job: Job, method: Method, development: Development, data_hash: str | None) -> float:
    """Returns the seconds that training took, here or in the job whose weights are used.

    With a `data_hash`, an interrupted fit goes on.
    """
    from graphood.data.module import GraphDataModule
    from graphood.fit.callbacks import Resumable
    from graphood.fit.curves import replay

    sampled = is_sampled(job, method, development)
    path = None
    if job.weights_dir and job.description.config["callbacks"].keys() <= {"progress"}:  # others must get to run
        path = job.weights_dir / f"{_key(job, method, development, sampled)[:24]}.pt"
    if path and path.exists():
        kept = load_tensors(path)
        method.load_state_dict(kept["state"], strict=False)
        replay(job.trainer.logger, method.history)
        return kept["seconds"]
    started = time.perf_counter()
    resume = Resumable((job.trainer.folder or job.output_dir) / PROGRESS, data_hash) if data_hash else None
    job.trainer.fit(method, GraphDataModule(development, sampling=job.sampling, seed=job.seed), resume)
    seconds = time.perf_counter() - started
    if path:
        state = {
            k: v for k, v in method.state_dict().items() if _trains_detector(method) or not k.startswith("detector.")
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        save_tensors(path, {"state": state, "seconds": seconds})
    return seconds


def _trains_detector(method: Method) -> bool:
    return method.trains_detector or (method.detector is not None and bool(list(method.detector.parameters())))


def _key(job: Job, method: Method, development: Development, sampled: bool) -> str:
    """All that training depends on. So shifts with the same training nodes share weights, and so do most scores."""
    config = _arguments({key: job.description.config[key] for key in ("seed", "backbone", "method")})
    config["sampling"] = sampled and _arguments(job.description.config["sampling"])
    if not _trains_detector(method):
        del config["method"]["detector"]
    groups = [nodes_hash(group) for group in (development.train, development.validation, development.exposure)]
    config |= {key: job.description.config[key] for key in ("trainer", "callbacks")}
    devices = job.trainer.accelerator, job.trainer.processes, job.trainer.mixed_precision
    return digest(
        config, groups, development.class_names, development.metric, devices, code_hash(config, "fit.trainer")
    )


def _arguments(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {key: _arguments(value) for key, value in node.items() if key == "_target_" or not key.startswith("_")}
