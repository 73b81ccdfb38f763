import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphood.data.dataset import UNKNOWN
from graphood.data.sources.planetoid import Planetoid
from graphood.errors import GraphoodError
from graphood.graph.features import as_dense
from tests import helpers
from tests.helpers import edge_set, random_arrays


def load(job, data_dir, *overrides, entry="train"):
    return job(*overrides, entry=entry).dataset.load(data_dir, np.random.default_rng(0))


def both_ways(edges):
    return {pair for a, b in edges.T.tolist() if a != b for pair in ((a, b), (b, a))}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 999), st.sampled_from([2, 3, 4]))
def test_planetoid_puts_shuffled_test_rows_with_gaps_in_place(data_dir, seed, protocol):
    x, edges, y = random_arrays(seed, 30, 8, 3)
    test = np.random.default_rng(seed).permutation([20, 21, 23, 24, 27, 29])
    helpers.write_planetoid(data_dir / "CiteSeer" / "raw", "citeseer", x, edges, y, test, protocol)
    dataset = Planetoid("CiteSeer", url="").load(data_dir, None)
    gaps = [22, 25, 26, 28]
    x[gaps], y[gaps] = 0, UNKNOWN
    assert np.array_equal(as_dense(dataset.only_source.graph.x), x)
    assert np.array_equal(dataset.only_source.y, y)
    assert edge_set(dataset.only_source.graph.edges) == both_ways(edges)
    assert [part.tolist() for part in dataset.public_split.values()] == [[*range(5)], [*range(5, 20)], [*test]]


def test_a_planetoid_pickle_cannot_run_code(data_dir):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(data_dir / "ran"),)

    folder = data_dir / "Cora" / "raw"
    helpers.write_planetoid(folder, "cora", *random_arrays(0, 30, 8, 3), np.arange(20, 30))
    (folder / "ind.cora.graph").write_bytes(pickle.dumps(Payload()))
    with pytest.raises(GraphoodError, match=r"ind\.cora\.graph: it names \w+\.mkdir"):
        Planetoid("Cora", url="").load(data_dir, None)
    assert not (data_dir / "ran").exists()


@pytest.mark.parametrize("name", ["photo", "computers", "coauthor_cs"])
def test_npz_features_are_binary_and_edges_undirected(job, data_dir, name):
    source, (x, edges, y) = job(f"dataset={name}").dataset, random_arrays(0, 30, 8, 3)
    path = data_dir / source.name / "raw" / source.file
    helpers.write_npz(path, 3 * x, edges, y)
    nodes = source.load(data_dir, None).only_source
    assert np.array_equal(as_dense(nodes.graph.x), x)
    assert np.array_equal(nodes.y, y)
    assert edge_set(nodes.graph.edges) == both_ways(edges)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(GraphoodError, match=source.file):
        source.load(data_dir, None)


@pytest.fixture
def twitch(data_dir):
    names = ["DE", "ENGB", "ES", "FR", "PTBR", "RU", "TW"]
    arrays = {name: random_arrays(seed, 80, 12, 2) for seed, name in enumerate(names)}
    for name, parts in arrays.items():
        helpers.write_twitch(data_dir, name, *parts)
    return arrays


def test_twitch_orders_users_and_drops_repeats(job, data_dir, twitch):
    (nodes,), (x, edges, y) = load(job, data_dir, "dataset=twitch").targets["FR"], twitch["FR"]
    assert nodes.graph.num_features == 3170
    assert np.array_equal(as_dense(nodes.graph.x)[:, :12], x)
    assert np.array_equal(nodes.graph.edges.index, edges)
    assert np.array_equal(nodes.y, y)


@pytest.mark.parametrize("form", [{"sep": ";"}, {"sep": "\t"}, {"encoding": "utf-8-sig", "lineterminator": "\r\n"}])
def test_a_table_saved_another_way_reads_the_same(job, data_dir, twitch, form):
    path = data_dir / "twitch" / "DE" / "musae_DE_target.csv"
    pd.read_csv(path).rename(columns=lambda name: f" {name.upper()}").to_csv(path, index=False, **form)
    assert np.array_equal(load(job, data_dir, "dataset=twitch").only_source.y, twitch["DE"][2])


