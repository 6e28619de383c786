import networkx as nx
import numpy as np
import pytest

import isingrs as ir
import workloads
from inference.references import (
    assert_matches,
    plain_belief_propagation,
    small_model,
    small_tree,
    some_evidence,
    truth,
)
from isingrs import ApproximationWarning


@pytest.mark.parametrize("strength", [1.0, 25.0, 50.0, 1000.0])
@pytest.mark.parametrize("damping", [None, 0.5])
def test_exact_on_trees(strength, damping):
    for seed in range(10):
        model = small_tree(seed, strength)
        evidence = some_evidence(model, seed)
        result = model.infer(evidence, method="bp", damping=damping, tolerance=1e-12)
        assert (result.method, result.converged, result.error_bound) == ("bp", True, None)
        assert_matches(result, truth(model, evidence), 1e-8)


def test_close_to_enumeration_on_weak_loops():
    for seed in range(10):
        model = small_model(seed, 0.05)
        evidence = some_evidence(model, seed)
        assert_matches(model.infer(evidence, method="bp"), truth(model, evidence), 5e-3)


def test_follows_the_plain_iteration(backend):
    model = workloads.mixed(3000, 0)
    with pytest.warns(ApproximationWarning, match="did not converge"):
        early = model.infer(method="bp", max_iterations=3)
    assert (early.converged, early.iterations) == (False, 3)
    np.testing.assert_allclose(early.marginals, plain_belief_propagation(model, 3), atol=1e-13)
    for damping in (None, 0.3):
        result = model.infer(method="bp", damping=damping)
        assert result.residual <= 1e-9
        np.testing.assert_allclose(
            result.marginals, plain_belief_propagation(model, 100), atol=1e-8
        )


def test_threads_change_nothing():
    model = workloads.mixed(30_000, 1)
    one, two = (model.infer(method="bp", n_jobs=k) for k in (1, 2))
    assert np.array_equal(one.edge_marginals, two.edge_marginals)
    assert one.log_partition == two.log_partition


def test_oscillation_is_reported_and_damped_by_default():
    model = ir.IsingModel.random(nx.complete_graph(6), -0.5, 0.1)
    with pytest.warns(ApproximationWarning):
        undamped = model.infer(method="bp", damping=0)
    assert undamped.residual > 0.1
    assert "NOT CONVERGED" in repr(undamped)
    assert model.infer(method="bp").converged


def test_heavy_damping_is_not_mistaken_for_convergence():
    with pytest.warns(ApproximationWarning):
        small_tree(0).infer(method="bp", damping=0.999, tolerance=0.01, max_iterations=50)


@pytest.mark.filterwarnings("ignore::isingrs.model.answers.ApproximationWarning")
@pytest.mark.parametrize("size", [50.0, 1e12])
def test_no_overflow_with_strong_loops(size):
    model = ir.IsingModel.random(nx.complete_graph(20), size, size, mixed_signs=True, seed=0)
    result = model.infer(method="bp", max_iterations=50)
    assert np.isfinite(result.log_partition)
    np.testing.assert_allclose(result.edge_marginals.sum(axis=(1, 2)), 1)
