import numpy as np
import pytest
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from graphood.data.neighbours import Neighbours
from graphood.data.sampling import SampledBatches
from graphood.graph import Graph
from graphood.graph.sparse import SparseMatrix
from graphood.jobs.preparation import prepare
from graphood.nn.backbones import GAT, GCN, SAGE, Transformer
from tests.helpers import QUICK_GOLD, SMALL, STOCK, choices, edge_set, random_graph


def numbered(graph):
    """The first feature is the node's number, so that a sample tells where its nodes are from."""
    graph.x[:, 0] = torch.arange(graph.num_nodes)
    return graph


@given(st.integers(0, 999), st.lists(st.integers(1, 4), min_size=1, max_size=3), st.booleans(), st.integers(1, 40))
def test_a_sample_keeps_real_edges_and_all_degrees(seed, fanouts, weighted, typical):
    graph = numbered(random_graph(seed, edges=150, weighted=weighted))
    graph = Graph(graph.x, graph.edges.simple())
    sampler, seeds = Neighbours(graph), torch.tensor([29, 3, 17])
    for _ in range(2):  # the second finds the sampler as the first left it
        sample, places = sampler.sample(seeds, fanouts, typical, np.random.default_rng(seed))
        origin = sample.x[:, 0].long()
        assert torch.equal(origin[places], seeds)
        assert len(origin.unique()) == len(origin) >= sample.edges.typical == min(typical, 30)
        index = sample.edges.index[:, sample.edges.index[0] != sample.edges.index[1]]
        assert len(kept := set(map(tuple, origin[index].T.tolist()))) == index.shape[1]
        assert kept <= edge_set(graph.edges)
        assert index[1].bincount(minlength=1).max() <= max(fanouts)
        assert_close(sample.edges.looped().row_sums(), graph.edges.looped().row_sums()[origin])


@pytest.mark.parametrize("network", [GCN, SAGE, GAT, Transformer])
def test_with_all_edges_kept_the_seeds_logits_are_exact(network):
    graph, backbone, seeds = random_graph(nodes=200, edges=500, weighted=True), network(6, 3).eval(), torch.arange(5)
    graph = Graph(SparseMatrix.from_scipy(scipy.sparse.csr_array(graph.x.numpy())), graph.edges)
    sample, places = Neighbours(graph).sample(seeds, [99, 99], 4, np.random.default_rng(0))
    assert sample.num_nodes < 100
    assert_close(backbone(sample)[places], backbone(graph)[seeds])


def test_a_sampled_mean_is_unbiased():
    graph = random_graph(nodes=12, edges=100)
    sampler, rng, seeds = Neighbours(graph), np.random.default_rng(0), torch.arange(1, 6)
    draws = (sampler.sample(seeds, [2], 1, rng) for _ in range(1500))
    mean = torch.stack([(sample.edges.mean() @ sample.x)[places] for sample, places in draws]).mean(0)
    assert_close(mean, (graph.edges.mean() @ graph.x)[seeds], atol=0.07, rtol=0)


def test_processes_share_out_one_batch(job):
    run = job(*SMALL, "sampling.batch_size=20")
    development = prepare(run).scenario.development
    numbered(development.train[0].graph)

    def seeds(rank, ranks):
        batches = SampledBatches(development, run.sampling, 0).on(torch.device("cpu"), rank, ranks)
        return [batch.graph.x[batch.index, 0].tolist() for batch in batches.take(2)]

    alone, first, second = seeds(0, 1), seeds(0, 2), seeds(1, 2)
    assert [sorted(a + b) for a, b in zip(first, second, strict=True)] == [sorted(one) for one in alone]
    assert set(alone[0]) != set(alone[1])


@pytest.mark.parametrize("options", [["method=gold", *QUICK_GOLD], ["method=fusion"], ["method=nodesafe_pp"]])
def test_sampled_training_is_as_good_as_whole(job, options):
    base = [*SMALL, "dataset.num_nodes=2000", "shift=label", "plots=none", "sampling.batch_size=64", *options]
    base += [] if "method=gold" in options else ["method.epochs=40"]
    whole, sampled = (job(*base, f"sampling.mode={mode}").run() for mode in ("auto", "neighbours"))
    assert sampled["validation"] != whole["validation"]
    assert sampled["mean"]["auroc"] > whole["mean"]["auroc"] - 0.04
    assert sampled["id_score"] > whole["id_score"] - 0.02


@pytest.mark.parametrize("backbone", [name for name in choices("backbone") if name not in STOCK])
def test_a_large_graph_takes_samples_and_scores_in_chunks_to_the_same_result(job, monkeypatch, backbone):
    options = [*SMALL, "method=gnnsafe", "method.epochs=10", f"backbone={backbone}", "plots=none"]
    expected = job(*options, "sampling.mode=neighbours").run()
    for name in ("graph.LARGE", "nn.block.CHUNK", "nn.layers.MANY_ENTRIES", "graph.sparse.MANY_ENTRIES"):
        monkeypatch.setattr(f"graphood.{name}", 100)
    found = job(*options).run()
    assert found["mean"]["auroc"] == pytest.approx(expected["mean"]["auroc"], abs=2e-3)
    assert found["id_score"] == pytest.approx(expected["id_score"], abs=5e-3)
