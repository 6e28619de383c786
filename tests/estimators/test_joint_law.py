"""A fitted model resembles its data, on tables whose conditionals mislead."""

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone

import isingrs as ir
import oracles
import workloads

JOINT = [ir.SparseIsing(), ir.CMIT(), ir.CorrelationThreshold(), ir.PseudoLikelihood()]


def unequal_rows(rng):
    """Some rows are far more active than others, which conditionals take for contagion."""
    return rng.random((4000, 70)) < 0.04 * rng.lognormal(0, 1, (4000, 1))


def rare_class(rng):
    return rng.random((4000, 50)) < np.where(rng.random((4000, 1)) < 0.04, 0.85, 0.06)


def two_wells(rng):
    return (rng.random((2000, 1)) < 0.3) ^ (rng.random((2000, 40)) < 0.03)


def one_hot_groups(rng):
    kind = rng.integers(4, size=3000)
    noisy = [
        np.where(rng.random(3000) < 0.6, kind * group % 5, rng.integers(5, size=3000))
        for group in range(1, 9)
    ]
    return np.hstack([np.eye(5, dtype=bool)[values] for values in noisy])


def best_forest_likelihood(X, edges):
    """The mean log-likelihood of the maximum-likelihood forest among the edges."""
    spins, graph = np.where(X, 1, -1), nx.Graph()
    graph.add_weighted_edges_from((i, j, oracles.information(spins, i, j, ())) for i, j in edges)
    shares = np.clip([X.mean(axis=0), 1 - X.mean(axis=0)], 1e-300, 1)
    return (shares * np.log(shares)).sum() + nx.maximum_spanning_tree(graph).size("weight")


@pytest.mark.parametrize("make", [unequal_rows, rare_class, two_wells, one_hot_groups])
@pytest.mark.parametrize("estimator", JOINT, ids=repr)
def test_the_model_has_the_datas_activity_and_beats_its_forest(estimator, make):
    X = make(np.random.default_rng(0))
    fit = clone(estimator).fit(X)
    found = fit.model_.infer(tolerance=0.003, effort=0.05)
    # The error of the sum is at most the sum of the errors.
    noise = 0 if found.standard_errors is None else 2 * found.standard_errors.sum()
    activity = X.sum(axis=1).mean()
    assert abs(found.marginals.sum() - activity) < 0.05 * activity + noise
    assert fit.report_.method != "forest"
    # The prior costs up to about a nat for each edge, and log Z has its error.
    allowance = len(fit.edges_) / len(X) + 4 * found.log_partition_error + 1e-9
    likelihood = oracles.log_weights(fit.model_, np.where(X, 1, -1)).mean() - found.log_partition
    assert likelihood > best_forest_likelihood(X, fit.edges_.tolist()) - min(allowance, 0.15)


@pytest.mark.parametrize("make", [unequal_rows, rare_class, two_wells, one_hot_groups])
@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.PseudoLikelihood()], ids=repr)
def test_a_covariate_that_explains_nothing_leaves_it_the_datas_activity(estimator, make):
    X, sides = make(np.random.default_rng(0)), [-1.0, 1.0]
    fit = clone(estimator).fit(X, covariates=np.resize(sides, len(X)))
    found = [fit.model_at([side]).infer(tolerance=0.01, effort=0.05) for side in sides]
    activity = np.mean([own.marginals.sum() for own in found])
    assert activity == pytest.approx(X.sum(axis=1).mean(), rel=0.2)


def test_a_rare_class_is_drawn():
    X = rare_class(np.random.default_rng(0))
    drawn = ir.SparseIsing().fit(X).model_.sample(20_000, seed=0) > 0
    # The best pairwise model makes the class more extreme, and a quarter rarer.
    assert (drawn.mean(1) > 0.5).mean() == pytest.approx((X.mean(1) > 0.5).mean(), rel=0.5)


def test_a_ring_is_at_least_as_likely_as_its_path():
    """On one long cycle, the pseudo-likelihood's inefficiency outweighs the last edge."""
    X = ir.IsingModel.random(nx.cycle_graph(300), 0.05, (-2, 2), seed=0).sample(500, seed=0)
    fit = ir.PseudoLikelihood(nx.cycle_graph(300)).fit(X)
    path = ir.MaximumLikelihood(nx.path_graph(300), l2=fit.l2_).fit(X)
    ring_value, path_value = (
        own.model_.log_likelihood(X).sum() - fit.l2_ / 2 * (own.model_.couplings**2).sum()
        for own in (fit, path)
    )
    assert ring_value >= path_value - 1e-3


@pytest.mark.filterwarnings("ignore:constant or empty columns")
@pytest.mark.filterwarnings("ignore:the likelihood's maximum was not reached")
@pytest.mark.filterwarnings("ignore::isingrs.ApproximationWarning")
@pytest.mark.parametrize(("name", "least"), [("cwebkb", -154), ("pumsb_star", -26)])
def test_real_tables_that_break_the_pseudo_likelihood(data_folder, name, least):
    X = workloads.real_table(name)
    model = ir.SparseIsing().fit(X).model_
    found, test = model.infer(effort=0.3), np.where(workloads.real_table(name, "test"), 1, -1)
    assert oracles.log_weights(model, test).mean() - found.log_partition > least
    assert found.marginals.sum() == pytest.approx(np.mean(X) * X.shape[1], rel=0.05)
