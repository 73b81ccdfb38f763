"""PyG data as people build it, and their own networks."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close
from torch_geometric.data import Data, HeteroData

from graphood import GraphoodError, Monitor
from graphood.data.sources.pyg import Pyg
from graphood.data.sources.synthetic import Synthetic
from graphood.graph.features import as_dense

QUICK = {"method.epochs": 5}
pytestmark = pytest.mark.filterwarnings("ignore:on this graph")


def sample(seed=0):
    nodes, rows = (
        Synthetic(300, 6, 4, 3, 0.8, 3.0).load(None, np.random.default_rng(seed)).only_source,
        torch.arange(300),
    )
    masks = {"train_mask": rows < 100, "val_mask": (rows >= 100) & (rows < 220), "test_mask": rows >= 220}
    return nodes.graph.to_pyg().update({"y": nodes.y, **masks})


DATA = sample()


def changed(**attributes):
    return DATA.clone().update(attributes)


def contents(data):
    dataset = Pyg(lambda: data).load(None, None)
    nodes = dataset.only_source
    return as_dense(nodes.graph.x), nodes.graph.edges.index, nodes.y, dataset.public_split


FORMS = {
    "arrays": lambda: Data(**{name: value.numpy() for name, value in DATA.items()}),
    "doubles and a column of labels": lambda: changed(x=DATA.x.double(), y=DATA.y[:, None].float()),
    "one-hot labels": lambda: changed(y=torch.eye(3)[DATA.y]),
    "a row an edge": lambda: changed(edge_index=DATA.edge_index.T.int()),
    "node numbers": lambda: changed(train_mask=range(100), test_mask=torch.arange(220, 300)),
    "one type": DATA.to_heterogeneous,
    "sparse": lambda: changed(x=DATA.x.to_sparse()),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_types_and_shapes_give_the_same_graph(form):
    assert_close(contents(FORMS[form]()), contents(DATA))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: changed(x=DATA.x[:, :, None]), "x must hold a row"),
        (lambda: changed(y=np.array(["a"] * 300)), "y of the PyG data"),
        (lambda: changed(y=DATA.x), "y must hold one class"),
        (lambda: changed(edge_index=DATA.edge_index.flatten()), "edge_index must be"),
        (lambda: changed(edge_weight=torch.ones(3)), "3 edge weights"),
        (lambda: changed(val_mask=DATA.val_mask[:9]), "val_mask must hold"),
        (lambda: changed(test_mask=DATA.train_mask), "in both train_mask and test_mask"),
        (lambda: HeteroData(user={"x": DATA.x}, item={"x": DATA.x}), "2 node types"),
        (lambda: {"x": DATA.x}, "not a dict"),
    ],
)
def test_what_cannot_be_read_is_named(make, message):
    with pytest.raises(GraphoodError, match=message):
        contents(make())


@pytest.mark.parametrize(
    "masks",
    [{"val_mask": None}, {"val_mask": DATA.test_mask}, {"val_mask": None, "train_mask": None}, {"train_mask": None}],
)
def test_test_labels_change_no_score_whatever_masks_are_missing(masks):
    pair = changed(**masks), changed(**masks, y=torch.where(DATA.test_mask, (DATA.y + 1) % 3, DATA.y))
    first, second = (Monitor.fit(data, options=QUICK).score(DATA) for data in pair)
    assert first.equals(second)


def test_a_node_is_known_by_its_features_or_its_n_id_and_not_by_its_row():
    model, order = Monitor.fit(DATA, options=QUICK), torch.arange(300).flip(0)
    cases = [DATA, DATA.subgraph(order[:150]), sample(1), changed(x=DATA.x + 0.01, n_id=torch.arange(300))]
    assert [model.score(data).attrs["quality"]["all"]["nodes"] for data in cases] == [80, 80, 300, 80]
    alike = changed(x=DATA.x.sign())
    assert Monitor.fit(alike, options=QUICK).score(alike).attrs["quality"]["all"]["nodes"] == 80


def test_minus_one_and_one_are_two_classes():
    signed = changed(y=torch.where(DATA.y == 0, 1, -1))
    scores = Monitor.fit(signed, options={"method.epochs": 30}).score(signed)
    assert (scores["prediction"].astype(int) == signed.y.numpy()).mean() > 0.9


class Network(nn.Module):
    """Without PyG's layers, so that these tests run wherever its `Data` does."""

    def __init__(self, outputs=3, ending=lambda logits: logits):
        super().__init__()
        torch.manual_seed(0)
        self.linear, self.ending = nn.Linear(4, outputs), ending

    def forward(self, x, edge_index, edge_attr=None):
        self.kept = self.linear(x)
        messages = self.kept[edge_index[0]] * (1 if edge_attr is None else edge_attr.sum(dim=1, keepdim=True))
        return self.ending(self.kept.index_add(0, edge_index[1], messages))


class OfData(Network):
    def forward(self, data, embed=False):
        return super().forward(data.x + data.pos, data.edge_index, data.edge_attr)


RICH = changed(edge_attr=torch.linspace(-1, 2, 2 * DATA.num_edges).view(-1, 2), pos=DATA.x.flip(0), unread=DATA.x)


@pytest.mark.parametrize(
    ("outputs", "ending"),
    [(3, nn.LogSoftmax(1)), (3, nn.Softmax(1)), (3, lambda z: z.log_softmax(1).exp()), (1, torch.sigmoid)],
)
def test_probabilities_give_the_scores_of_their_logits(outputs, ending):
    data = changed(y=DATA.y % (outputs + 1))
    plain, ended = (
        Monitor.fit(data, network=one, method="erm").score(data) for one in (Network(outputs), Network(outputs, ending))
    )
    assert plain.equals(ended)


@pytest.mark.parametrize("network", [Network(), OfData(), Network().double()])
def test_a_network_gets_its_other_inputs_and_predicts_as_it_does_alone(network):
    data = RICH.clone().apply(lambda one: one.to(network.linear.weight.dtype), "x", "edge_attr")
    own = network(data) if isinstance(network, OfData) else network(data.x, data.edge_index, data.edge_attr)
    model = Monitor.fit(data, network=network)
    del data.unread
    assert_close(torch.tensor(model.score(data)["confidence"]), own.softmax(1).amax(1).float())
    assert len(model.adapt(data, adapter="gtrans")) == 300
    with pytest.raises(GraphoodError, match="reads edge_attr"):
        model.score(DATA)


@pytest.mark.parametrize(
    ("network", "data", "message"),
    [
        (Network(3, torch.sigmoid), DATA, "do not add up"),
        (Network(3, lambda z: (z.softmax(1) + (2 * z).softmax(1)) / 2), DATA, "hides their logits"),
        (Network(3, lambda z: (z, z)), DATA, "one tensor"),
        (OfData(), DATA, "cannot run on this data"),
        (Network(), changed(val_mask=None, train_mask=~DATA.test_mask), "val_mask"),
    ],
)
def test_a_network_that_cannot_be_read_truly_is_refused(network, data, message):
    with pytest.raises(GraphoodError, match=message):
        Monitor.fit(data, network=network)
