"""What every adapter must do. The adapters are found from their YAML files."""

import pytest

from graphood.adapt.adapter import Adapted, Unadapted
from graphood.testing import check_adapter
from tests.helpers import NO_PYG_LAYERS, STOCK, choices

QUICK = {"goat": ["adapter.steps=4"], "graphcta": ["adapter.rounds=2"], "matcha": ["backbone=gpr", "adapter.steps=5"]}


@pytest.mark.parametrize("adapter", choices("adapter"))
def test_adapter(adapter):
    check_adapter(f"adapter={adapter}", "method.epochs=15", *QUICK.get(adapter, []))


OTHERS = {"goat": "gat gpr", "align": "mixhop sage gin", "gtrans": "transformer gcn2"}  # each backbone takes its turn


@pytest.mark.parametrize(("adapter", "backbone"), [(one, name) for one in OTHERS for name in OTHERS[one].split()])
def test_with_other_backbones(adapter, backbone):
    if NO_PYG_LAYERS and backbone in STOCK:
        pytest.skip(NO_PYG_LAYERS)
    check_adapter(f"adapter={adapter}", f"backbone={backbone}", "method.epochs=15", *QUICK.get(adapter, []))


def test_an_adapter_that_changes_the_model_is_caught(monkeypatch):
    def adapt(self, backbone, summary, graph, fit):
        return Adapted(backbone.train(graph.num_nodes > 1)(graph).detach(), "trained")

    monkeypatch.setattr(Unadapted, "adapt", adapt)
    with pytest.raises(AssertionError, match="changes the model"):
        check_adapter("adapter=none", "method.epochs=15")


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["adapter=tent", "backbone=gpr"], "BatchNorm"), (["adapter=matcha"], "backbone=gpr")]
)
def test_an_unfit_backbone_is_refused_before_training(refused, arguments, cause):
    assert cause in refused(*arguments, command="adapt")
