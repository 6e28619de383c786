import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

import isingrs as ir
import oracles
import workloads


def dense_model(n, seed):
    return ir.IsingModel.random(nx.complete_graph(n), (-0.25, 0.4), (-1, 0.3), seed=seed)


def second_moments(states, probabilities):
    """Of a constant and the spins, so the first row holds the means."""
    extended = np.column_stack([np.ones(len(states)), states])
    return extended.T @ (extended * probabilities[:, None])


def moments_of_both(model, spins):
    data = second_moments(spins, np.full(len(spins), 1 / len(spins)))
    return second_moments(*oracles.enumerate_model(model)[:2]), data


@pytest.mark.parametrize("seed", range(3))
def test_an_exact_fit_has_the_datas_moments(seed):
    spins = dense_model(9, seed).sample(2000, seed=seed)
    fit = ir.MaximumLikelihood(l2=0).fit(spins)
    assert (fit.method_, fit.converged_) == ("exact", True)
    assert fit.max_moment_error_ < 1e-3
    assert_allclose(*moments_of_both(fit.model_, spins), atol=2e-6)


def test_the_prior_pulls_each_moment_by_its_coupling():
    spins = dense_model(7, 0).sample(300, seed=0)
    fit = ir.MaximumLikelihood().fit(spins)
    gaps = np.subtract(*moments_of_both(fit.model_, spins))[1:, 1:][tuple(fit.edges_.T)]
    assert fit.l2_ == pytest.approx(ir.PseudoLikelihood().fit(spins).l2_, rel=0.05)
    assert_allclose(300 * gaps, -fit.l2_ * fit.model_.couplings, atol=1e-3)


def test_pairs_that_never_occur_together_get_small_couplings():
    X = np.random.default_rng(0).random((200, 15)) < 0.07
    assert (X.T @ X.astype(int) == 0).any()
    assert abs(ir.MaximumLikelihood().fit(X).model_.couplings).max() < 0.5


def test_a_given_graph_matches_its_own_edges_only():
    spins, ring = dense_model(7, 0).sample(5000, seed=0), nx.cycle_graph(7)
    fit = ir.MaximumLikelihood(ring, l2=0).fit(spins)
    gaps = abs(np.subtract(*moments_of_both(fit.model_, spins)))[1:, 1:]
    assert ir.compare_graphs(fit, ring).edit_distance == 0
    assert gaps[tuple(fit.edges_.T)].max() < 1e-6 < 0.05 < gaps.max()


def test_empty_cells_and_copies_give_finite_parameters_that_match():
    a, b, c = np.random.default_rng(0).random((3, 400)) < 0.3
    spins = np.where(np.stack([a, a, b & ~a, a | c, c], axis=1), 1, -1)
    with pytest.warns(ConvergenceWarning, match="no maximum"):
        fit = ir.MaximumLikelihood(l2=0).fit(spins)
    assert fit.unbounded_edges_.tolist() == [[0, 1], [0, 2], [0, 3], [1, 2], [1, 3], [3, 4]]
    assert not fit.converged_
    assert abs(fit.model_.couplings).max() < 10
    assert_allclose(*moments_of_both(fit.model_, spins), atol=1e-4)


@pytest.mark.parametrize("rows", [300, 20_000])
def test_monte_carlo_is_within_sampling_error_and_says_so(rows):
    spins = dense_model(13, rows).sample(rows, seed=0)
    fit = ir.MaximumLikelihood(method="monte_carlo", l2=1).fit(spins)
    model, data = (m[np.triu_indices(14, 1)] for m in moments_of_both(fit.model_, spins))
    errors = (model - data) / np.sqrt((1 - data**2 + 4 / rows) / rows)
    assert fit.converged_
    assert np.sqrt(np.mean(errors**2)) < 0.7
    assert fit.moment_error_ < 1
    assert (
        fit.model_ == ir.MaximumLikelihood(method="monte_carlo", l2=1, n_jobs=1).fit(spins).model_
    )


@pytest.mark.parametrize("missing", [0, 0.1])
def test_the_prior_does_not_depend_on_the_method(missing):
    table = dense_model(8, 0).sample(1000, seed=0).astype(float)
    table[np.random.default_rng(0).random(table.shape) < missing] = np.nan
    exact, sampled = (ir.MaximumLikelihood(method=m).fit(table) for m in ("exact", "monte_carlo"))
    assert exact.l2_ == sampled.l2_


def test_too_little_effort_is_reported():
    spins = dense_model(13, 0).sample(300_000, seed=0)
    with pytest.warns(ConvergenceWarning, match="standard errors off"):
        fit = ir.MaximumLikelihood(method="monte_carlo", effort=1e-9).fit(spins)
    assert not fit.converged_


def test_gaps_and_pairs_never_seen_together_leave_the_truth_in_reach():
    truth = workloads.mixed(10, 0)
    table = truth.sample(40_000, seed=0).astype(float)
    table[np.random.default_rng(0).random(table.shape) < 0.2] = np.nan
    i, j = next(iter(nx.non_edges(truth.to_networkx())))
    table[::2, i] = table[1::2, j] = np.nan
    fitted = ir.MaximumLikelihood().fit(table).model_
    matrices = [nx.to_numpy_array(model.to_networkx()) for model in (fitted, truth)]
    errors = np.abs(np.subtract(*matrices))
    # Only the prior and the other pairs bear on this pair: its standard error is 0.09.
    assert errors[i, j] < 0.3
    errors[i, j] = errors[j, i] = 0
    assert errors.max() < 0.1
