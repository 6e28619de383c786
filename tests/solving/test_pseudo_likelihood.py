import networkx as nx
import numpy as np
import pandas as pd
import pytest

import isingrs as ir
import oracles
import workloads
from isingrs._utils.runner import running


def gradient(model, spins, l2):
    """Of the objective in J and in h."""
    i, j = model.edges.T
    couplings = np.zeros((model.n_variables,) * 2)
    couplings[i, j] = couplings[j, i] = model.couplings
    residuals = np.tanh(spins @ couplings + model.fields) - spins
    products = residuals.T @ spins
    return np.r_[products[i, j] + products[j, i] + 2 * l2 * model.couplings, residuals.sum(axis=0)]


def on_graph(X, edges):
    samples = ir.PackedSamples(X)
    with running() as runner:
        pairs = np.array(edges, np.int64).reshape(-1, 2)
        native = ir._core.fit_on_graph(runner, samples, pairs)["model"]
    return ir.IsingModel._wrap(native, samples._variables)


@pytest.mark.parametrize(
    "graph", [nx.cycle_graph(70), nx.wheel_graph(70), nx.gnp_random_graph(70, 0.4, 0), None]
)
def test_the_fit_is_a_stationary_point(graph):
    spins = workloads.mixed(70, 0).sample(200, seed=0)
    fit = ir.PseudoLikelihood(graph, l2=3).fit(spins)
    assert fit.converged_ and fit.l2_ == 3
    assert len(fit.edges_) == (70 * 69 // 2 if graph is None else graph.number_of_edges())
    assert np.abs(gradient(fit.model_, spins, 3)).max() < 5e-3


@pytest.mark.parametrize("complete", [False, True])
def test_standard_errors_match_the_spread_of_estimates(loopy, complete):
    estimator = ir.PseudoLikelihood(None if complete else loopy, l2=0)
    estimates, errors = [], []
    for X in np.split(loopy.sample(300 * 2000, seed=0), 300):
        fit = estimator.fit(X)
        estimates.append(np.r_[fit.model_.couplings, fit.model_.fields])
        errors.append(np.r_[fit.standard_errors_, fit.field_standard_errors_])
    ratios = np.std(estimates, axis=0) / np.mean(errors, axis=0)
    assert ratios.mean() == pytest.approx(1, abs=0.05)
    assert ratios.min() > 0.8 and ratios.max() < 1.2


@pytest.mark.parametrize("spread", [0.03, 0.1])
def test_the_chosen_ridge_is_the_precision_of_the_couplings(spread):
    edges = list(nx.complete_graph(30).edges)
    couplings = np.random.default_rng(0).normal(0, spread, len(edges))
    X = ir.IsingModel(edges, couplings, np.zeros(30)).sample(3000, seed=0)
    assert ir.PseudoLikelihood().fit(X).l2_ == pytest.approx(spread**-2, rel=0.3)


def test_missing_cells_add_no_bias_where_rows_are_ample():
    chain = ir.IsingModel([(0, 1), (1, 2), (2, 3)], 0.8, np.zeros(4))
    X = chain.sample(100_000, seed=0).astype(float)
    X[np.random.default_rng(0).random(X.shape) < 0.3] = np.nan
    couplings = ir.PseudoLikelihood().fit(X).model_.couplings
    assert couplings == pytest.approx([0.8, 0, 0, 0.8, 0, 0.8], abs=0.04)


def test_missing_cells_add_little_bias_where_no_row_is_complete():
    ring = ir.IsingModel.random(nx.cycle_graph(40), 0.7)
    X = ring.sample(20_000, seed=0).astype(np.float32)
    X[np.random.default_rng(0).random(X.shape) < 0.3] = np.nan
    couplings = ir.PseudoLikelihood().fit(X).model_.to_binary()[0] / 4
    # Filled gaps would move a fifth of each coupling to the pairs two steps apart.
    assert np.diag(couplings, 1).mean() == pytest.approx(0.7, abs=0.03)
    assert np.diag(couplings, 2).mean() == pytest.approx(0, abs=0.03)


def test_copies_of_a_column_are_joined_to_it_alone(loopy):
    X = loopy.sample(2000, seed=0)
    fit = ir.PseudoLikelihood().fit(np.c_[X, X[:, 3], -X[:, 3]])
    is_core = fit.edges_[:, 1] < 10
    assert fit.edges_[~is_core].tolist() == [[3, 10], [3, 11]]
    plain = ir.PseudoLikelihood().fit(X)
    assert fit.model_.couplings[is_core] == pytest.approx(plain.model_.couplings, abs=1e-3)
    assert fit.standard_errors_[is_core] == pytest.approx(plain.standard_errors_, abs=1e-4)
    marginals = plain.model_.infer().marginals
    expected = [*marginals, marginals[3], 1 - marginals[3]]
    assert fit.model_.infer().marginals == pytest.approx(expected, abs=1e-3)


def test_a_graph_is_read_by_name(loopy):
    frame = pd.DataFrame(loopy.sample(500, seed=0), columns=list("abcdefghij"))
    fit = ir.PseudoLikelihood([("j", "b"), ("a", "c")]).fit(frame)
    assert fit.edges_.tolist() == [[0, 2], [1, 9]]
    assert ir.PseudoLikelihood(fit).fit(frame).model_ == fit.model_


def test_limits_are_stated():
    rng = np.random.default_rng(0)
    with pytest.raises(AttributeError, match="400 variables"):
        _ = ir.PseudoLikelihood(l2=1e4).fit(rng.random((40, 410)) < 0.5).standard_errors_
    with pytest.raises(MemoryError, match="complete graph on 300000 variables"):
        ir.PseudoLikelihood().fit(np.tile([[True], [False]], 300_000))
    for l2 in (-1, "cv", None):
        with pytest.raises(ValueError, match="l2"):
            ir.PseudoLikelihood(l2=l2).fit([[0, 1], [1, 0]])


def test_a_learned_graph_gets_a_model_with_the_moments_of_the_data():
    edges = [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5), (5, 6)]
    truth = ir.IsingModel.random(nx.Graph(edges), (-0.8, 0.8), (-0.7, 0.7), seed=0)
    X = truth.sample(50_000, seed=0)
    states, probabilities, _ = oracles.enumerate_model(on_graph(X, edges))
    i, j = np.array(edges).T
    assert probabilities @ states == pytest.approx(X.mean(axis=0), abs=2e-3)
    expected = (X[:, i] * X[:, j]).mean(axis=0)
    assert probabilities @ (states[:, i] * states[:, j]) == pytest.approx(expected, abs=2e-3)


def test_a_chain_of_copies_holds_together():
    X = np.tile(np.random.default_rng(0).random((1000, 1)) < 0.2, 8)
    _, probabilities, _ = oracles.enumerate_model(on_graph(X, list(nx.path_graph(8).edges)))
    assert probabilities[[0, -1]] == pytest.approx([1 - X.mean(), X.mean()], abs=0.01)


def test_constant_and_empty_columns_get_sensible_fields():
    X = np.c_[np.arange(50) % 2, np.zeros(50), np.ones(50), np.full(50, np.nan)]
    fields = on_graph(X, []).fields
    assert fields == pytest.approx([0, -np.log(100) / 2, np.log(100) / 2, 0])
