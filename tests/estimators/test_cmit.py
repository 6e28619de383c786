import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import isingrs as ir
import oracles
import workloads
from isingrs.estimators.cuts import Cut


def edge_set(fit):
    return set(map(tuple, fit.edges_.tolist()))


def statistic(spins, i, j, given, weights=None):
    """G given a set."""
    count = len(spins) if weights is None else weights.sum()
    return 2 * count * oracles.information(spins, i, j, given, weights)


def brute_force(spins, alpha, size, weights=None):
    n = spins.shape[1]
    critical = chi2.isf(alpha / (n * (n - 1) / 2), 1)
    return {
        (i, j)
        for i, j in itertools.combinations(range(n), 2)
        if all(
            statistic(spins, i, j, given, weights) > critical
            for k in range(size + 1)
            for given in itertools.combinations(set(range(n)) - {i, j}, k)
        )
    }


def planted_parity(rows, n, size, seed):
    """The first two columns are noisy copies of the parity of the last few."""
    rng = np.random.default_rng(seed)
    spins = rng.choice([-1, 1], (rows, n))
    noise = rng.choice([-1, 1], (rows, 2), p=[0.1, 0.9])
    spins[:, :2] = spins[:, -size:].prod(axis=1, keepdims=True) * noise
    return spins


def one_factor(rows, n, seed):
    """Items that are independent given one hidden score."""
    rng = np.random.default_rng(seed)
    return rng.logistic(size=(rows, n)) < rng.normal(size=(rows, 1)) * rng.uniform(0.5, 2, n)


@pytest.mark.parametrize("make", [workloads.ferro, workloads.mixed])
@pytest.mark.parametrize("seed", [101, 102, 103])
def test_defaults_recover_planted_graphs(make, seed):
    truth = make(1000, seed)
    fit = ir.CMIT().fit(truth.sample(10_000, seed=seed, packed=True))
    assert ir.compare_graphs(fit, truth).edit_distance <= 1


@pytest.mark.parametrize("seed", range(6))
def test_exhaustive_search_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    spins = oracles.all_states(8)[rng.choice(256, 300, p=rng.dirichlet(np.full(256, 0.05)))]
    weights, size = rng.integers(0, 4, 300) if seed % 2 else None, 1 + seed % 4
    samples = ir.PackedSamples(spins, sample_weight=weights)
    exhaustive = edge_set(ir.CMIT(size, alpha=0.2, search="exhaustive").fit(samples))
    assert exhaustive == brute_force(spins, 0.2, size, weights)
    assert exhaustive <= edge_set(ir.CMIT(size, alpha=0.2).fit(samples))


def test_a_set_with_gaps_is_tested_on_all_rows_of_its_pair():
    """The third column is the first two's only link, and is seen in a third of the rows."""
    chain = ir.IsingModel([(0, 2), (1, 2)], 0.8, np.zeros(3))
    table = chain.sample(9000, seed=0).astype(float)
    table[3000:, 2] = np.nan
    for search in ("local", "exhaustive"):
        assert ir.CMIT(alpha=1e-6, search=search).fit(table).separating_sets_ == {(0, 1): (2,)}


@pytest.mark.parametrize("size", [2, 3, 4])
def test_only_exhaustive_search_finds_a_parity(size, backend):
    spins = planted_parity(2000, 21, size, seed=size)
    assert edge_set(ir.CMIT(size).fit(spins)) == {(0, 1)}
    assert edge_set(ir.CMIT(size - 1, search="exhaustive").fit(spins)) == {(0, 1)}
    fit = ir.CMIT(size, alpha=1e-7, search="exhaustive").fit(spins)
    assert fit.separating_sets_ == {(0, 1): tuple(range(21 - size, 21))}


@pytest.mark.parametrize("seed", range(4))
def test_pruning_does_not_change_the_edges(seed):
    samples = workloads.mixed(45, seed).sample(250, seed=seed, packed=True)
    runner, cut = ir._core.Runner(2, None), Cut(statistic=6.0)
    local, pruned, plain = (
        ir._core.cmit(runner, samples, cut, 3, max_seconds=budget, prune=prune)["separators"][:, 0]
        < 0
        for budget, prune in ((None, True), (1e9, True), (1e9, False))
    )
    assert (pruned == plain).all()
    assert 0 < pruned.sum() <= local.sum()


