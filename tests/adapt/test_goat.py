from dataclasses import replace

import pytest
import scipy.sparse
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode

from graphood.adapt.goat.module import GoatModule
from graphood.graph import Graph
from tests.helpers import SMALL, backbones, random_graph


def module_for(job, graph, *overrides):
    adapting = job(*overrides, entry="adapt")
    torch.manual_seed(0)
    module = GoatModule(adapting.backbone(graph.num_features, 3), adapting.adapter())
    module.attach(graph, 3)
    for weight in module.prompt.parameters():
        if not weight.any():
            torch.nn.init.normal_(weight, std=0.3)
    return module


def losses_of(module, graph, views):
    return module.losses(graph, module.backbone.project(graph.x), views)


@pytest.mark.parametrize("backbone", backbones())
@pytest.mark.parametrize("count", [1, 3])
def test_the_factored_form_equals_the_direct_one(job, backbone, count):
    graph, results = random_graph(), []
    module = module_for(job, graph, f"backbone={backbone}")
    views = [graph.edges.thinned(0.3) for _ in range(count)]
    for factored in (True, False):
        module.settings = replace(module.settings, factored=factored)
        losses = losses_of(module, graph, views)
        gradients = torch.autograd.grad(sum(losses.values()), list(module.prompt.parameters()))
        results.append((losses, gradients, module.result(graph).logits))
    assert_close(*results)


def test_the_losses_equal_their_formulas(job):
    graph = random_graph()
    module = module_for(job, graph)
    x, (a1, a2) = graph.x, [graph.edges.thinned(0.3) for _ in range(2)]

    def f(edges, x):
        return module.backbone.embed(Graph(x, edges))

    e1, e2 = (offset.to_dense() for offset in module.prompt(x, [f(a1, x), f(a2, x)]))
    expected = {
        "symmetry": ((f(a1, x + e1) - f(a2, x)) ** 2 + (f(a2, x + e2) - f(a1, x)) ** 2).sum() / 60,
        "consistency": sum(((f(a, x + e) - f(a, x) - f(a, e)) ** 2).sum() for a, e in ((a1, e1), (a2, e2))) / 60,
        "regulariser": (f(a1, e1) + f(a2, e2)).abs().mean(),
    }
    assert_close(losses_of(module, graph, [a1, a2]), expected)


def test_the_fast_path_makes_no_large_dense_array(job):
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            if isinstance(result, torch.Tensor) and result.layout == torch.strided:
                self.size = max(self.size, result.numel())
            return result

    edges = random_graph(nodes=1000, edges=3000).edges
    graph = Graph.checked(scipy.sparse.random_array((1000, 1000), density=0.01), edges.index)
    for factored in (True, False):
        module = module_for(job, graph, f"adapter.factored={factored}")
        with Largest() as largest:
            sum(losses_of(module, graph, [graph.edges.thinned(0.3)] * 2).values()).backward()
            module.result(graph)
        assert (largest.size < 100_000) == factored


def test_it_stops_when_the_regulariser_stalls(job):
    module = module_for(job, random_graph(), "adapter.steps=50", "adapter.patience=0.05")
    stops = [module.out_of_patience(1.0, value) for value in (5, 6, 6, 4, 6, 6, 6)]
    assert stops == [False] * 6 + [True]


def test_steps_lower_the_loss(job):
    adapting = job(
        *SMALL, "adapter.lr=0.01", "adapter.patience=1", "adapter.steps=35", "adapter.alpha=0.01", entry="adapt"
    )
    backbone = adapting.backbone(6, 3)
    torch.nn.init.ones_(backbone.first.norm.bias)
    module = GoatModule(backbone, adapting.adapter())
    adapting.trainer.fit(module, random_graph())
    assert module.steps_taken == 35
    assert module.history[-1]["adapt/regulariser"] < 0.9 * module.history[0]["adapt/regulariser"]


