"""Time order and repeated rows are found, and sorting and honest counts are not taken for them."""

import warnings

import numpy as np
import pytest

import isingrs as ir
import recipes

pytestmark = pytest.mark.filterwarnings("error::isingrs.RepeatedRowsWarning")


def effective_rows(table, search="auto", **design):
    fit = ir.CMIT(0, fit_parameters=False, row_dependence=search).fit(table, **design)
    return fit.report_.effective_rows


def telegraph(flip, shape=(4000, 20), seed=0):
    """Independent signals whose autocorrelation at lag l is (1 - 2 flip)^l."""
    return (np.random.default_rng(seed).random(shape) < flip).cumsum(axis=0) % 2


def independent(n, m=2000):
    return recipes.sparse(0, n).sample(m, seed=0)


@pytest.mark.parametrize("flip", [0.02, 0.1, 0.3, 0.9])
@pytest.mark.parametrize("missing", [0, 0.2])
def test_a_series_counts_for_bartletts_size(flip, missing):
    table, rho = telegraph(flip, (20_000, 20)), 1 - 2 * flip
    table = np.ma.array(table, mask=np.random.default_rng(1).random(table.shape) < missing)
    expected = 20_000 * (1 - rho**2) / (1 + rho**2)
    assert effective_rows(table) == pytest.approx(expected, rel=0.1)
    assert effective_rows(table, "none") == 20_000


@pytest.mark.parametrize(
    "estimator", [ir.SparseIsing, ir.CMIT, ir.ChowLiu, ir.CorrelationThreshold]
)
@pytest.mark.parametrize("flip", [0.004, 0.07, np.geomspace(0.01, 0.5, 20)])
def test_independent_slow_signals_get_hardly_an_edge(estimator, flip):
    table = telegraph(flip)
    assert len(estimator().fit(table).edges_) <= 3


def test_two_slow_signals_are_a_series_too():
    assert effective_rows(telegraph(0.02, (5000, 2))) < 500


def test_the_graph_of_a_chain_is_found():
    truth, table, _ = recipes.time_series(0, 0.5, m=3000, n=50)
    assert ir.compare_graphs(ir.SparseIsing().fit(table), truth).edit_distance <= 6


def test_a_series_has_wider_standard_errors():
    fit = ir.PseudoLikelihood(l2=0).fit(telegraph(0.1, (20_000, 12)))
    assert np.mean((fit.model_.couplings / fit.standard_errors_) ** 2) == pytest.approx(1, abs=0.6)


SORTS = {
    "a column": lambda X: np.argsort(X[:, 3], kind="stable"),
    "the sum": lambda X: np.argsort(-X.sum(axis=1), kind="stable"),
    "a score": lambda X: np.argsort(X @ (2 + np.sin(np.arange(X.shape[1]) ** 2))),
    "all columns": lambda X: np.lexsort(X.T),
    "all columns, from the first": lambda X: np.lexsort(X.T[::-1])[::-1],
    "the sum, then all columns": lambda X: np.lexsort([*X.T, X.sum(axis=1)]),
}


@pytest.mark.parametrize("n", [6, 12, 100])
@pytest.mark.parametrize("sort", SORTS)
def test_a_sorted_table_loses_nothing(sort, n):
    table = independent(n)
    assert effective_rows(table[SORTS[sort](table)]) == 2000


def test_a_sorted_table_can_be_declared_a_series():
    table = independent(12)
    assert effective_rows(table[np.lexsort(table.T)], "time") < 1000


def test_groups_that_lie_together_are_not_counted_twice():
    _, table, design = recipes.subjects(0, n=30)
    order = np.argsort(design["groups"], kind="stable")
    together = effective_rows(table[order], groups=design["groups"][order])
    assert together == pytest.approx(effective_rows(table, **design), rel=0.05)
    assert effective_rows(table[order]) < 1600


@pytest.mark.parametrize(
    "table",
    [
        lambda: independent(10, 50_000),
        lambda: independent(20, 50_000),
        lambda: recipes.cold_lattice(0)[1],
        lambda: np.random.default_rng(0).random((50_000, 300)) < 0.004,
        lambda: np.r_[independent(60), np.zeros((900, 60), np.int8) - 1],
    ],
    ids=["narrow", "wider", "cold", "sparse", "many with no symptom"],
)
def test_honest_counts_keep_their_weight(table):
    table = np.random.default_rng(0).permutation(table())
    patterns, counts = np.unique(table, axis=0, return_counts=True)
    by_frequency = np.argsort(-counts, kind="stable")
    assert effective_rows(table) == len(table)
    assert effective_rows(patterns, sample_weight=counts) == len(table)
    assert effective_rows(patterns[by_frequency].repeat(counts[by_frequency], 0)) == len(table)


@pytest.mark.parametrize(("n", "m"), [(10, 1000), (60, 1000), (400, 1000), (60, 20_000)])
def test_a_table_that_is_there_three_times_counts_once(n, m):
    table = independent(n, m)
    for copies in (table.repeat(3, axis=0), np.tile(table, (3, 1))):
        with pytest.warns(ir.RepeatedRowsWarning, match="row_dependence='none'") as caught:
            assert effective_rows(copies) == pytest.approx(m)
        assert caught[0].filename == __file__
    assert effective_rows(copies, "none") == 3 * m


def test_uneven_copies_are_left_out():
    rng, table = np.random.default_rng(0), independent(80)
    joined = rng.permutation(table.repeat(rng.geometric(0.3, len(table)), axis=0))
    with pytest.warns(ir.RepeatedRowsWarning, match="left out"):
        fit = ir.SparseIsing().fit(joined)
    np.testing.assert_array_equal(fit.edges_, ir.SparseIsing().fit(table).edges_)


@pytest.mark.parametrize("n", [9, 60])
def test_rounded_population_weights_are_told_from_counts(n):
    weights = np.random.default_rng(0).lognormal(8, 0.5, 2000).round()
    with pytest.warns(ir.RepeatedRowsWarning, match="survey_weight"):
        rows = effective_rows(independent(n), sample_weight=weights)
    assert rows == pytest.approx(weights.sum() ** 2 / (weights @ weights), rel=0.05)


def test_resamples_are_not_taken_for_a_bad_join():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = ir.bootstrap(ir.ChowLiu(), independent(60), n_resamples=3, seed=0)
    assert result.method == "rows"


def test_an_unknown_choice_is_refused():
    with pytest.raises(ValueError, match="row_dependence must be one of"):
        effective_rows(independent(6), "series")
