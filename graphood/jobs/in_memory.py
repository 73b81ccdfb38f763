"""Fitting with no run folder, for the API."""

import torch
from torch import nn

from graphood.data.scenario import Development
from graphood.errors import GraphoodError
from graphood.fit.supervised import Supervised
from graphood.jobs.job import Job
from graphood.jobs.preparation import Prepared, assembled, fit, prepare, refuse_domain_adaptation
from graphood.model.model import Model
from graphood.nn.wrapped import Wrapped


def fit_in_memory(job: Job, network: nn.Module | None) -> tuple[Model, Development, list[str]]:
    """The model, what it was fitted on, and the notes. A `network` is wrapped, and not trained."""
    if network is not None and "classifier" not in job.description.overrides:
        job.classifier = "backbone"
    prepared = prepare(job)
    refuse_domain_adaptation(job, prepared)
    if network is not None:
        return _wrap(job, prepared, network), prepared.scenario.development, prepared.notes
    fitted = fit(job, prepared)
    return fitted.model, prepared.scenario.development, fitted.notes


def _wrap(job: Job, prepared: Prepared, network: nn.Module) -> Model:
    method, development = prepared.start, prepared.scenario.development
    if "train" not in prepared.dataset.public_split:
        raise GraphoodError("to wrap a network, give a PyG Data whose train_mask marks the nodes it was trained on")
    if not torch.isin(prepared.dataset.public_split["validation"], development.validation[0].index).any():
        raise GraphoodError("to wrap a network, give labelled nodes outside train_mask and test_mask, as in a val_mask")
    if type(method) is not Supervised or method.terms:
        raise GraphoodError(
            f"method={job.description.choices['method']} trains its own backbone, so it cannot wrap one"
        )
    method.backbone = Wrapped.around(network, development.train[0].graph)
    classes = method.backbone(development.train[0].graph).shape[1]
    if classes < len(development.class_names):
        raise GraphoodError(f"the network has {classes} outputs, and y has {len(development.class_names)} classes")
    names = (*development.class_names, *map(str, range(len(development.class_names), classes)))
    prepared.settings["backbone"] = {"name": type(network).__name__}
    return assembled(job, prepared.developing(class_names=names), method)
