"""The default fit on made-up tables, against what an engineer would write with scikit-learn."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import quantile_transform

from benchmarks.timing import report, seconds
from graphood import Monitor
from graphood.data.dataset import Nodes
from graphood.data.sources.synthetic import Synthetic


def by_hand(nodes: Nodes, labelled: np.ndarray) -> None:
    """Two regressions and a forest on a node's columns and its neighbours' means. The best is fitted again."""
    own = quantile_transform(nodes.graph.x.numpy(), n_quantiles=100)
    x, y = np.hstack([own, nodes.graph.edges.mean().to_scipy() @ own])[labelled], nodes.y.numpy()[labelled]
    cut = 4 * len(y) // 5
    models = [LogisticRegression(alpha=alpha, max_iter=200) for alpha in (1, 0.1)]
    models.append(ExtraTreesClassifier(200, min_samples_leaf=2, max_features=0.3))
    max(models, key=lambda model: model.fit(x[:cut], y[:cut]).score(x[cut:], y[cut:])).fit(x, y)


def main() -> None:
    for rows, repeats in ((3000, 3), (100_000, 1)):
        nodes = Synthetic(rows, 10, 32, 8, 0.6, 1.0).load(Path(), np.random.default_rng(0)).only_source
        labelled, ends = np.arange(rows) % 5 > 0, nodes.graph.edges.index.numpy().T
        table = pd.DataFrame(nodes.graph.x.numpy()).add_prefix("x").assign(label=np.where(labelled, nodes.y, np.nan))
        tables = table.reset_index(names="id"), pd.DataFrame(ends, columns=["source", "target"])
        ours = seconds(partial(Monitor.fit, *tables, label="label"), repeats)
        report(f"fit on {rows:,} rows", ours, "scikit-learn", seconds(partial(by_hand, nodes, labelled), repeats))
