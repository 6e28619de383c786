import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

import isingrs as ir
import oracles
import workloads


def greedy_rule(weights, girth, threshold):
    graph = nx.empty_graph(len(weights))
    pairs = np.argwhere(np.triu(weights >= threshold, 1)).tolist()
    for i, j in sorted(pairs, key=lambda pair: -weights[pair[0], pair[1]]):
        if j not in nx.single_source_shortest_path_length(graph, i, cutoff=girth - 2):
            graph.add_edge(i, j)
    return graph


@pytest.mark.parametrize("girth", [3, 4, 5, 8])
@pytest.mark.parametrize(("n", "threshold"), [(25, 0), (150, 0), (150, 0.002)])
def test_the_edges_are_those_of_the_plain_greedy_rule(n, threshold, girth):
    samples = workloads.mixed(n, n).sample(3000, seed=girth, packed=True)
    expected = greedy_rule(samples.mutual_information_matrix(), girth, threshold)
    fit = ir.ExtendedChowLiu(girth, threshold=threshold).fit(samples)
    assert ir.compare_graphs(fit, expected).edit_distance == 0


def test_a_girth_above_n_gives_chow_liu():
    spins = workloads.mixed(40, 0).sample(2000, seed=0)
    assert ir.ExtendedChowLiu(41).fit(spins).model_ == ir.ChowLiu().fit(spins).model_


@pytest.mark.parametrize("bound", [0.1, 0.4, 5])
def test_on_a_tree_clipping_is_box_constrained_maximum_likelihood(bound):
    tree = nx.random_labeled_tree(7, seed=0)
    truth = ir.IsingModel.random(tree, (0.2, 1), (-0.8, 0.8), mixed_signs=True, seed=0)
    spins = oracles.draw_by_enumeration(truth, 4000, 0)
    model = ir.ExtendedChowLiu(8, bound, threshold=0, smoothing=0).fit(spins).model_

    def features(states):
        return np.hstack([states[:, model.edges[:, 0]] * states[:, model.edges[:, 1]], states])

    table, target = features(oracles.all_states(7)), features(spins).mean(axis=0)

    def loss(theta):
        log_partition = np.logaddexp.reduce(table @ theta)
        return log_partition - target @ theta, np.exp(
            table @ theta - log_partition
        ) @ table - target

    box = [(-bound, bound)] * 6 + [(None, None)] * 7
    best = minimize(loss, np.zeros(13), jac=True, bounds=box, tol=1e-15).x
    assert_allclose(np.concatenate([model.couplings, model.fields]), best, atol=1e-6)


def test_the_data_is_a_fixed_point_of_belief_propagation():
    spins = workloads.mixed(60, 1).sample(3000, seed=1)
    model = ir.ExtendedChowLiu(5, smoothing=0).fit(spins).model_
    assert len(model.edges) > 60
    assert_allclose(model.infer(method="bp").marginals, (spins > 0).mean(axis=0), atol=1e-7)


@pytest.mark.parametrize("girth", [5, 8, 100])
def test_auto_finds_the_cycles_of_any_girth(girth):
    graph = ir.graphs.high_girth(60, girth, seed=girth, mean_degree=2.6)
    truth = ir.IsingModel.random(graph, (0.3, 0.45), (-0.1, 0.1), mixed_signs=True, seed=0)
    fits = [ir.ExtendedChowLiu().fit(truth.sample(20_000, seed=seed)) for seed in range(7)]
    assert all(ir.compare_graphs(fit, graph).n_missed == 0 for fit in fits)
    # One false edge, which the significance level allows now and then, shortens the girth.
    assert sum(fit.girth_ == min(girth, 61) for fit in fits) >= 3


def test_auto_rejects_cycles_that_would_move_the_mass_away_from_the_data(data_folder):
    train, test = (workloads.real_table("plants", part)[:, 1:] for part in ("train", "test"))
    forest = ir.ChowLiu().fit(train).score(test)
    assert ir.ExtendedChowLiu(8).fit(train).score(test) < forest - 5
    assert ir.ExtendedChowLiu().fit(train).score(test) >= forest
