import pytest
import torch
from torch.testing import assert_close

from graphood.fit.dann import reversed_
from graphood.fit.eerm import Editors
from graphood.fit.udagcn import ppmi
from graphood.graph.edges import Edges
from graphood.metrics import central_moments, cmd
from graphood.model.file import load_model
from tests.helpers import SMALL, dense_adjacency, edge_set, random_graph


def test_an_editor_flips_its_picks_and_nothing_else():
    torch.manual_seed(0)
    edges = random_graph(nodes=12, edges=90).edges.simple()
    editors = Editors(edges, count=2, candidates=3)
    editors.logits.data[:, :, 1] = 50
    views, log_probability = editors(edges, edits=1)
    expected = dense_adjacency(edges)
    picked = torch.arange(12), editors.senders[:, 1]
    assert 0 < expected[picked].sum() < 12
    expected[picked] = 1 - expected[picked]
    for view in views:
        assert_close(dense_adjacency(view), expected)
    assert log_probability.item() == pytest.approx(0, abs=1e-4)


def test_the_gradient_is_reversed():
    values = torch.randn(4, requires_grad=True)
    reversed_(values, 0.3).sum().backward()
    assert_close((reversed_(values, 0.3), values.grad), (values, torch.full((4,), -0.3)))


def test_cmd():
    u, v = torch.randn(9000, 3), torch.rand(40, 3)
    moments = sum((((u - u.mean(0)) ** k).mean(0) - ((v - v.mean(0)) ** k).mean(0)).norm() for k in range(2, 6))
    assert_close(cmd(central_moments(u), central_moments(v)), (u.mean(0) - v.mean(0)).norm() + moments)


def test_ppmi_of_walks_of_one_step_on_separate_pairs():
    pairs = Edges(torch.arange(8).view(4, 2).T, 9)
    walked = ppmi(pairs, walks=5, length=1)
    assert edge_set(walked) == edge_set(pairs.undirected())
    assert_close(walked.weight, torch.full((8,), 9.0).log())


def test_domain_adaptation_trains_for_each_target_alone(job):
    options = [*SMALL, "method=srgnn", "adapter=none", "method.epochs=30", "shift=covariate", "plots=none"]
    both, one = (job(*options, f"shift.kinds=[{kinds}]", entry="adapt") for kinds in ("noise,offset", "offset"))
    plain = job(*options, "shift.kinds=[offset]", "method.terms.discrepancy.weight=0", entry="adapt")
    rows = [run.run()["targets"]["offset"] for run in (both, one, plain)]
    assert rows[0]["after"] == rows[1]["after"]
    assert rows[1]["cmd"] != rows[2]["cmd"]
    models = load_model(both.output_dir / "model2.ckpt"), load_model(one.output_dir / "model.ckpt")
    assert_close(*(model.backbone.state_dict() for model in models), atol=0, rtol=0)
