"""A user's PyG network on tables. It reads the columns of numbers as they are, in the order of training's file."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from graphood.data.tables.numbers import numbers
from graphood.data.tables.table import Table
from graphood.errors import GraphoodError
from graphood.graph import Graph
from graphood.nn.wrapped import Wrapped

TRAINED_ON = "train_mask"  # the column that marks the nodes which the network was trained on


def network_inputs(table: Table, columns: list[str], order: np.ndarray) -> Tensor:
    """With a last column that marks the nodes that it was trained on, or is 0 if the table does not say."""
    inputs = []
    for name in columns:
        cells = table[table.require(name, "an input of the network")]
        inputs.append(numbers(cells))
        cells.refuse(np.isnan(inputs[-1]), "cannot go to the network, which takes numbers")
    marks = np.zeros(len(table)) if (at := table.find(TRAINED_ON)) is None else np.nan_to_num(numbers(table[at]))
    return torch.from_numpy(np.column_stack([*inputs, marks])[order]).float()


@torch.no_grad()
def network_predictions(
    network: nn.Module, inputs: Tensor, graph: Graph, names: list[str], fitting: bool
) -> pd.DataFrame:
    """Output k is the class k, if classes are numbered from 0, and else the k-th in alphabetical order."""
    if fitting and not inputs[:, -1].any():
        raise GraphoodError(f"to wrap a network, mark the nodes that it was trained on in a column {TRAINED_ON}")
    raw = Graph(inputs[:, :-1].contiguous(), graph.edges)
    chances = Wrapped.around(network, raw)(raw).softmax(dim=1)
    if chances.shape[1] != len(names):
        raise GraphoodError(f"the network has {chances.shape[1]} outputs, and there are {len(names)} classes")
    numbered = [str(number) for number in range(len(names))]
    columns = [f"p_{name}" for name in (numbered if set(names) == set(numbered) else names)]
    frame = pd.DataFrame(chances.numpy(), pd.Index(graph.node_ids, name="node"), columns)
    return frame[(inputs[:, -1] == 0).numpy()] if fitting else frame
