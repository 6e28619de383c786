import networkx as nx
import numpy as np
import pytest

import isingrs as ir
import workloads


def test_a_given_threshold_cuts_the_absolute_correlation():
    spins = workloads.mixed(60, 0).sample(500, seed=0)
    expected = np.argwhere(np.triu(abs(np.corrcoef(spins.T)) > 0.1, 1))
    assert ir.CorrelationThreshold(0.1).fit(spins).edges_.tolist() == expected.tolist()


def test_the_corrected_threshold_recovers_a_tree_and_the_printed_one_does_not():
    tree = nx.random_labeled_tree(300, seed=0)
    samples = ir.IsingModel.random(tree, 0.3).sample(20_000, seed=0, packed=True)
    eta = np.tanh(0.3) - 2 * np.tanh(0.3) ** 2
    fit = ir.CorrelationThreshold(coupling_range=(0.3, 0.3)).fit(samples)
    assert fit.threshold_ == pytest.approx(np.tanh(0.3) - eta / 2)
    assert ir.compare_graphs(fit, tree).edit_distance == 0
    assert ir.compare_graphs(ir.CorrelationThreshold(eta / 2).fit(samples), tree).n_false > 300


def test_a_wider_range_uses_the_midpoint_and_an_overlapping_one_is_refused():
    fit = ir.CorrelationThreshold(coupling_range=(0.15, 0.3)).fit(np.eye(3))
    assert fit.threshold_ == pytest.approx((np.tanh(0.15) + np.tanh(0.3) ** 2) / 2)
    with pytest.raises(ValueError, match="CMIT"):
        ir.CorrelationThreshold(coupling_range=(0.1, 0.8)).fit(np.eye(3))


def test_the_estimated_range_works_and_withstands_a_copied_column():
    truth = workloads.ferro(500, 3)
    spins = truth.sample(20_000, seed=3)
    fit = ir.CorrelationThreshold().fit(spins)
    assert ir.compare_graphs(fit, truth).f1 > 0.99
    with_copy = ir.CorrelationThreshold().fit(np.column_stack([spins, spins[:, 0]]))
    assert with_copy.threshold_ == pytest.approx(fit.threshold_, rel=0.1)
