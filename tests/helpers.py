"""Small graphs, quick configs, and files in the layouts of the real data sets."""

import gzip
import json
import pickle
import threading
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from http.server import ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import torch

from graphood.config.compose import CONF
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.graph.edges import Edges
from graphood.nn.pyg import require_pyg_layers
from graphood.testing import SMALL as SMALL

ROOT = Path(__file__).resolve().parents[1]
STOCK = ("gatv2", "gcn2", "gin")  # the backbones of PyG's layers
QUICK_GOLD = ["method.warmup.steps=30", "method.rounds=3", "method.imitation.first_steps=5", "method.imitation.steps=3"]


def _without_pyg_layers():
    try:
        require_pyg_layers("this test")
    except GraphoodError as error:
        return str(error)
    return ""


NO_PYG_LAYERS = _without_pyg_layers()
needs_pyg_layers = pytest.mark.skipif(bool(NO_PYG_LAYERS), reason=NO_PYG_LAYERS)


def choices(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml") if not path.stem.startswith("own_"))


def backbones():
    return [pytest.param(name, marks=needs_pyg_layers) if name in STOCK else name for name in choices("backbone")]


def random_graph(seed=0, nodes=30, edges=80, features=6, weighted=False):
    """Directed, with repeated edges and isolated nodes, and one self-loop."""
    rng = torch.Generator().manual_seed(seed)
    index = torch.randint(max(1, nodes - 2), (2, edges), generator=rng)
    index = torch.cat([index[:, index[0] != index[1]], torch.zeros(2, min(edges, 1), dtype=torch.long)], dim=1)
    weight = torch.rand(index.shape[1], generator=rng) + 0.1 if weighted else None
    return Graph(torch.randn(nodes, features, generator=rng), Edges(index, nodes, weight))


def dense_adjacency(edges):
    weight = torch.ones(len(edges)) if edges.weight is None else edges.weight
    return torch.zeros(edges.num_nodes, edges.num_nodes).index_put(tuple(edges.index.flip(0)), weight, accumulate=True)


def edge_set(edges):
    return set(map(tuple, edges.index.T.tolist()))


def random_arrays(seed, nodes, features, classes):
    rng = np.random.default_rng(seed)
    x = (rng.random((nodes, features)) < 0.3).astype(np.float32)
    return x, rng.integers(nodes, size=(2, 4 * nodes)), rng.permutation(nodes) % classes


def adjacency(edges, nodes):
    return scipy.sparse.csr_matrix((np.ones(edges.shape[1]), tuple(edges)), (nodes, nodes))


def write_planetoid(folder, name, x, edges, y, test, protocol=2):
    """Nodes before the first of `test` are known; the test rows are stored in the order of `test`."""
    folder.mkdir(parents=True, exist_ok=True)
    known, onehot, neighbours = min(test), np.eye(y.max() + 1, dtype=np.int32)[y], defaultdict(list)
    for source, target in edges.T.tolist():
        neighbours[source].append(target)
    sparse = scipy.sparse.csr_matrix
    parts = {"y": onehot[:5], "allx": sparse(x[:known]), "ally": onehot[:known], "graph": neighbours}
    for part, value in (parts | {"tx": sparse(x[test]), "ty": onehot[test]}).items():
        (folder / f"ind.{name}.{part}").write_bytes(pickle.dumps(value, protocol))
    np.savetxt(folder / f"ind.{name}.test.index", test, fmt="%d")


def write_npz(path, x, edges, y):
    path.parent.mkdir(parents=True, exist_ok=True)
    matrices = {"attr": scipy.sparse.csr_matrix(x), "adj": adjacency(edges, len(x))}
    parts = ("data", "indices", "indptr", "shape")
    np.savez(path, labels=y, **{f"{name}_{part}": getattr(m, part) for name, m in matrices.items() for part in parts})


def write_twitch(root, name, x, edges, y):
    folder = root / "twitch" / name
    folder.mkdir(parents=True)
    users = pd.DataFrame({"id": np.arange(len(y)) + 900, "mature": y == 1, "new_id": np.arange(len(y))})
    pd.concat([users[::-1], users[:2]]).to_csv(folder / f"musae_{name}_target.csv", index=False)
    pd.DataFrame(edges.T, columns=["from", "to"]).to_csv(folder / f"musae_{name}_edges.csv", index=False)
    games = {str(user): 2 * row.nonzero()[0].tolist() for user, row in enumerate(x)}
    (folder / f"musae_{name}_features.json").write_text(json.dumps(games))


def write_arxiv(folder, x, edges, y, years):
    folder.mkdir(parents=True)
    tables = {"edge": edges.T, "node-feat": x, "node-label": y, "node_year": years}
    for name, table in (tables | {"num-node-list": [len(x)], "num-edge-list": [edges.shape[1]]}).items():
        with gzip.open(folder / f"{name}.csv.gz", "wt") as file:
            pd.DataFrame(table).to_csv(file, header=False, index=False)


def write_elliptic(root, x, edges, classes, steps):
    folder, ids = root / "elliptic" / "raw", np.arange(len(x))[::-1] * 7 + 1000
    folder.mkdir(parents=True)
    features = pd.DataFrame(x, index=pd.MultiIndex.from_arrays([ids, steps]))
    features.to_csv(folder / "elliptic_txs_features.csv", header=False)
    pd.DataFrame(ids[edges.T], columns=["txId1", "txId2"]).to_csv(folder / "elliptic_txs_edgelist.csv", index=False)
    pd.DataFrame({"txId": ids, "class": classes})[::-1].to_csv(folder / "elliptic_txs_classes.csv", index=False)
    return ids


def write_mat(path, **arrays):
    path.parent.mkdir(parents=True, exist_ok=True)
    scipy.io.savemat(path, arrays)


@contextmanager
def serve(handler, tls=None):
    """The address of a server on this machine."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=partial(server.serve_forever, 0.01), daemon=True).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
