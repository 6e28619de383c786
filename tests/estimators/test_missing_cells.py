"""Gaps that depend on what was seen bias neither graphs nor parameters."""

import networkx as nx
import numpy as np
import pytest
from scipy import optimize
from scipy.special import logsumexp
from sklearn.base import clone

import isingrs as ir
import oracles
import workloads


def observed_maximum(table, edges):
    """J and h at the maximum of the likelihood of the seen cells, by enumeration."""
    states = oracles.all_states(table.shape[1])
    features = np.c_[states[:, edges].prod(axis=2), states].astype(float)
    rows, counts = np.unique(np.nan_to_num(table), axis=0, return_counts=True)
    fits = (rows[:, None] * states >= 0).all(axis=2)

    def loss(parameters):
        logs = features @ parameters
        return counts @ (logsumexp(logs) - logsumexp(logs, b=fits, axis=1)) / counts.sum()

    return optimize.minimize(loss, np.zeros(features.shape[1]), tol=1e-7).x


def follow_up_questions():
    """The last two are asked only after a yes to one of the first two."""
    truth = ir.IsingModel.random(nx.complete_graph(4), 0.35, -0.3)
    table = truth.sample(20_000, seed=0).astype(float)
    table[(table[:, :2] < 0).all(axis=1), 2:] = np.nan
    return table


@pytest.mark.parametrize(
    "estimator",
    [ir.SparseIsing(), ir.CMIT(), ir.PseudoLikelihood(), ir.MaximumLikelihood()],
    ids=repr,
)
def test_skipped_questions_give_the_maximum_of_the_observed_likelihood(estimator):
    table = follow_up_questions()
    model = clone(estimator).fit(table).model_
    assert len(model.edges) == 6
    expected = observed_maximum(table, model.edges)
    assert np.r_[model.couplings, model.fields] == pytest.approx(expected, abs=0.04)


def test_a_tree_has_the_means_that_the_seen_cells_imply():
    truth = ir.IsingModel([(0, 1), (1, 2)], [0.7, 0.6], [0.2, 0, -0.1])
    table = truth.sample(20_000, seed=0).astype(float)
    table[(table[:, 0] > 0) & (np.random.default_rng(0).random(20_000) < 0.7), 1] = np.nan
    fit = ir.ChowLiu().fit(table)
    assert abs((1 + np.nanmean(table[:, 1])) / 2 - truth.infer().marginals[1]) > 0.1
    assert fit.model_.infer().marginals == pytest.approx(truth.infer().marginals, abs=0.025)


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.CMIT()], ids=repr)
def test_gaps_that_depend_on_other_columns_make_no_edges_among_those(estimator):
    truth = workloads.mixed(40, 0)
    table = truth.sample(30_000, seed=0).astype(float)
    chance = 1 / (1 + np.exp(1 - table[:, :6].sum(axis=1, keepdims=True)))
    table[:, 6:][np.random.default_rng(0).random((30_000, 34)) < chance] = np.nan
    assert ir.compare_graphs(clone(estimator).fit(table), truth).edit_distance <= 2


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.CMIT()], ids=repr)
def test_a_hub_is_known_from_its_leaves(estimator):
    truth = ir.IsingModel.random(nx.star_graph(250), 0.5)
    table = truth.sample(3000, seed=0).astype(float)
    table[np.random.default_rng(0).random(table.shape) < 0.5] = np.nan
    fit = clone(estimator).fit(table)
    assert ir.compare_graphs(fit, truth).edit_distance <= 3
    assert fit.model_.infer().marginals[0] == pytest.approx(0.5, abs=0.05)


def test_independent_columns_with_gaps_have_nearly_no_edges():
    rng = np.random.default_rng(0)
    table = np.where(rng.random((1000, 150)) < 0.4, np.nan, rng.random((1000, 150)) < 0.3)
    assert len(ir.SparseIsing().fit(table).edges_) <= 3


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.NodewiseLasso()], ids=repr)
def test_the_order_of_rows_and_columns_changes_no_draw(estimator):
    rng = np.random.default_rng(0)
    table = workloads.mixed(30, 0).sample(600, seed=0).astype(float)
    table[rng.random(table.shape) < 0.3] = np.nan
    order = rng.permutation(30)
    fit, moved = (clone(estimator).fit(own) for own in (table, rng.permutation(table)[:, order]))
    weights = fit.model_.to_binary()[0][np.ix_(order, order)]
    assert np.array_equal(moved.model_.to_binary()[0] != 0, weights != 0)
    assert moved.model_.to_binary()[0] == pytest.approx(weights, abs=0.02)


def test_standard_errors_count_only_what_was_seen():
    truth, rng = ir.IsingModel.random(nx.cycle_graph(6), 0.3), np.random.default_rng(0)
    tables = truth.sample(100 * 2000, seed=0).reshape(100, 2000, 6)
    tables = np.where(rng.random(tables.shape) < 0.4, np.nan, tables)
    fits = [ir.PseudoLikelihood(truth, l2=1).fit(table) for table in tables]
    scatter = np.std([fit.model_.couplings for fit in fits])
    assert np.mean([fit.standard_errors_ for fit in fits]) == pytest.approx(scatter, rel=0.2)
