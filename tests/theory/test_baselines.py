"""The baselines that the reproduction compares with."""

import itertools

import networkx as nx
import numpy as np
import pytest

import isingrs as ir
from reproduce import baselines


@pytest.mark.parametrize("seed", range(10))
def test_fewest_errors_is_the_best_of_all_thresholds(seed):
    truth = ir.IsingModel.random(ir.graphs.erdos_renyi(8, 3, seed))
    pairs = np.array(list(itertools.combinations(range(8), 2)))
    is_edge = [pair in truth.edges.tolist() for pair in pairs.tolist()]
    scores = np.random.default_rng(seed).integers(4, size=len(pairs)) + 2.0 * np.array(is_edge)
    best = min(ir.compare_graphs(pairs[scores >= cut], truth).edit_distance for cut in range(7))
    assert baselines.fewest_errors(pairs, scores, truth) == best


def test_tree_union_closes_a_cycle_that_no_neighbourhood_holds():
    ring = nx.cycle_graph(9)
    distances = nx.floyd_warshall_numpy(ring)
    assert ir.compare_graphs(baselines.tree_union(distances, 2), ring).edit_distance == 0
    assert len(baselines.tree_union(distances, 4)) == 8