def test_twitch_has_each_entry_points_targets_and_preprocessing(job, twitch):
    detection = job("dataset=twitch", *helpers.QUICK_GOLD).run()
    adaptation = job("dataset=twitch", "method.epochs=5", "adapter.steps=2", entry="adapt").run()
    assert (list(detection["targets"]), detection["id_metric"]) == (["ES", "FR", "RU"], "roc_auc")
    assert list(adaptation["targets"]) == ["ES", "FR", "PTBR", "RU", "TW"]
    assert list(adaptation["validation"]["targets"]) == ["ENGB"]
    assert job("dataset=twitch").preprocess.undirected
    assert not job("dataset=twitch", entry="adapt").preprocess.undirected


def test_a_graph_cannot_be_both_source_and_target(refused, twitch):
    assert "dataset.targets=DE is already in dataset.source" in refused("dataset=twitch", "dataset.targets=[DE]")
    assert "dataset.source=XX is not one of" in refused("dataset=twitch", "dataset.source=XX")


@pytest.fixture
def arxiv(data_dir):
    x, edges, y = random_arrays(0, 600, 8, 3)
    years = 2009 + np.random.default_rng(0).permutation(600) % 12
    helpers.write_arxiv(data_dir / "ogbn_arxiv" / "raw", x, edges, y, years)
    return x, edges, y, years


def test_arxiv_periods_are_scored_on_the_graph_so_far(job, data_dir, arxiv):
    x, edges, y, years = arxiv
    adapting = job("dataset=arxiv", "method.epochs=3", "adapter.steps=2", entry="adapt")
    scenario = adapting.shift(adapting.dataset.load(data_dir, None), adapting.split, 0)
    (nodes,) = scenario.test.targets["2017-2018"].outliers
    papers = nodes.graph.node_ids[nodes.index]
    assert np.array_equal(papers, np.flatnonzero((years == 2017) | (years == 2018)))
    assert np.array_equal(nodes.y, y[papers])
    assert np.array_equal(as_dense(nodes.graph.x), x[years <= 2018])
    assert np.array_equal(nodes.graph.node_ids[nodes.graph.edges.index], edges[:, (years[edges] <= 2018).all(0)])
    assert list(adapting.run()["targets"]) == ["2015-2016", "2017-2018", "2019-2020"]
    assert list(job("dataset=arxiv", *helpers.QUICK_GOLD).run()["targets"]) == ["2018", "2019", "2020"]


