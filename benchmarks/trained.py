"""Train once: weights are kept on disk, under a hash of the settings, the data and the code that made them."""

import hashlib
import inspect
import json
from pathlib import Path

import torch

from graphood.data.sampling import Batches
from graphood.fit.method import Method
from graphood.run.fitting import Prepared, assemble
from graphood.run.folder import atomically
from graphood.run.job import Job
from graphood.run.model import Model
from graphood.run.provenance import data_hash


def trained(job: Job, prepared: Prepared, folder: Path) -> Model:
    """The detector is fitted anew, so a change to it needs no training."""
    method = prepared.start
    path = folder / f"{_key(prepared, method)}.pt"
    if path.exists():
        method.load_state_dict(torch.load(path, weights_only=True), strict=False)
    else:
        job.trainer.fit(method, Batches(prepared.scenario.development), job.logger)
        folder.mkdir(parents=True, exist_ok=True)
        with atomically(path) as file:
            torch.save(method.backbone.state_dict(prefix="backbone.") | dict(method.named_parameters()), file)
    return assemble(job, prepared, method)


def _key(prepared: Prepared, method: Method) -> str:
    settings = {key: prepared.settings[key] for key in ("seed", "preprocess", "backbone", "method")}
    if not list(method.detector.parameters()):  # it takes no part in training, so such methods share a backbone
        settings["method"] = {k: v for k, v in settings["method"].items() if k not in ("name", "detector")}
    digest = hashlib.sha256((json.dumps(settings, sort_keys=True) + data_hash(prepared.dataset)).encode())
    development = prepared.scenario.development
    exposure = development.exposure if method.needs_exposure else ()
    for nodes in (*development.train, *development.validation, *exposure):
        digest.update(repr((nodes.graph.name, nodes.graph.x.shape, nodes.index.tolist(), nodes.y.tolist())).encode())
    for path in sorted({inspect.getfile(type(module)) for module in (method, *method.backbone.modules())}):
        digest.update(Path(path).read_bytes())
    return digest.hexdigest()[:24]
