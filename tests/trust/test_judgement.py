"""The draw, the interval, the sets and the split: each keeps its promise over seeded trials."""

import numpy as np
import pytest
import torch

from graphood.data.dataset import Nodes
from graphood.data.split import Splitter, lots
from graphood.trust.draw import draw, drawn_part
from graphood.trust.estimate import Estimate
from graphood.trust.risk import candidates
from tests.helpers import random_graph


def test_a_draw_is_even_nested_and_fair():
    places, counts = torch.randperm(300, generator=torch.Generator().manual_seed(0)), torch.zeros(300)
    for salt in range(300):
        own = lots(np.arange(300), salt)
        drawn = draw(places, own, 50)
        assert len(drawn.unique()) == 50
        assert set((16 * places[drawn] // 300).bincount().tolist()) <= {2, 3, 4}
        counts[drawn] += 1
    assert 25 < counts.min() < counts.max() < 80
    assert torch.equal(draw(places, own, 20), drawn[:20])
    assert sorted(draw(places, own, 999).tolist()) == list(range(300))


@pytest.mark.parametrize("size", [200, 5000])
def test_only_our_draw_counts_as_one(size):
    places, own = torch.arange(size), lots(np.arange(size), 0)
    drawn = draw(places, own, 50)

    def counted(*rows):
        return int(
            drawn_part(torch.zeros(size, dtype=torch.bool).index_fill(0, torch.cat(rows), True), places, own).sum()
        )

    assert (counted(drawn), counted(drawn[:20]), counted(drawn[torch.arange(50) % 5 > 0])) == (50, 20, 40)
    assert counted(places[:50]) == counted(places[::4]) == 0
    assert 50 <= counted(drawn, places[:15]) <= 52


@pytest.mark.parametrize("change", [0, 1])
@pytest.mark.parametrize("truth", [0.8, 0.65, 0.4])
def test_answers_give_an_interval_that_covers_however_wrong_the_estimate_was(truth, change):
    rng, before, stated = (
        torch.Generator().manual_seed(0),
        Estimate.unlabelled(0.8, 0.01, change, 0).doubted(),
        torch.full((50,), 0.8),
    )
    answers = torch.rand(200, 50, generator=rng) < truth
    low, high = np.transpose([before.given(right, stated, 0.8, 9999, True).interval(0.9) for right in answers])
    assert np.mean((low <= truth) & (truth <= high)) > 0.82
    assert np.mean(high - low) < 0.27


@pytest.mark.parametrize(
    ("value", "change", "status"),
    [(0.84, 0, "holds"), (0.85, 1, "unsure"), (0.77, 0, "degraded"), (0.6, 1, "degraded")],
)
def test_the_status(value, change, status):
    assert Estimate.unlabelled(value, 0.01, change, 0).status(0.85, 1e-3) == status


@pytest.mark.parametrize("coverage", [0.8, 0.95])
def test_candidates_cover(coverage):
    torch.manual_seed(0)
    chances = torch.randn(20_000, 6).softmax(dim=1)
    y = (chances**3).multinomial(1)
    sets = candidates(chances[5000:], chances.gather(1, y)[:5000, 0], coverage)
    assert sets.gather(1, y[5000:]).double().mean() == pytest.approx(coverage, abs=0.015)


def test_one_more_label_moves_few_nodes():
    graph, y = random_graph(nodes=400), torch.arange(400) % 3
    first, second = (Splitter().by_node([Nodes.of(graph, y)[at:]], {}, np.random.default_rng(0)) for at in (1, 0))
    for name, (nodes,) in vars(first).items():
        assert len(set(nodes.index.tolist()) - set(getattr(second, name)[0].index.tolist())) <= 2
