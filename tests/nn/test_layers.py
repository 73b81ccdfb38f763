"""Each layer against PyG's, in values and in gradients."""

import pytest
import torch
from torch.testing import assert_close
from torch_geometric import nn as pyg

from graphood.graph.edges import Edges
from graphood.nn import layers
from tests.helpers import needs_pyg_layers, random_graph

pytestmark = needs_pyg_layers


def gcn():
    ours, theirs = layers.GCNLayer(6, 8), pyg.GCNConv(6, 8)
    return ours, theirs, lambda: {"lin.weight": ours.weight.T, "bias": ours.bias}


def sage():
    ours, theirs = layers.SAGELayer(6, 8), pyg.SAGEConv(6, 8)
    return (
        ours,
        theirs,
        lambda: {"lin_l.weight": ours.weight.T[:8], "lin_r.weight": ours.weight.T[8:], "lin_l.bias": ours.bias},
    )


def gat():
    ours, theirs = layers.GATLayer(6, 8, heads=2), pyg.GATConv(6, 4, heads=2)
    return (
        ours,
        theirs,
        lambda: {
            "lin.weight": ours.weight.T,
            "att_src": ours.sender[None],
            "att_dst": ours.receiver[None],
            "bias": ours.bias,
        },
    )


def mixhop():
    ours, theirs = layers.MixHopLayer(6, 8, hops=2, concat=True), pyg.MixHopConv(6, 8, powers=[0, 1, 2])
    return ours, theirs, lambda: {"bias": ours.bias} | {f"lins.{k}.weight": ours.weight.T.chunk(3)[k] for k in range(3)}


def transformer():
    ours, theirs = layers.TransformerLayer(6, 8, heads=2), pyg.TransformerConv(6, 4, heads=2)

    def weights():
        names = ("query", "key", "value", "skip")
        biases = {"lin_query.bias": ours.query_bias, "lin_value.bias": ours.value_bias, "lin_skip.bias": ours.bias}
        return biases | {f"lin_{name}.weight": part for name, part in zip(names, ours.weight.T.chunk(4), strict=True)}

    return ours, theirs, weights


PAIRS = [gcn, sage, gat, mixhop, transformer]


@pytest.mark.parametrize(("pair", "weighted"), [*((pair, False) for pair in PAIRS), (gcn, True), (mixhop, True)])
def test_equal_to_pyg(pair, weighted):
    torch.manual_seed(0)
    graph, (ours, theirs, weights) = random_graph(weighted=weighted), pair()
    for parameter in ours.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    edges, x = graph.edges, graph.x.requires_grad_()
    inputs = [x, *ours.parameters(), *([edges.weight.requires_grad_()] if weighted else [])]
    expected = torch.func.functional_call(theirs, weights(), (x, edges.index, *([edges.weight] if weighted else [])))
    result, upstream = ours(x, edges), torch.randn_like(expected)
    assert_close(result, expected)
    gradients = [torch.autograd.grad(output, inputs, upstream) for output in (result, expected)]
    assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("pair", PAIRS)
@pytest.mark.parametrize("scale", [1, 300])
def test_a_weight_of_zero_drops_the_edge(pair, scale):
    torch.manual_seed(0)
    graph, (layer, *_) = random_graph(), pair()
    kept = torch.rand(len(graph.edges)) < 0.5
    kept[-1] = False  # the self-loop, which must then be replaced as for any node without one
    x = (scale * graph.x).requires_grad_()
    masked = layer(x, graph.edges.reweighted(kept.float()))
    assert_close(masked / scale, layer(x, Edges(graph.edges.index[:, kept], 30)) / scale)
    assert torch.autograd.grad(masked.sum(), x)[0].isfinite().all()
