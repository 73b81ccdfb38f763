"""Past `memory_limit`, arrays go to disk and tables are read in batches. No result may change."""

import errno
import gzip
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from graphood import GraphoodError, Monitor
from graphood.cli import execute
from graphood.data.example import export
from graphood.data.sources.user_tables import UserTables
from graphood.graph import disk
from graphood.graph.budget import limited, make_room
from graphood.graph.edges import Edges
from graphood.graph.features import as_dense
from graphood.graph.rows import selected
from tests.helpers import QUICK_GOLD, dense_adjacency, random_graph

TIGHT = ["memory_limit=1MB"]


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a small graph has many blocks, and arrays that count as large."""
    for name, value in {
        "graph.disk.BLOCK": 700,
        "graph.sparse.ROWS": 900,
        "graph.disk.LARGE": (2**18, 2**18),
        "data.tables.links.PART": 3000,
        "data.tables.table.PART": 3000,
        "data.tables.stacking.ENTRIES": 1,
        "data.tables.stacking.FEWEST_ROWS": 500,
    }.items():
        monkeypatch.setattr(f"graphood.{name}", value)


def is_mapped(tensor):
    maps = [one for one in psutil.Process().memory_maps(grouped=False) if str(Path.cwd()) in one.path]
    ranges = ([int(end, 16) for end in one.addr.split("-")] for one in maps)
    return any(first <= tensor.data_ptr() < end for first, end in ranges)


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux lists a process's maps")
def test_large_results_lie_in_nameless_files_and_equal_those_in_memory(small_blocks):
    x, rows = torch.randn(3000, 40), torch.randint(3000, (4000,))
    calls = [
        lambda: x @ x[:40],
        lambda: (x.T * 2).softmax(dim=0),
        lambda: torch.cat([x, x], dim=1),
        lambda: x[rows].double(),
        lambda: x[x > -2],
        lambda: torch.full((10**5,), 3),
        lambda: x.sort(dim=0).indices,
    ]
    with limited(10**6, Path("scratch")):
        assert not is_mapped(calls[0]())
        make_room(10**7, "this", "do less")
        results = [call() for call in calls]
        assert all(map(is_mapped, results))
        assert not list(Path("scratch").iterdir())
    assert all(torch.equal(result, call()) for result, call in zip(results, calls, strict=True))


def test_a_map_is_used_again_only_once_no_view_of_it_is_left():
    store = disk.Scratch(Path(), 1)
    view = torch.from_numpy(store.array(8192).view(np.float32))[5:].fill_(1)
    store.array(8192)[:] = 0
    assert view.all()
    address = store.array(8192).ctypes.data
    assert store.array(8000).ctypes.data == address


@given(seed=st.integers(0, 999), count=st.integers(0, 90), weighted=st.booleans())
def test_edges_in_blocks_on_disk_equal_dense_formulas(tmp_path_factory, seed, count, weighted):
    edges = random_graph(seed, 12, count, weighted=weighted).edges
    largest = torch.zeros(144).scatter_reduce(0, edges.index[1] * 12 + edges.index[0], edges.weights, "amax")
    expected = largest.view(12, 12).maximum(largest.view(12, 12).T).fill_diagonal_(0)
    with pytest.MonkeyPatch.context() as patch, limited(1, tmp_path_factory.getbasetemp()):
        for name in ("disk.BLOCK", "sparse.ROWS", "sparse.MANY_ENTRIES"):
            patch.setattr(f"graphood.graph.{name}", 5)
        make_room(10, "this", "do less")
        both, mask = edges.undirected(), edges.index[0] > 4
        assert torch.equal(both.adjacency().to_dense(), expected)
        assert torch.equal(both.looped().to_dense(), expected + torch.eye(12))
        scale = (expected.sum(dim=1) + 1).rsqrt()
        assert torch.allclose(both.symmetric().to_dense(), scale[:, None] * (expected + torch.eye(12)) * scale)
        assert torch.allclose(edges.adjacency() @ torch.eye(12), dense_adjacency(edges))
        assert torch.equal(selected(edges.index, mask), edges.index[:, mask])
        assert Edges(both.index, 12).is_symmetric
        assert not Edges(torch.cat([both.index, torch.tensor([[1], [2]])], dim=1), 12).is_symmetric


def write_week(week, ending="csv"):
    nodes, edges = export(week)
    for name, frame in (("nodes", nodes.sample(frac=1, random_state=0)), ("edges", edges)):
        getattr(frame, f"to_{ending}")(f"{name}{week}.{ending}", index=False)
    return [f"dataset.nodes=nodes{week}.{ending}", f"dataset.edges=edges{week}.{ending}"]


def test_train_score_and_auto_give_the_same_files_on_disk(request):
    def month(folder, *limit):
        training = [*write_week(0), "dataset.label=topic", "method.epochs=10", "logger=none"]
        assert execute("train", [*training, *limit, f"output_dir={folder}/0"]) == 0
        scoring = [f"checkpoint={folder}/0/model.ckpt", *write_week(4), "adapter=auto"]
        assert execute("score", [*scoring, *limit, f"output_dir={folder}/4"]) == 0
        verdict = pd.read_json(f"{folder}/4/metrics.json", typ="series")["verdict"]
        return [Path(folder, week, "scores.csv").read_text() for week in "04"], verdict

    in_memory = month("memory")
    assert not Path("cache").exists()
    request.getfixturevalue("small_blocks")
    assert month("disk", *TIGHT) == in_memory
    assert not list(Path("cache").iterdir())


def test_sampled_gold_is_the_same_on_disk(job, small_blocks):
    options = ["dataset=synthetic", "dataset.num_nodes=600", "sampling.mode=neighbours", *QUICK_GOLD]
    assert job(*options).run()["mean"] == job(*options, *TIGHT).run()["mean"]


def read(nodes, edges, limit=None, **options):
    with limited(limit):
        dataset = UserTables(Path(nodes), Path(edges), label="topic", **options).load(Path(), None)
    graph = dataset.only_source.graph
    return as_dense(graph.x).tolist(), graph.edges.index.tolist(), graph.node_ids.tolist(), dataset.dropped_edges


def test_packed_files_and_folders_of_parts_read_as_one_file(request):
    nodes, edges = export(0)
    nodes["region"] = np.where(nodes.index % 2, "north", "south")
    nodes.to_csv("nodes.csv", index=False)
    edges.to_csv("edges.csv", index=False)
    expected = read("nodes.csv", "edges.csv")
    request.getfixturevalue("small_blocks")
    Path("nodes.gz").write_bytes(gzip.compress(Path("nodes.csv").read_bytes()))
    Path("edges.txt").write_text(edges.to_csv(index=False, sep=" "))
    nodes.to_parquet("nodes", partition_cols=["region"], index=False)
    Path("edges").mkdir()
    Path("edges/_SUCCESS").touch()
    for number in range(3):
        edges[number::3].to_parquet(f"edges/part-{number}.parquet", index=False)
    for limit in (None, 10**6):
        assert read("nodes", "edges", limit) == read("nodes.gz", "edges.txt", limit) == expected
    edges.iloc[:5, :1].to_parquet("edges/part-9.parquet", index=False)
    with pytest.raises(GraphoodError, match=f"part-9.parquet and .* only one has {edges.columns[1]}"):
        read("nodes", "edges")


def test_a_fault_in_a_later_batch_names_its_row(small_blocks):
    nodes, edges = export(0)
    nodes.to_csv("nodes.csv", index=False)
    edges.iloc[[3500, -1], 1] = "nobody"
    edges.to_csv("edges.csv", index=False)
    with pytest.raises(GraphoodError, match=r"row 3502, .*'nobody' is not the id"):
        read("nodes.csv", "edges.csv", 10**6)
    assert read("nodes.csv", "edges.csv", 10**6, unknown_ids="drop")[-1] == 2


def test_results_as_parquet_hold_what_the_csv_file_does():
    Monitor.fit(*export(0), label="topic", classifier="backbone", options={"method.epochs": 5}).save("model.ckpt")
    scoring = ["checkpoint=model.ckpt", *write_week(2, "parquet")]
    assert execute("score", [*scoring, "output_dir=a", "output_format=parquet"]) == 0
    assert execute("score", [*scoring, "output_dir=b", "previous=a"]) == 0
    stored, text = pd.read_parquet("a/scores.parquet"), pd.read_csv("b/scores.csv", keep_default_na=False)
    assert (text.pop("newly_flagged").sum(), text["flagged"].sum() > 0) == (0, True)
    assert stored.pop("candidates").map(list).tolist() == text.pop("candidates").map(json.loads).tolist()
    pd.testing.assert_frame_equal(stored, text, check_dtype=False, atol=1e-5)


def test_a_disk_that_fills_up_or_cannot_be_used_is_one_line(refused, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    Path("file").touch()
    assert "scratch_dir=file, which cannot be made" in refused("dataset=synthetic", *TIGHT, "scratch_dir=file")
    assert "memory_limit=lots" in refused("memory_limit=lots")
    if psutil.LINUX:
        monkeypatch.setattr(os, "posix_fallocate", full)
        assert "is full" in refused("dataset=synthetic", *TIGHT)


def test_a_large_graph_is_passed_once_and_its_planted_faults_share_a_copy(job, monkeypatch):
    monkeypatch.setattr("graphood.graph.LARGE", 1000)
    options = ["dataset=synthetic", "dataset.num_nodes=2000", "method=fusion", "shift=none", "method.epochs=20"]
    options.append("dataset.separation=5")
    once = job(*options).run()
    assert [row["auroc"] > 0.85 for row in once["planted"].values()] == [True] * 4
    for module in ("model.training", "detect.fusion.detector"):
        monkeypatch.setattr(f"graphood.{module}.settle", lambda *_: None)
    again = job(*options).run()
    assert (again["planted"], again["verdict"]) == (once["planted"], once["verdict"])
