import pickle

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import isingrs as ir


def test_edges_keep_their_order_with_the_lower_end_first():
    model = ir.IsingModel([(2, 1), ("a", "c")], [0.5, -1], [0, 0.1, 0.2], names="abc")
    assert model.edges.tolist() == [[1, 2], [0, 2]]
    assert model.couplings.tolist() == [0.5, -1]
    assert model.names == ("a", "b", "c")


def test_a_model_is_immutable():
    fields = np.zeros(2)
    model = ir.IsingModel([(0, 1)], 0.3, fields)
    fields[0] = 1
    assert model.fields.tolist() == [0, 0]
    with pytest.raises(ValueError, match="read-only"):
        model.couplings[0] = 1
    with pytest.raises(AttributeError, match="immutable"):
        model.fields = fields


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([(0, 2)], [1], [0, 0]), "out of range"),
        (([(0, -1)], [1], [0, 0]), "out of range"),
        (([(1, 1)], [1], [0, 0]), "itself"),
        (([(0, 1), (1, 0)], [1, 1], [0, 0]), "twice"),
        (([(0, 1)], [1, 2], [0, 0]), "1 edges but 2 couplings"),
        (([(0, 1)], [np.nan], [0, 0]), "finite"),
        (([(0, 1)], [1], [0, np.inf]), "finite"),
        (([(0, 1, 2)], [1], [0, 0, 0]), "pairs"),
        (([], [], []), "one entry per variable"),
        (([], [], [0, 0], ["a", "a"]), "duplicate names: 'a'"),
        (([], [], [0, 0], ["a"]), "1 names for 2"),
    ],
)
def test_bad_models_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        ir.IsingModel(*arguments)


def test_random_parameters_fill_their_ranges_and_follow_the_seed():
    graph = ir.graphs.erdos_renyi(500, 3, seed=0)
    model = ir.IsingModel.random(graph, (0.2, 0.5), (-1, 0), mixed_signs=True, seed=1)
    assert ir.compare_graphs(model, graph).edit_distance == 0
    assert 0.2 <= abs(model.couplings).min() < 0.21 < 0.49 < abs(model.couplings).max() <= 0.5
    assert 0.4 < (model.couplings > 0).mean() < 0.6
    assert -1 <= model.fields.min() < model.fields.max() <= 0
    assert model == ir.IsingModel.random(graph, (0.2, 0.5), (-1, 0), mixed_signs=True, seed=1)
    assert model != ir.IsingModel.random(graph, (0.2, 0.5), (-1, 0), mixed_signs=True, seed=2)


@pytest.mark.parametrize(
    "graph", [nx.grid_2d_graph(3, 2), nx.Graph([(2, 0), (1, 2)]), nx.Graph([(7, 1)])]
)
def test_networkx_and_pickle_round_trips(graph):
    model = ir.IsingModel.random(graph, fields=(-1, 1), seed=0)
    assert nx.utils.edges_equal(model.to_networkx().edges, graph.edges)
    assert ir.IsingModel.from_networkx(model.to_networkx()) == model
    assert pickle.loads(pickle.dumps(model)) == model


def test_integer_nodes_are_their_own_indices():
    model = ir.IsingModel.random(nx.Graph([(2, 0), (1, 2)]))
    assert model.names is None
    assert_array_equal(model.edges, [[0, 2], [1, 2]])


def test_a_graph_without_couplings_is_refused():
    with pytest.raises(ValueError, match="no attribute 'weight'"):
        ir.IsingModel.from_networkx(nx.path_graph(3))


def test_the_offset_counts_in_equality_and_survives_pickling():
    bqm = ir.IsingModel([(0, 1)], [0.5], [0, 0]).to_dimod()
    plain = ir.IsingModel.from_dimod(bqm)
    bqm.offset = 2.0
    shifted = ir.IsingModel.from_dimod(bqm)
    assert plain != shifted == pickle.loads(pickle.dumps(shifted))
