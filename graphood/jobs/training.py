"""Training a method: on whole graphs or on samples, and only once where jobs can share the weights."""

import time
from typing import Any

from graphood.data.sampling import Batches, SampledBatches
from graphood.data.scenario import Development
from graphood.errors import GraphoodError
from graphood.fit.callbacks import Resumable
from graphood.fit.method import Method
from graphood.jobs.fingerprint import code_hash, digest, nodes_hash
from graphood.jobs.job import Job
from graphood.memory import require_memory
from graphood.nn.storage import load_tensors, save_tensors


def is_sampled(job: Job, method: Method, development: Development) -> bool:
    mode, shared = job.sampling.mode, job.trainer.processes > 1
    if mode == "whole" and shared:
        raise GraphoodError("with sampling.mode=whole every process would do the same work; use one, or samples")
    if (mode == "neighbours" or shared) and not method.takes_samples:
        option = "trainer=ddp" if shared else "sampling.mode=neighbours"
        raise GraphoodError(
            f"method={job.description.choices['method']} needs whole graphs, so it cannot take {option}"
        )
    large = any(nodes.graph.is_large for nodes in development.train)
    return method.takes_samples and (mode == "neighbours" or (mode == "auto" and (large or shared)))


def check_training(job: Job, method: Method, development: Development) -> None:
    if is_sampled(job, method, development):
        return
    needed = method.passes * sum(method.backbone.footprint(nodes.graph) for nodes in development.train)
    remedy = (
        "use sampling.mode=neighbours" if method.takes_samples else "use a method that takes samples, as fusion does"
    )
    require_memory(needed, "training on the whole graph", remedy, job.trainer.device)


def train(job: Job, method: Method, development: Development, resume: Resumable | None) -> float:
    """Returns the seconds that training took, here or in the job whose weights are used."""
    sampled = is_sampled(job, method, development)
    path = job.weights_dir and job.weights_dir / f"{_key(job, method, development, sampled)[:24]}.pt"
    if path and path.exists():
        kept = load_tensors(path)
        method.load_state_dict(kept["state"], strict=False)
        for row in method.rounds_logged:
            job.logger.log_metrics(row)
        return kept["seconds"]
    started = time.perf_counter()
    batches = SampledBatches(development, job.sampling, job.seed) if sampled else Batches(development)
    job.trainer.fit(method, batches, job.logger, resume)
    seconds = time.perf_counter() - started
    if path:
        state = {
            k: v for k, v in method.state_dict().items() if _trains_detector(method) or not k.startswith("detector.")
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        save_tensors(path, {"state": state, "seconds": seconds})
    return seconds


def _trains_detector(method: Method) -> bool:
    return method.trains_detector or bool(list(method.detector.parameters()))


def _key(job: Job, method: Method, development: Development, sampled: bool) -> str:
    """All that training depends on. So shifts with the same training nodes share weights, and so do most scores."""
    config = _arguments({key: job.description.config[key] for key in ("seed", "backbone", "method")})
    config["sampling"] = sampled and _arguments(job.description.config["sampling"])
    if not _trains_detector(method):
        del config["method"]["detector"]
    groups = [nodes_hash(group) for group in (development.train, development.validation, development.exposure)]
    code = code_hash(config | {"trainer": job.description.config["trainer"]})
    return digest(config, groups, development.class_names, development.metric, vars(job.trainer), code)


def _arguments(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    return {key: _arguments(value) for key, value in node.items() if key == "_target_" or not key.startswith("_")}
