"""Sizes past enumeration, against closed forms."""

import networkx as nx
import numpy as np
import pytest
from scipy import special, stats

import isingrs as ir
import workloads
from oracles import enumerate_model, log_weights

CRITICAL = np.log(1 + np.sqrt(2)) / 2


def assert_mean(values, expected):
    assert abs(values.mean() - expected) < 4 * values.std() / np.sqrt(len(values))


def curie_weiss(n, strength, field):
    """The model, and the law of its number of +1 spins."""
    ones = np.arange(n + 1)
    total = 2 * ones - n
    logs = stats.binom.logpmf(ones, n, 0.5) + strength / n * total**2 / 2 + field * total
    return ir.IsingModel.random(nx.complete_graph(n), strength / n, field), special.softmax(logs)


def torus_log_partition(side, J):
    """Kaufman's formula for a square lattice with periodic boundaries."""
    angles = np.pi * np.arange(2 * side) / side
    gamma = np.arccosh(np.maximum(np.cosh(2 * J) / np.tanh(2 * J) - np.cos(angles), 1))
    gamma[0] = 2 * J + np.log(np.tanh(J))
    products = [
        np.prod(2 * f(side * gamma[parity::2] / 2)) for parity in (0, 1) for f in (np.cosh, np.sinh)
    ]
    return side**2 / 2 * np.log(2 * np.sinh(2 * J)) + np.log(sum(products) / 2)


@pytest.mark.parametrize("J", [0.3, CRITICAL, 0.6])
def test_kaufmans_formula_matches_enumeration(J):
    model = ir.IsingModel.random(ir.graphs.lattice(4, periodic=True), J)
    assert torus_log_partition(4, J) == pytest.approx(enumerate_model(model)[2])


@pytest.mark.parametrize(
    ("side", "J", "method"),
    [
        *[(24, J, "auto") for J in (0.3, CRITICAL, 0.6)],
        *[(24, 0.3, method) for method in ("gibbs", "swendsen_wang")],
        *[(8, CRITICAL, method) for method in ("cftp", "gibbs")],
        *[(10, J, "tempering") for J in (CRITICAL, 0.6)],
    ],
)
def test_energy_of_the_square_lattice(side, J, method):
    model = ir.IsingModel.random(ir.graphs.lattice(side, periodic=True), J)
    X = model.sample(3000, seed=0, method=method)
    slope = (torus_log_partition(side, J + 1e-6) - torus_log_partition(side, J - 1e-6)) / 2e-6
    assert_mean(log_weights(model, X), J * slope)
    assert_mean(X.mean(axis=1), 0)


@pytest.mark.parametrize(
    ("n", "method"), [(150, "auto"), (150, "swendsen_wang"), (60, "tempering")]
)
def test_curie_weiss_has_two_wells_of_unequal_weight(n, method):
    model, law = curie_weiss(n, 1.8, 0.6 / n)
    ones = (model.sample(3000, seed=0, method=method) > 0).sum(axis=1)
    upper = law[n // 2 :].sum()
    assert 0.7 < upper < 0.8
    assert_mean(ones >= n // 2, upper)
    assert_mean(abs(ones - n / 2), law @ abs(np.arange(n + 1) - n / 2))


def test_plain_gibbs_chains_get_the_wells_wrong():
    model, law = curie_weiss(150, 1.8, 0.6 / 150)
    ones = (model.sample(3000, seed=0, method="gibbs", sweeps=30) > 0).sum(axis=1)
    with pytest.raises(AssertionError):
        assert_mean(ones >= 75, law[75:].sum())


def test_wells_that_are_hidden_by_signs_are_found():
    plain, law = curie_weiss(80, 2.0, 0.01)
    signs = np.random.default_rng(0).choice([-1, 1], 80)
    couplings = plain.couplings * signs[plain.edges].prod(axis=1)
    X = ir.IsingModel(plain.edges, couplings, plain.fields * signs).sample(3000, seed=0)
    assert_mean(X @ signs >= 0, law[40:].sum())


def test_wells_that_no_symmetry_relates():
    """Rare variables that now and then fire all together, as in models of real 0/1 data."""
    n, weight, threshold = 60, 0.16, -4.74
    model = ir.IsingModel.random(
        nx.complete_graph(n), weight / 4, threshold / 2 + weight * (n - 1) / 4
    )
    ones = np.arange(n + 1)
    law = special.softmax(
        stats.binom.logpmf(ones, n, 0.5) + weight * ones * (ones - 1) / 2 + threshold * ones
    )
    assert 0.05 < law[30:].sum() < 0.4
    assert_mean(model.sample(3000, seed=0).sum(axis=1) >= 0, law[30:].sum())


@pytest.mark.parametrize("method", ["auto", "swendsen_wang"])
def test_a_hub_of_huge_degree(method):
    leaves, J, field = 3000, 0.5, 2e-4
    model = ir.IsingModel.random(nx.star_graph(leaves), J, field)
    log_odds = 2 * field + leaves * np.log(np.cosh(field + J) / np.cosh(field - J))
    assert_mean(model.sample(2000, seed=0, method=method)[:, 0], np.tanh(log_odds / 2))


def test_components_of_different_kinds_take_different_methods():
    cold, law = curie_weiss(60, 2.0, 0.01)
    parts = [
        cold,
        workloads.ferro(2000, 0, fields=True),
        ir.IsingModel.random(nx.path_graph(50), 9.0),
    ]
    offsets = np.cumsum([0] + [part.n_variables for part in parts])
    model = ir.IsingModel(
        np.concatenate([part.edges + offset for part, offset in zip(parts, offsets, strict=False)]),
        np.concatenate([part.couplings for part in parts]),
        np.concatenate([part.fields for part in parts]),
    )
    X, report = model.sample(3000, seed=0, return_report=True)
    assert {run.method: run.n_variables for run in report.runs} == {
        "cftp": 2000,
        "swendsen_wang": 60,
        "junction_tree": 50,
    }
    assert (report.method, report.exact) == ("cftp", False)
    assert 1 <= report.r_hat < 1.02
    assert_mean(X[:, :60].sum(axis=1) >= 0, law[30:].sum())
    assert_mean(X[:, 0] * X[:, -1], 0)
    assert (X[:, -50] != X[:, -1]).sum() <= 1


@pytest.mark.parametrize("degree", [3, 12, 100, 350])
def test_each_spin_matches_its_conditional_mean(degree):
    """E[x_i - tanh(local field)] = 0 under the law, also when weighted by that field."""
    graph = ir.graphs.erdos_renyi(400, degree, seed=0)
    model = ir.IsingModel.random(graph, (0, 0.9 / degree**0.5), (-1, 1), mixed_signs=True, seed=0)
    X = model.sample(3000, seed=0).astype(float)
    local = X @ nx.to_numpy_array(model.to_networkx(), nodelist=range(400)) + model.fields
    residuals = X - np.tanh(local)
    assert_mean((residuals * local).sum(axis=1), 0)
    assert (abs(residuals.mean(axis=0)) < 5 * residuals.std(axis=0) / np.sqrt(len(X))).all()


def test_exact_refuses_what_only_a_markov_chain_can_draw():
    with pytest.raises(ir.ConvergenceError, match="component of 60 variables"):
        curie_weiss(60, 3.0, 0.0)[0].sample(10, seed=0, method="exact")