def test_the_step_descends_equation_12(job):
    graph, seen = random_graph(), []
    module = module_for(job, graph, "adapter.alpha=0.2", "adapter.lam=3", "adapter.steps=1")
    descend = module.descend
    module.descend = lambda optimizer, loss: seen.append(loss.detach()) or descend(optimizer, loss)
    job().trainer.fit(module, graph)
    symmetry, consistency, regulariser = (module.history[0][f"adapt/{name}"] for name in module.settings.losses)
    assert_close(seen, [0.2 * 3 * (symmetry + consistency) + 0.8 * regulariser])


def test_the_centring_regulariser_equals_its_formula_and_needs_batch_norm(job, refused):
    graph = random_graph()
    module = module_for(job, graph, "adapter.regulariser=centring")
    first, x, views = module.backbone.first, graph.x, [graph.edges.thinned(0.3) for _ in range(2)]
    offsets = module.prompt(x, [first(x, view) for view in views])
    outputs = [first.norm(first.layer(x + e.to_dense(), a)) for a, e in zip(views, offsets, strict=True)]
    assert_close(losses_of(module, graph, views)["regulariser"], sum(outputs).mean(dim=0).abs().mean())
    assert "BatchNorm" in refused(*SMALL, "adapter.regulariser=centring", "backbone=gpr", command="adapt")


@pytest.mark.parametrize(
    "prompt", ["universal", "dictionary", "subgraph", "nodewise", "scale_weights", "scale_latents"]
)
def test_each_prompt_equals_its_formula(job, prompt):
    graph = random_graph()
    module = module_for(job, graph, f"adapter.prompt={prompt}")
    x, weight, learned = graph.x, module.backbone.first.layer.weight, module.prompt.learned
    chooser, smooth = getattr(module.prompt, "chooser", None), graph.edges.symmetric().to_dense()
    projected = {
        "universal": lambda: (x + learned) @ weight,
        "nodewise": lambda: (x + learned) @ weight,
        "dictionary": lambda: (x + (x @ chooser).softmax(1) @ learned) @ weight,
        "subgraph": lambda: (x + (smooth @ (x + learned.sum(0)) @ chooser).softmax(1) @ learned) @ weight,
        "scale_weights": lambda: x @ (weight * (1 + learned)),
        "scale_latents": lambda: (x @ weight) * (1 + learned),
    }[prompt]()
    assert_close(module.result(graph).logits, module.backbone.predict_projected(projected, graph))


def test_a_large_graph_is_adapted_through_a_sample(job, monkeypatch):
    monkeypatch.setattr("graphood.graph.LARGE", 100)
    options = ["shift=covariate", "shift.kinds=[offset]", "experiment=goat_centring", "adapter.lr=0.01"]
    whole, sampled = (
        job(*SMALL, *options, "method.epochs=30", "plots=none", f"adapter.sample_nodes={nodes}", entry="adapt").run()[
            "mean"
        ]
        for nodes in (600, 200)
    )
    assert whole["before"] == sampled["before"]
    assert sampled["after"] != whole["after"]
    assert sampled["gain"] > 0.7 * whole["gain"] > 0


@pytest.mark.parametrize("lr", [1e-5, 0.003])
def test_the_offset_that_is_kept_never_has_a_lower_nuclear_norm_than_none(job, lr):
    graph, adapting = random_graph(), job(*SMALL, f"adapter.lr={lr}", entry="adapt")
    backbone, norms = adapting.backbone(6, 3).eval(), []
    module = GoatModule(backbone, adapting.adapter())
    keep = module.keep_if_best
    module.keep_if_best = lambda *given: (norms.append(module(graph).softmax(1).detach().norm("nuc")), keep(*given))
    adapting.trainer.fit(module, graph)
    assert_close(norms[0], backbone(graph).softmax(1).norm("nuc"))
    assert_close(module.result(graph).logits.softmax(1).norm("nuc"), max(norms))
    assert (len(norms), min(norms) < max(norms)) == (6, True)
