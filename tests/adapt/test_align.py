from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from graphood.adapt.smoothing import edge_agreement, smooth
from graphood.graph import Graph
from graphood.jobs.preparation import fit, prepare
from tests.helpers import backbones, random_graph

GRAPH = ["dataset=synthetic", "dataset.num_nodes=1500", "dataset.num_features=16", "dataset.num_classes=4"]
ALIGN = [*GRAPH, "adapter=align", "shift=covariate", "method.epochs=40"]


@pytest.mark.parametrize("backbone", backbones())
def test_it_undoes_an_affine_drift_exactly_on_every_backbone(job, backbone):
    run = job(*ALIGN, "shift.kinds=[none]", f"backbone={backbone}", "adapter.propagate=false", entry="adapt")
    prepared = prepare(run)
    model, graph = fit(run, prepared).model, prepared.scenario.development.train[0].graph
    drifts = {
        "nothing": graph.x,
        "rescaled": 9 * graph.x,
        "re-centred": graph.x + torch.linspace(-9, 9, 16),
        "rescaled and re-centred": graph.x * torch.linspace(1, 9, 16) + 5,
    }
    for action, x in drifts.items():
        adapted = run.adapter().adapt(model.backbone, model.summary, replace(graph, x=x), None)
        assert adapted.action == action
        assert (adapted.logits.argmax(1) == model.backbone(graph).argmax(1)).float().mean() > 0.99


def test_it_gains_under_drift_and_leaves_other_shifts_unmatched(job):
    metrics = job(*ALIGN, entry="adapt").run()
    for name, row in metrics["targets"].items():
        assert row["gain"] == pytest.approx(row["gain_matching"] + row["gain_propagation"])
        assert row["gain"] > -0.02
        if name.split()[0] in ("drop", "rewire", "proportion", "ball", "region"):
            assert row["gain_matching"] == 0
    assert metrics["targets"]["offset"]["gain"] > 0.05
    assert metrics["targets"]["rewire"]["action"] == "nothing"


def test_a_model_near_chance_is_left_alone_and_so_is_a_heterophilous_graph(job):
    def row(*overrides):
        return job(*ALIGN, "shift.kinds=[offset]", *overrides, entry="adapt").run()["targets"]["offset"]

    unskilled = row("dataset.separation=0.01", "dataset.homophily=0")
    assert (unskilled["action"], unskilled["gain"]) == ("nothing: the model is near chance", 0)
    assert row("dataset.homophily=0", "dataset.separation=4", "backbone=sage")["action"] == "re-centred"


def test_an_affine_embedding_equals_that_of_the_changed_features(job):
    graph, scale, offset = random_graph(), torch.rand(6), torch.rand(6)
    backbone = job("backbone=gat").backbone(6, 3).eval()
    assert_close(
        backbone.embed_affine(graph, scale, offset), backbone.embed(Graph(graph.x * scale + offset, graph.edges))
    )


def test_smoothing_equals_its_dense_formula():
    edges, logits = random_graph().edges, torch.randn(30, 3, generator=torch.Generator().manual_seed(0))
    q = p = logits.softmax(dim=1)
    for _ in range(10):
        q = 0.3 * p + 0.7 * edges.symmetric().to_dense() @ q
    q = q / q.sum(dim=1, keepdim=True)
    expected = ((q - q.mean(0)) / q.std(0) * p.std(0) + p.mean(0)).clamp(min=0)
    assert_close(list(smooth(logits, edges, [0.5, 0.7]))[1].exp(), expected)


def test_agreement_is_one_within_classes_and_zero_by_chance():
    assert edge_agreement(torch.tensor([[0, 1], [0, 1]])) == 1
    assert edge_agreement(torch.tensor([[0, 0, 1, 1], [0, 1, 0, 1]])) == 0
