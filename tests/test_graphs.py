import networkx as nx
import numpy as np
import pytest

import isingrs as ir
from isingrs import graphs


def test_erdos_renyi_joins_every_pair_equally_often():
    draws = [nx.to_numpy_array(graphs.erdos_renyi(6, 2, seed)) for seed in range(1000)]
    assert abs(np.mean(draws, axis=0)[np.triu_indices(6, 1)] - 0.4).max() < 0.06
    assert graphs.erdos_renyi(7, 6).number_of_edges() == 21


def test_small_world_is_a_ring_with_shortcuts():
    graph = graphs.small_world(2000, 3, seed=0)
    assert ir.compare_graphs(graph, nx.cycle_graph(2000)).n_missed == 0
    assert graph.number_of_edges() == pytest.approx(3000, abs=120)


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("shape", [(4, 4), (2, 5), (3, 1, 4)])
def test_lattices_equal_those_of_networkx(shape, periodic):
    expected = nx.grid_graph(shape[::-1], periodic=periodic)
    expected = nx.convert_node_labels_to_integers(expected, ordering="sorted")
    expected.remove_edges_from(list(nx.selfloop_edges(expected)))
    assert nx.utils.edges_equal(graphs.lattice(shape, periodic=periodic).edges, expected.edges)


@pytest.mark.parametrize("girth", [3, 4, 5, 8, 100])
def test_high_girth_graphs_are_connected_and_full(girth):
    graph = graphs.high_girth(40, girth, seed=girth)
    assert nx.is_connected(graph)
    assert nx.girth(graph) >= girth
    assert nx.diameter(graph) < girth - 1


def test_high_girth_stops_at_a_mean_degree():
    assert graphs.high_girth(1000, 6, seed=0, mean_degree=3).number_of_edges() == 1500


@pytest.mark.parametrize("make", [graphs.erdos_renyi, graphs.small_world, graphs.high_girth])
def test_a_seed_fixes_the_graph(make):
    assert list(make(50, seed=1).edges) == list(make(50, seed=1).edges)
    assert list(make(50, seed=1).edges) != list(make(50, seed=2).edges)
    for bad in (
        {"n": 0},
        {"n": 2.5},
        {"n": 10**12},
        {"n": 9, "seed": -1},
        {"n": 9, "mean_degree": -1},
    ):
        with pytest.raises(ValueError, match="must be"):
            make(**bad)
