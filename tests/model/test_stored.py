"""Models that were saved in each format version, with the scores that they gave then. Never write these files again."""

import pandas as pd
import pytest
import torch

from graphood import Monitor
from graphood.cli import execute
from graphood.data.sources.user_tables import UserTables
from graphood.detect.grasp import identities
from tests.helpers import NO_PYG_LAYERS, ROOT, STOCK

STORED = sorted((ROOT / "tests" / "stored").glob("*/*/model.ckpt"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: "-".join(path.parts[-3:-1]))
def test_a_stored_model_opens_and_scores_as_it_did(path):
    if NO_PYG_LAYERS and path.parent.name in STOCK:
        pytest.skip(NO_PYG_LAYERS)
    tables = (path.parents[1] / "nodes.csv", path.parents[1] / "edges.csv")
    model, then = Monitor.load(path), pd.read_csv(path.with_name("scores.csv"))
    now = model.score(*tables)
    if path.parent.name == "grasp":  # up to version 3 it knew a node by every bit of its features
        detector, graph = model.model.detector, model.model.read(UserTables(*tables))[0].graph
        known = torch.isin(detector.known, identities(graph, detector.loose_bits))
        if not known.all() and torch.backends.cpu.get_cpu_capability() != "AVX512":
            pytest.skip("this processor rounds the features otherwise than the one that wrote the file")
    assert now["score"].tolist() == pytest.approx(then["score"].tolist(), abs=1e-3)
    assert now["prediction"].tolist() == model.adapt(*tables)["before"].tolist() == then["prediction"].tolist()
    if "risk" in then:
        assert now["risk"].tolist() == pytest.approx(then["risk"].tolist(), abs=0.02)  # a tree may vote otherwise
    else:
        assert (now["risk"].isna().all(), now.attrs["verdict"]["status"]) == (True, "unsure")
        assert "needs retraining" in now.attrs["verdict"]["status_text"]


def test_a_stored_model_with_dates_must_be_retrained_for_a_later_export(capsys):
    folder = ROOT / "tests" / "stored" / "version2"
    nodes = pd.read_csv(folder / "nodes.csv", parse_dates=["last seen"])
    for days, status in ((0, 0), (30, 3)):
        nodes.assign(**{"last seen": nodes["last seen"] + pd.Timedelta(days=days)}).to_csv("nodes.csv", index=False)
        files = [
            f"checkpoint={folder / 'gold/model.ckpt'}",
            "dataset.nodes=nodes.csv",
            f"dataset.edges={folder / 'edges.csv'}",
        ]
        assert execute("score", [*files, "fail_on_shift=true"]) == status
        assert ("must be retrained" in capsys.readouterr().out) == bool(days)
