"""What every adapter must do. The adapters are found from their YAML files."""

from copy import deepcopy

import pytest
import torch
from torch.testing import assert_close

from graphood.run.adaptation import Adapting
from graphood.run.fitting import fit, prepare
from tests.helpers import SMALL, choices, random_graph


@pytest.mark.parametrize("backbone", choices("backbone"))
@pytest.mark.parametrize("adapter", choices("adapter"))
def test_changes_nothing_in_any_order_and_takes_any_graph(job, adapter, backbone):
    steps = ["adapter.steps=4"] if adapter == "goat" else []
    run = job(*SMALL, f"adapter={adapter}", f"backbone={backbone}", "method.epochs=15", *steps, entry="adapt")
    prepared = prepare(run)
    model = fit(run, prepared).model
    adapt = Adapting(model, run.adapter(), run.trainer, run.logger, run.seed)
    first, second = (prepared.scenario.test.targets[name].outliers[0].graph for name in ("env2", "env3"))
    state, x = deepcopy(model.backbone.state_dict()), first.x.clone()

    outcome = adapt(first)
    adapt(second)
    assert torch.equal(adapt(first).after.logits, outcome.after.logits)
    assert_close(model.backbone.state_dict(), state, atol=0, rtol=0)
    assert all(parameter.requires_grad for parameter in model.backbone.parameters())
    assert torch.equal(first.x, x)

    for nodes, edges in ((1, 0), (9, 0), (9, 6)):
        small = adapt(random_graph(nodes=nodes, edges=edges, features=26))
        assert (small.after.logits.shape, small.failure) == ((nodes, 10), None)
