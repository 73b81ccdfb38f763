from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pytest
import torch
from pandas.testing import assert_frame_equal
from torch.testing import assert_close
from torch_geometric.nn import GCN

from graphood import GraphoodError, Monitor
from graphood.adapt.goat.module import Goat
from graphood.data.example import export
from graphood.data.sources.synthetic import Synthetic
from graphood.detect.fusion.detector import Fusion
from graphood.fit.supervised import Supervised
from graphood.nn.backbones import SAGE
from tests.helpers import needs_pyg_layers

QUICK = {"method.epochs": 20}


@pytest.fixture
def data():
    nodes = Synthetic(900, 8, 12, 3, 0.8, 3.0).load(None, np.random.default_rng(0)).only_source
    data = nodes.graph.to_pyg()
    data.y, data.train_mask = nodes.y, torch.arange(900) < 300
    data.val_mask = ~data.train_mask & (torch.arange(900) < 600)
    return data


@pytest.fixture
def network(data):
    torch.manual_seed(0)
    network = GCN(12, 16, 2, 3, norm="batch_norm", cached=True)
    optimizer = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(30):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(data.x, data.edge_index)[:300], data.y[:300]).backward()
        optimizer.step()
    return network


def test_frames_are_fitted_saved_and_loaded_and_nothing_else_is_touched(tmp_path, capsys):
    (nodes, edges), state = export(0), torch.get_rng_state()
    model = Monitor.fit(
        nodes, edges, label="topic", options=QUICK | {"backbone": "sage", "dataset.drop": ["last seen"]}
    )
    assert (list(tmp_path.iterdir()), capsys.readouterr().out) == ([], "")
    assert torch.equal(torch.get_rng_state(), state)
    model.save("model.ckpt")
    new_nodes, new_edges = export(1)
    scores = Monitor.load("model.ckpt").score(new_nodes.drop(columns="last seen"), new_edges)
    assert_frame_equal(scores, model.score(new_nodes, new_edges))
    assert scores.attrs["quality"]["all"]["accuracy"] > 0.9
    assert model.planted["auroc"].min() > 0.7


@needs_pyg_layers
def test_a_wrapped_network_predicts_as_it_did_and_is_left_unchanged(data, network):
    state = deepcopy(network.state_dict())
    model = Monitor.fit(data, network=network)
    drifted = data.clone().subgraph(torch.arange(800))
    drifted.x = drifted.x + 3
    scores, adapted = model.score(data), model.adapt(drifted)
    assert network.training
    assert_close(network.state_dict(), state, atol=0, rtol=0)
    assert scores["prediction"].astype(int).tolist() == network.eval()(data.x, data.edge_index).argmax(1).tolist()
    assert [one.attrs["verdict"]["shifted"] for one in (scores, model.score(drifted))] == [False, True]
    assert adapted.attrs["gain"] > 0.1
    model.save("model.ckpt")
    assert_frame_equal(Monitor.load("model.ckpt", GCN(12, 16, 2, 3, norm="batch_norm")).score(data), scores)


@needs_pyg_layers
def test_what_cannot_work_is_refused(data, network):
    wrapped = Monitor.fit(data, network=network)
    wrapped.save("model.ckpt")
    narrow = data.clone().update({"x": data.x[:, :5]})
    cases = {
        "trains its own backbone": lambda: Monitor.fit(data, network=network, method="gold"),
        "a wrapped network hides": lambda: wrapped.adapt(data, adapter="goat"),
        "wraps your own network": lambda: Monitor.load("model.ckpt"),
        "trained on 12 features, and gets 5": lambda: wrapped.score(narrow),
        "cannot read tables": lambda: wrapped.score(*export(0)),
        "a table of edges": lambda: Monitor.fit(export(0)[0], label="topic"),
        "backbone has no effect in Monitor.score": lambda: wrapped.score(data, options={"backbone": "sage"}),
        "method.lr has no effect in Monitor.adapt": lambda: wrapped.adapt(data, options={"method.lr": 1}),
        "method.epoch=3 is not an option": lambda: Monitor.fit(data, options={"method.epoch": 3}),
    }
    for message, call in cases.items():
        with pytest.raises(GraphoodError, match=message):
            call()


@pytest.mark.filterwarnings("ignore:on this graph")
def test_numpy_values_paths_and_threads(data, tmp_path):
    options = {"method.epochs": np.int64(5), "method.lr": np.float32(0.5), "data_dir": tmp_path / "a b"}

    def scores(seed):
        return Monitor.fit(data, seed=np.int64(seed), options=options).score(data)

    with ThreadPoolExecutor(3) as threads:
        first, other, again = threads.map(scores, [1, 2, 1])
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.filterwarnings("ignore:on this graph")
def test_parts_come_as_objects_and_scoring_composes_no_config(data, monkeypatch):
    named = Monitor.fit(data, backbone="sage", classifier="backbone", options=QUICK)
    method = Supervised(SAGE(12, 3), Fusion(), epochs=20)
    before = method.snapshot()
    by_class, by_object = (
        Monitor.fit(data, method=Fusion(), backbone=SAGE, options=QUICK),
        Monitor.fit(data, method=method),
    )
    assert_frame_equal(by_class.score(data), named.score(data))
    assert_close(method.snapshot(), before)
    with pytest.raises(GraphoodError, match="epochs has no effect"):
        Monitor.fit(data, method=method, options=QUICK)
    with pytest.raises(GraphoodError, match="takes 5 features"):
        Monitor.fit(data, backbone=SAGE(5, 3))
    adapted = by_object.adapt(data, adapter="goat", options={"adapter.steps": 3})
    monkeypatch.setattr("hydra.compose", None)
    assert_frame_equal(by_object.adapt(data, adapter=Goat(steps=3)), adapted)
    assert by_object.score(data, options={"false_alarm_rate": np.float64(0.2)})["flagged"].mean() > 0.1
