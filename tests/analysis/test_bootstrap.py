import pickle
import tracemalloc
import warnings
from functools import partial

import numpy as np
import pytest

import isingrs as ir
from isingrs import bootstrap, case_dropping
from isingrs.analysis.refit import Replicate
from isingrs.analysis.schemes import Blocks, Urn, draw_rows
from isingrs.analysis.simulation import Simulator
from isingrs.data.dependence import block_length
from isingrs.data.rows import histogram, row_counts

METHODS = ("rows", "parametric", "block")


def same_draws(a, b):
    return (
        np.array_equal(a.edges, b.edges)
        and np.allclose(a.coupling_draws.toarray(), b.coupling_draws.toarray())
        and np.allclose(a.field_draws, b.field_draws)
    )


def persistent_series(rows, columns, stay, seed):
    """Independent two-state chains with lag-one autocorrelation 2 * stay - 1."""
    return np.cumsum(np.random.default_rng(seed).random((rows, columns)) > stay, axis=0) % 2


@pytest.mark.parametrize(
    "estimator",
    [
        ir.CMIT(),
        ir.CMIT(fit_parameters=False),
        ir.CorrelationThreshold(),
        ir.ChowLiu(),
        ir.ExtendedChowLiu(random_state=None),
        ir.SparseIsing(),
        ir.NodewiseLasso(),
        ir.InteractionScreening(),
        ir.PseudoLikelihood(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("method", METHODS)
def test_every_estimator_keeps_the_strongest_edge_and_is_left_alone(estimator, method, gappy):
    before = dict(vars(estimator))
    result = bootstrap(estimator, gappy, n_resamples=8, seed=0, method=method)
    assert result.edges[0].tolist() == [0, 1] and result.inclusion[0] == 1
    assert 0 < result.couplings.lower[0] < result.couplings.upper[0] < 1
    assert vars(estimator) == before
    assert same_draws(result, bootstrap(estimator, gappy, n_resamples=8, seed=0, method=method))


@pytest.mark.parametrize("interval", ["percentile", "symmetric"])
@pytest.mark.parametrize("coding", ["spin", "binary"])
def test_intervals_match_dense_numpy(spins, interval, coding):
    result = bootstrap(ir.CMIT(alpha=0.2), spins, n_resamples=99, seed=0, interval=interval)
    result = result.at_level(0.9)
    draws = result.coupling_draws.toarray()
    assert 0 < result.inclusion.min() < 0.05
    np.testing.assert_allclose(result.inclusion, (draws != 0).mean(axis=0))

    def quantities(model):
        matrix, nodes = model.to_binary()
        if coding == "spin":
            matrix, nodes = matrix / 4, model.fields
        return matrix[tuple(result.edges.T)], nodes, abs(matrix).sum(axis=1), matrix.sum(axis=1)

    models = map(ir.IsingModel, [result.edges] * 99, draws, result.field_draws)
    resampled = map(np.array, zip(*map(quantities, models), strict=True))
    names = ("couplings", "fields", "strength", "expected_influence")
    for of, estimate, values in zip(names, quantities(result.model), resampled, strict=True):
        lower, upper = np.sort(values, axis=0)[[4, 94]]
        if interval == "symmetric":
            reach = np.sort(abs(values - estimate), axis=0)[89]
            lower, upper = estimate - reach, estimate + reach
        lower = np.maximum(lower, 0) if of == "strength" else lower
        spans = result.intervals(of, coding=coding)
        found = spans.estimate, spans.lower, spans.upper, spans.standard_error
        np.testing.assert_allclose(
            found, [estimate, lower, upper, values.std(0, ddof=1)], atol=1e-9
        )


@pytest.mark.parametrize("options", [{}, {"halves": True}, {"method": "parametric"}], ids=str)
def test_intervals_cover_about_as_often_as_they_claim(truth, options):
    estimator, hits = ir.PseudoLikelihood(truth.edges), []
    true = truth.couplings[np.lexsort(truth.edges.T[::-1])]
    for seed in range(60):
        X = truth.sample(1000, seed=seed)
        result = bootstrap(estimator, X, n_resamples=39, seed=seed, level=0.8, **options)
        for spans, value in ((result.couplings, true), (result.fields, truth.fields)):
            hits.extend((spans.lower <= value) & (value <= spans.upper))
    assert np.mean(hits) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("halves", [False, True])
def test_blocks_give_a_time_series_its_true_error(halves):
    series = persistent_series(20_000, 8, stay=0.95, seed=0)
    true_error = np.sqrt((1 + 0.9) / (1 - 0.9) / len(series))
    options = {"n_resamples": 100, "seed": 0, "halves": halves}
    rows = bootstrap(ir.PseudoLikelihood([]), series, method="rows", **options)
    blocks = bootstrap(ir.PseudoLikelihood([]), series, **options)
    assert (rows.method, blocks.method) == ("rows", "block")
    assert blocks.fields.standard_error.mean() == pytest.approx(true_error, rel=0.15)
    assert rows.fields.standard_error.mean() < true_error / 3


def test_blocks_are_short_for_independent_rows_and_consecutive_when_drawn():
    assert block_length(ir.PackedSamples(persistent_series(5000, 4, 0.5, 0))) < 12
    times = (np.arange(64)[:, None] >> np.arange(6)) & 1
    drawn = Blocks(ir.PackedSamples(times), 32, True)(Replicate(None, 0, 0, 1))
    kept = np.isin(np.arange(64), (drawn.to_numpy() > 0)[row_counts(drawn) > 0] @ 2 ** np.arange(6))
    assert kept.sum() == 32 and (kept != np.roll(kept, 1)).sum() == 2


@pytest.mark.parametrize("copies", [1, 50])
@pytest.mark.parametrize("share", [1, 0.5])
def test_schemes_draw_each_row_in_proportion(share, copies):
    samples = ir.PackedSamples([[0, 0], [0, 1], [1, 1]], sample_weight=np.array([2, 4, 6]) * copies)
    distinct, counts = histogram(samples)
    draw = partial(draw_rows, distinct, Urn(counts), share < 1)
    tables = (draw(Replicate(None, 0, index, 1)) for index in range(1000))
    draws = np.array([table.counts([0, 1])[np.triu_indices(2)] for table in tables])
    assert (draws.sum(axis=1) == share * counts.sum()).all()
    np.testing.assert_allclose(draws.mean(axis=0), share * counts, rtol=0.08)


def test_a_lassos_parametric_resamples_have_the_datas_means():
    """Two camps, whose odds the regressions' intercepts say nothing about."""
    rng = np.random.default_rng(0)
    X = (rng.random((600, 1)) < 0.65) ^ (rng.random((600, 14)) < 0.06)
    result = bootstrap(ir.NodewiseLasso(), X, method="parametric", n_resamples=20, seed=0)
    assert result.model == ir.NodewiseLasso().fit(X).model_ != result.source
    assert result.source.infer().marginals.mean() == pytest.approx(X.mean(), rel=0.05)
    # The lasso's shrinkage is a bias, which intervals measure from the model that was drawn.
    truth = result.source.strength()
    assert ((result.strength.lower < truth) & (truth < result.strength.upper)).mean() > 0.5


def test_parametric_resamples_have_the_gaps_of_the_data(truth, gappy):
    simulate = Simulator.like(truth, ir.PackedSamples(gappy), len(gappy))
    other, drawn = (t.to_numpy() for t in simulate.draw(2, np.random.default_rng(0), 1))
    assert (other != drawn).any() and simulate.batch_sizes(45) == [20, 20, 5]
    assert sorted((drawn == 0).tolist()) == sorted(np.isnan(gappy).tolist())


@pytest.mark.parametrize("method", METHODS)
def test_weights_equal_repeated_rows(gappy, method):
    weights = np.random.default_rng(0).integers(4, size=len(gappy))
    options = {"n_resamples": 10, "seed": 1, "method": method}
    weighted = bootstrap(ir.ChowLiu(), gappy, sample_weight=weights, **options)
    assert same_draws(weighted, bootstrap(ir.ChowLiu(), gappy.repeat(weights, axis=0), **options))


def test_row_order_and_empty_rows_change_nothing_but_the_seed_does(spins):
    changed = np.random.default_rng(0).permutation(np.vstack([spins, np.full((50, 6), np.nan)]))
    plain = bootstrap(ir.ChowLiu(), spins, n_resamples=10, seed=1)
    assert same_draws(plain, bootstrap(ir.ChowLiu(), changed, n_resamples=10, seed=1))
    assert same_draws(plain, pickle.loads(pickle.dumps(plain)))
    assert not same_draws(plain, bootstrap(ir.ChowLiu(), spins, n_resamples=10, seed=2))


def test_columns_that_turn_constant_are_counted_in_silence(spins):
    X = np.column_stack([spins, np.where(np.arange(600) == 7, 1, -1), np.full(600, -1)])
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = bootstrap(ir.NodewiseLasso(), X, n_resamples=300, seed=0)
    assert [warning.category for warning in caught] == [ir.ConstantColumnWarning]
    assert result.constant_counts.tolist() == [0] * 6 + [result.n_constant_resamples, 300]
    assert result.n_constant_resamples / 300 == pytest.approx(np.exp(-1), abs=0.08)
    assert np.isfinite(result.field_draws).all() and "turned constant" in repr(result)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("X", [[[0, 1], [1, 0]], [[0], [1], [None], [None], [None]]])
def test_tiny_tables_have_no_edges(X, method):
    result = bootstrap(ir.SparseIsing(), X, n_resamples=20, seed=0, method=method)
    assert len(result.edge_table()) == 0 and np.isfinite(result.fields.lower).all()


def test_sparse_ising_finds_no_flood_of_edges_in_its_resamples():
    X = ir.IsingModel.random(ir.graphs.erdos_renyi(100, 3, 0), 0.35).sample(1000, seed=0)
    result = bootstrap(ir.SparseIsing(), X, n_resamples=5, seed=0)
    assert result.halves and result.inclusion.sum() < 1.15 * len(result.model.edges)


def test_memory_follows_the_edges_that_are_selected():
    X = ir.IsingModel.random(ir.graphs.erdos_renyi(2000, 2, 0), 0.4).sample(500, seed=0)
    tracemalloc.start()
    table = bootstrap(ir.ChowLiu(), X, n_resamples=20, seed=0).node_table()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table) == 2000 and peak < 8 * 2000**2 / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_resamples": 0}, "n_resamples"),
        ({"method": "case"}, "'parametric'"),
        ({"block_length": 5}, "method='block'"),
        ({"method": "block", "block_length": 301}, "from 1 to 300"),
        ({"method": "parametric", "halves": True}, "halves"),
        ({"level": 95}, "level"),
        ({"progress": "yes"}, "progress"),
    ],
)
def test_bad_options_are_named(spins, options, message):
    with pytest.raises(ValueError, match=message):
        bootstrap(ir.ChowLiu(), spins, **options)


@pytest.mark.parametrize("analysis", [bootstrap, case_dropping])
def test_a_class_in_place_of_an_estimator_is_explained(spins, analysis):
    with pytest.raises(TypeError, match=r"such as isingrs.NodewiseLasso\(\)"):
        analysis(ir.ChowLiu, spins)