@pytest.mark.parametrize("missing", [0, 0.05])
def test_stepwise_search_comes_close_to_the_exhaustive_one(missing):
    table = one_factor(2000, 30, seed=0).astype(float)
    table[np.random.default_rng(0).random(table.shape) < missing] = np.nan
    local, exhaustive = (
        edge_set(ir.CMIT(3, search=search, fit_parameters=False).fit(table))
        for search in ("local", "exhaustive")
    )
    assert exhaustive <= local
    assert len(local) <= 1.1 * len(exhaustive)


def test_a_dense_graph_depends_on_neither_order_nor_weights(backend):
    rng = np.random.default_rng(0)
    table, counts = one_factor(20_000, 50, seed=1), rng.poisson(0.1, 20_000)
    counts[:3] = 70
    estimator, order = ir.CMIT(3, fit_parameters=False, row_dependence="none"), rng.permutation(50)
    repeated = rng.permutation(np.repeat(table, counts, axis=0))
    expected, statistics = edge_set(estimator.fit(repeated)), estimator.statistics_
    assert edge_set(estimator.fit(table, sample_weight=counts)) == expected
    assert (estimator.statistics_ == statistics).all()
    edges = order[estimator.fit(repeated[:, order]).edges_]
    assert set(map(tuple, np.sort(edges).tolist())) == expected


def test_a_long_exhaustive_search_is_refused_with_an_estimate():
    samples = workloads.ferro(5000, 0).sample(3000, seed=0, packed=True)
    with pytest.raises(ValueError, match=r"about [\d.]+ (hours|days).*time_budget"):
        ir.CMIT(search="exhaustive").fit(samples)


def test_the_records_explain_each_candidate():
    spins = workloads.mixed(30, 0).sample(4000, seed=0)
    fit = ir.CMIT().fit(spins)
    assert fit.threshold_ == pytest.approx(chi2.isf(0.01 / 435, 1) / 8000)
    assert (fit.edge_statistics_ > fit.threshold_).all()
    assert len(fit.separating_sets_) == len(fit.candidates_) - len(fit.edges_) > 10
    for (i, j), weakest in zip(fit.candidates_.tolist(), fit.statistics_, strict=True):
        if given := fit.separating_sets_.get((i, j)):
            assert weakest == pytest.approx(oracles.information(spins, i, j, given), abs=1e-12)
            assert weakest <= fit.threshold_
        else:
            assert weakest <= oracles.information(spins, i, j) + 1e-12


def test_a_threshold_in_nats_replaces_alpha():
    spins = workloads.mixed(12, 0).sample(500, seed=0)
    pairs = itertools.combinations(range(12), 2)
    expected = {pair for pair in pairs if oracles.information(spins, *pair) > 0.01}
    assert edge_set(ir.CMIT(0, threshold=0.01).fit(spins)) == expected


def test_four_parallel_paths_need_sets_of_four():
    truth = ir.IsingModel([(end, k) for end in (0, 1) for k in range(2, 6)], 0.4, np.zeros(6))
    spins = oracles.draw_by_enumeration(truth, 100_000, 0)
    assert ir.compare_graphs(ir.CMIT(3, 1e-8).fit(spins), truth).false_edges == ((0, 1),)
    assert ir.compare_graphs(ir.CMIT(4, 1e-8).fit(spins), truth).edit_distance == 0


@pytest.mark.parametrize("seen", [40, 100, 300])
def test_a_mostly_missing_neighbour_deletes_no_edge(seen):
    truth = ir.IsingModel([(0, 1), (1, 2)], [0.15, 1.5], np.zeros(3))
    for seed in range(20):
        table = oracles.draw_by_enumeration(truth, 5000, seed).astype(float)
        table[seen:, 2] = np.nan
        assert (0, 1) in edge_set(ir.CMIT().fit(table))


def test_scattered_gaps_leave_few_false_edges():
    truth = workloads.mixed(300, 1)
    table = truth.sample(30_000, seed=1).astype(np.float32)
    table[np.random.default_rng(0).random(table.shape) < 0.3] = np.nan
    errors = ir.compare_graphs(ir.CMIT().fit(table), truth)
    assert errors.n_missed == 0
    assert errors.precision > 0.99


def test_copies_of_a_column_do_not_cost_it_its_edges():
    chain = ir.IsingModel([(0, 1), (1, 2)], 0.5, np.zeros(3))
    frame = pd.DataFrame(oracles.draw_by_enumeration(chain, 3000, 0), columns=list("abc"))
    fit = ir.CMIT().fit(frame.assign(copy=frame.b, negated=-frame.b))
    assert set(fit.graph_.edges) == {("a", "b"), ("b", "c"), ("b", "copy"), ("b", "negated")}
    assert fit.separating_sets_ == {("a", "c"): ("b",)}
