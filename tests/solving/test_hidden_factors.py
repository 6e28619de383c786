"""Causes that nobody measured are found, and none where there are none."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from sklearn.base import clone

import isingrs as ir
import oracles
import recipes

AUTO = ir.SparseIsing(n_factors="auto")


@pytest.mark.parametrize(
    ("make", "count"),
    [
        (lambda: recipes.normal_causes(0, 1), 1),
        (lambda: recipes.normal_causes(0, 3), 3),
        (lambda: recipes.normal_causes(0, 2, m=6000, n=400), 2),
        (lambda: recipes.lineages(0), 2),
        (lambda: recipes.texts(0), 1),
    ],
    ids=["one", "three", "wide", "lineages", "texts"],
)
def test_hidden_causes_are_counted_and_make_no_edges(make, count):
    truth, spins, _ = make()
    fit = clone(AUTO).fit(spins)
    assert fit.n_factors_ == count
    assert ir.compare_graphs(fit, truth).edit_distance <= 14


@pytest.mark.parametrize(
    "truth",
    [
        recipes.sparse(0),
        ir.IsingModel.random(ir.graphs.lattice(10, periodic=True), 0.42),
        ir.IsingModel.random(nx.random_regular_graph(6, 100, seed=0), 0.2),
        ir.IsingModel.random(nx.caveman_graph(10, 10), (0.08, 0.16), seed=0),
        ir.IsingModel.random(nx.caveman_graph(4, 10), (0.08, 0.16), seed=0),
        ir.IsingModel([], [], np.zeros(30)),
    ],
    ids=["sparse", "critical lattice", "critical regular", "cliques", "few cliques", "empty"],
)
def test_a_clean_graph_gets_the_plain_result(truth):
    spins = truth.sample(2000, seed=0)
    fit, plain = clone(AUTO).fit(spins), ir.SparseIsing().fit(spins)
    assert fit.model_ == plain.model_
    assert_array_equal(fit.probabilities_, plain.probabilities_)
    assert fit.transform(spins).shape == (2000, 0)
    assert fit.loadings_.shape == (truth.n_variables, fit.n_factors_)


@pytest.fixture(scope="module")
def confounded():
    """The first cause is measured, and the other two are not."""
    truth, rng = recipes.sparse(0, 60), np.random.default_rng(0)
    slopes, causes = rng.normal(0, 0.35, (3, 60)), rng.normal(size=(8000, 3))
    return truth, slopes, causes, recipes.at_fields(truth, causes @ slopes, rng)


@pytest.mark.parametrize("gaps", [0, 0.2])
def test_loadings_scores_and_effects_are_those_that_were_planted(confounded, gaps):
    truth, slopes, causes, spins = confounded
    spins = np.where(np.random.default_rng(1).random(spins.shape) < gaps, np.nan, spins)
    fit = clone(AUTO)
    scores = fit.fit_transform(spins, covariates=causes[:, 0])
    assert ir.compare_graphs(fit, truth).edit_distance <= 4
    turn = np.linalg.lstsq(slopes[1:].T, fit.loadings_)[0]
    assert_allclose(turn.T @ turn, np.eye(2), atol=0.2)
    assert_allclose(slopes[1:].T @ turn, fit.loadings_, atol=0.12)
    assert (
        min(
            np.corrcoef(a, b)[0, 1] for a, b in zip(scores.T, turn.T @ causes[:, 1:].T, strict=True)
        )
        > 0.83
    )
    errors = (fit.covariate_effects_[:, 0] - slopes[0]) / fit.covariate_standard_errors_[:, 0]
    # What the scores miss of the factors flattens the effects by 5%, which is an error or so here.
    assert 0.6 < np.sqrt(np.mean(errors**2)) < 2.5


def test_the_score_sums_the_factors_out():
    truth, rng = recipes.sparse(0, 12), np.random.default_rng(0)
    spins = recipes.at_fields(truth, rng.normal(0, 0.7, (5000, 1)) * np.ones(12), rng)
    fit, grid = ir.SparseIsing(n_factors=1).fit(spins), np.linspace(-6, 6, 121)
    states, shift = oracles.all_states(12), fit.loadings_ * grid
    log_z = logsumexp(oracles.log_weights(fit.model_, states)[:, None] + states @ shift, axis=0)
    given = oracles.log_weights(fit.model_, spins[:300])[:, None] + spins[:300] @ shift - log_z
    exact = logsumexp(given - grid**2 / 2, axis=1) - logsumexp(-(grid**2) / 2)
    assert fit.score(spins[:300]) == pytest.approx(exact.mean(), abs=0.02)


def test_draws_have_the_factors_and_refits_remove_them(confounded):
    truth, _, _, spins = confounded
    fit = ir.SparseIsing(n_factors=3).fit(spins[:3000])
    assert ir.check_fit(fit, spins[:3000], seed=0).pairs.ratio < 2
    assert fit.report_.mean_error < 0.02
    for method in "rows", "parametric":
        result = ir.bootstrap(fit, spins[:3000], method=method, n_resamples=5, seed=0)
        assert result.inclusion.sum() == pytest.approx(len(truth.edges), rel=0.25)


def test_they_help_to_fill_gaps(confounded):
    spins = confounded[3]
    fit, rows = ir.SparseIsing(n_factors=3).fit(spins[:3000]), spins[3000:3500].astype(float)
    rows[:, :10] = np.nan
    with_factors, without = (
        np.mean((own.predict_proba(rows)[:, :10] - (spins[3000:3500, :10] > 0)) ** 2)
        for own in (fit, fit.model_)
    )
    assert with_factors < without - 0.01


def test_threads_instruction_sets_and_orders_change_nothing(confounded, backend):
    spins, rng = confounded[3][:2000], np.random.default_rng(0)
    fit = clone(AUTO).set_params(n_jobs=3).fit(spins)
    ir._core.activate_backend("portable")
    assert clone(AUTO).set_params(n_jobs=1).fit(spins).model_ == fit.model_
    order = rng.permutation(60)
    moved = clone(AUTO).fit(rng.permutation(spins)[:, order]).model_.to_binary()[0]
    assert_allclose(moved, fit.model_.to_binary()[0][np.ix_(order, order)], atol=0.01)


@pytest.mark.filterwarnings("ignore:constant or empty columns")
@pytest.mark.parametrize("n_factors", [2, "auto"])
@pytest.mark.parametrize("shape", [(2, 8), (5, 40), (60, 8)])
@pytest.mark.parametrize("varying", [0, 1, 3, 8])
def test_degenerate_tables_give_finite_answers(n_factors, shape, varying):
    spins = np.random.default_rng(0).choice([-1, 1], shape)
    spins[:, varying:] = -1
    fit = ir.SparseIsing(n_factors=n_factors).fit(spins)
    assert np.isfinite(fit.transform(spins)).all()
    assert np.isfinite(fit.score(spins))


@pytest.mark.parametrize("n_factors", [-1, 1.5, 3, "many", None, True])
def test_an_impossible_number_is_refused(n_factors):
    with pytest.raises(ValueError, match="n_factors"):
        ir.SparseIsing(n_factors=n_factors).fit(np.eye(10))
