from dataclasses import fields, replace

import numpy as np
import torch

from graphood.data.dataset import Dataset, Nodes, Periods
from graphood.jobs import fingerprint
from graphood.jobs.fingerprint import data_hash
from tests.helpers import random_graph


def dataset():
    nodes = Nodes.of(random_graph(), torch.arange(30) % 2)
    return Dataset(
        (nodes,),
        ("no", "yes"),
        targets={"later": (nodes,)},
        public_split={"train": torch.arange(10), "test": torch.arange(10, 30)},
        time=torch.arange(30) % 3,
        periods=Periods([0, 0], None, [[1, 2]]),
        domains={"north": torch.arange(30) < 20, "south": torch.arange(30) >= 20},
    )


def test_all_that_changes_a_result_changes_the_hash():
    first = dataset()
    nodes = first.only_source
    graphs = [random_graph(seed=1), replace(nodes.graph, ids=np.arange(30).astype(str))]
    changes = [
        *({"sources": (nodes.on(graph),)} for graph in graphs),
        {"sources": (replace(nodes, y=1 - nodes.y),)},
        {"class_names": ("yes", "no")},
        {"metric": "roc_auc"},
        {"validation": (nodes,)},
        {"targets": {"other": (nodes,)}},
        {"public_split": {"train": torch.arange(11), "test": torch.arange(11, 30)}},
        {"time": (torch.arange(30) + 1) % 3},
        {"periods": Periods([0, 1], None, [[2, 2]])},
        {"domains": {"north": torch.arange(30) < 21, "south": torch.arange(30) >= 21}},
        {"domains": dict(reversed(first.domains.items()))},  # the first is the source
    ]
    untested = {field.name for field in fields(Dataset)} - {name for change in changes for name in change}
    assert untested == {"schema", "dropped_edges", "notes", "answers", "new_classes"}  # these only describe the graphs
    assert data_hash(first) == data_hash(dataset())
    assert len({data_hash(replace(first, **change)) for change in [{}, *changes]}) == len(changes) + 1


def test_a_job_depends_on_the_code_that_it_runs_and_on_no_plot(job, monkeypatch):
    read, names = fingerprint._read, set()
    monkeypatch.setattr(fingerprint, "_read", lambda path, name, time: names.add(name) or read(path, name, time))
    fingerprint.code_hash(job("method=gnnsafe").description.config)
    names = {name.removeprefix("graphood.") for name in names}
    assert {"fit.trainer", "fit.stepwise", "data.module", "model.training", "graph.sparse", "trust.verdict"} < names
    assert not [name for name in names if name.startswith(("report", "study", "detect.gold", "lightning"))]