def test_reading_arxiv_does_not_let_ogb_ask_pypi(data_dir, arxiv, tmp_path):
    (tmp_path / "outdated.py").write_text("def check_outdated(*_): return False, ''")  # would be found first
    script = (
        "import pathlib, sys; from graphood.data.sources.arxiv import Arxiv;"
        "Arxiv(None, '').load(pathlib.Path('data'), None); print(sys.modules['ogb.version'].check_outdated)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "None\n"


@pytest.mark.parametrize("unknown", [True, False])
def test_elliptic_is_a_graph_a_step_pooled_into_nine_groups(job, data_dir, unknown):
    x, _, kind = random_arrays(0, 49 * 12, 5, 3 if unknown else 2)
    steps, nodes = np.arange(49 * 12) // 12 + 1, np.arange(49 * 12)
    edges = np.stack([nodes, nodes // 12 * 12 + (nodes + 1) % 12])
    ids = helpers.write_elliptic(data_dir, x, edges, np.array(["2", "1", "unknown"])[kind], steps)
    adapting = job("dataset=elliptic", "method.epochs=3", "adapter.steps=1", entry="adapt")
    source = adapting.dataset.load(data_dir, None).only_source
    assert np.array_equal(source.y, np.array([0, 1, UNKNOWN])[kind])
    assert np.array_equal(source.graph.edges.index, edges)
    assert np.array_equal(as_dense(source.graph.x), x)
    metrics = adapting.run()
    assert (metrics["metric"], list(metrics["targets"])[:2], len(metrics["targets"])) == (
        "macro_f1",
        ["17", "18-21"],
        9,
    )
    predictions = pd.read_csv(adapting.output_dir / "predictions.csv")
    assert predictions["node"].tolist() == ids[steps >= 17].tolist()
    assert predictions["graph"].tolist() == steps[steps >= 17].tolist()


def test_facebook_encodes_over_all_schools(job, data_dir):
    rng, infos = np.random.default_rng(0), {}
    for number, name in enumerate(job("dataset=fb100").dataset.schools):
        infos[name] = rng.integers(3, size=(40, 7)).astype(np.uint16)
        infos[name][:, 6] = 100 + number
        links = helpers.adjacency(rng.integers(40, size=(2, 90)), 40)
        helpers.write_mat(data_dir / "facebook100" / f"{name}.mat", A=links + links.T, local_info=infos[name])
    dataset = load(job, data_dir, "dataset=fb100")
    (brown,) = dataset.targets["Brown11"]
    assert brown.graph.num_features == 5 * 3 + 13
    assert np.array_equal(as_dense(brown.graph.x)[:, 3:6].argmax(1), infos["Brown11"][:, 2])
    assert np.array_equal(brown.y, infos["Brown11"][:, 1] == 2)
    metrics = job("dataset=fb100", "method.epochs=3", "adapter.steps=1", entry="adapt").run()
    assert "other schools" in metrics["notes"][0]
    assert list(job("dataset=fb100", *helpers.QUICK_GOLD).run()["targets"]) == ["Brown11", "Columbia2"]


def test_citation_targets_are_the_other_two(job, data_dir):
    for seed, name in enumerate(["acmv9", "citationv1", "dblpv7"]):
        x, edges, y = random_arrays(seed, 60, 9, 5)
        arrays = {"network": helpers.adjacency(edges, 60), "attrb": x.astype(np.uint8), "group": np.eye(5)[y]}
        helpers.write_mat(data_dir / "citation" / f"{name}.mat", **arrays)
    dataset = load(job, data_dir, "dataset=citation", "dataset.source=DBLPv7")
    assert list(dataset.targets) == ["ACMv9", "Citationv1"]
    assert np.array_equal(dataset.only_source.y, y)
    assert np.array_equal(as_dense(dataset.only_source.graph.x), x)
    assert edge_set(dataset.only_source.graph.edges) == set(map(tuple, edges.T.tolist()))


def test_synthetic_has_the_size_and_homophily_asked_for(job, data_dir):
    nodes = load(job, data_dir, "dataset=synthetic", "dataset.degree=12", "dataset.num_classes=4").only_source
    assert len(nodes.graph.edges) / 5000 == pytest.approx(12, rel=0.02)
    assert torch.eq(*nodes.y[nodes.graph.edges.index]).float().mean() == pytest.approx(0.8 + 0.2 / 4, abs=0.02)


@pytest.mark.parametrize(("name", "metric"), [("actor", "accuracy"), ("tolokers", "roc_auc")])
def test_heterophilous_edges_become_undirected(job, data_dir, name, metric):
    x, edges, y = random_arrays(0, 30, 8, 2)
    (data_dir / "heterophilous").mkdir(parents=True)
    np.savez(data_dir / "heterophilous" / f"{name}.npz", node_features=x, node_labels=y, edges=edges.T)
    dataset = load(job, data_dir, f"dataset={name}")
    assert np.array_equal(as_dense(dataset.only_source.graph.x), x)
    assert edge_set(dataset.only_source.graph.edges) == both_ways(edges)
    assert dataset.metric == metric


def test_any_pyg_data_set_by_its_target(job, data_dir, refused):
    dataset = load(job, data_dir, "dataset=pyg", "dataset.data._target_=torch_geometric.datasets.KarateClub")
    assert (dataset.only_source.graph.num_nodes, len(dataset.class_names)) == (34, 4)
    assert [len(nodes) for nodes in dataset.public_split.values()] == [4, 30, 0]
    several = ["dataset.data._target_=torch_geometric.datasets.FakeDataset", "+dataset.data.num_graphs=2"]
    assert "must hold one graph, and holds 2" in refused("dataset=pyg", *several)
