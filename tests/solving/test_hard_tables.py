"""Separation, copies, rare events and real data, for all four estimators."""

import numpy as np
import pytest
from sklearn.base import clone

import isingrs as ir
import oracles
import workloads

pytestmark = pytest.mark.filterwarnings("ignore:constant or empty columns")

ESTIMATORS = [
    ir.SparseIsing(),
    ir.PseudoLikelihood(),
    ir.PseudoLikelihood(l2=0),
    ir.NodewiseLasso(),
    *(ir.InteractionScreening(loss) for loss in ("log", "exp", "logistic")),
    ir.InteractionScreening(strength=0),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("missing", [0, 0.3])
def test_separation_gives_moderate_parameters_of_the_right_sign(estimator, awkward, missing):
    gaps = np.random.default_rng(0).random(awkward.shape) < missing
    graph = clone(estimator).fit(np.where(gaps, np.nan, awkward)).graph_
    assert max(abs(weight) for *_, weight in graph.edges(data="weight")) < 20
    assert max(abs(field) for _, field in graph.nodes(data="field")) < 40
    assert graph[3][5]["weight"] < 0 < graph[3][4]["weight"]
    assert graph.degree[7] == graph.degree[8] == 0


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_tiny_and_wide_tables_fit(estimator):
    rng = np.random.default_rng(0)
    for _ in range(15):
        shape = rng.integers(2, [12, 30])
        X = np.where(rng.random(shape) < rng.choice([0, 0.5]), np.nan, rng.random(shape) < 0.4)
        X[:2, 0] = [0, 1]
        weights = rng.integers(1, rng.choice([2, 5, 10**9]), shape[0])
        model = clone(estimator).fit(X, sample_weight=weights).model_
        assert np.abs(np.r_[model.couplings, model.fields]).max() < 1e3


def test_groups_that_flip_together_get_their_true_shares():
    """Single flips are so rare here that conditionals say little about a group as a whole."""
    rng = np.random.default_rng(0)
    groups = rng.random((3000, 3)) < [0.05, 0.2, 0.4]
    X = groups.repeat(5, axis=1) ^ (rng.random((3000, 15)) < 0.01)
    states, probabilities, _ = oracles.enumerate_model(ir.SparseIsing().fit(X).model_)
    assert probabilities @ (states > 0) == pytest.approx(X.mean(axis=0), abs=1e-3)


def test_rare_events_do_not_avalanche():
    """Rows differ in how active they are, which plain pseudo-likelihood takes for contagion."""
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 20)) < 0.05 * rng.exponential(size=(20_000, 1))
    fit = ir.PseudoLikelihood().fit(X)
    plain = ir.PseudoLikelihood(l2=fit.l2_).fit(X)
    assert fit.corrected_ and not plain.corrected_
    assert plain.model_.log_likelihood(X).mean() < fit.model_.log_likelihood(X).mean() - 0.5
    assert fit.model_.infer().marginals.mean() == pytest.approx(X.mean(), abs=0.01)


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.PseudoLikelihood()], ids=repr)
def test_a_hidden_cause_leaves_samples_as_active_as_the_data(estimator):
    """Too wide for exact inference, so the likelihood is sampled."""
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 40)) < 0.04 * rng.exponential(size=(20_000, 1))
    fit = clone(estimator).fit(X)
    plain = ir.PseudoLikelihood(fit, l2=1).fit(X)
    assert plain.model_.infer(tolerance=0.01).marginals.mean() > 0.5
    assert (fit.model_.sample(4000, seed=0) > 0).mean() == pytest.approx(X.mean(), rel=0.12)
    shuffled = clone(estimator).set_params(n_jobs=1).fit(rng.permutation(X))
    assert shuffled.model_.couplings == pytest.approx(fit.model_.couplings, abs=1e-3)


def test_wells_that_no_chain_leaves_get_the_datas_shares(backend):
    rng = np.random.default_rng(0)
    X = (rng.random((2000, 1)) < 0.3) ^ (rng.random((2000, 40)) < 0.03)
    fit = ir.PseudoLikelihood().fit(X)
    # The fit may be 5% off, which is 0.016, and five standard errors of inference add 0.01.
    assert fit.model_.infer().marginals.mean() == pytest.approx(X.mean(), abs=0.026)
    ir._core.activate_backend("portable")
    assert ir.PseudoLikelihood(n_jobs=1).fit(X).model_ == fit.model_


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.CMIT()], ids=repr)
def test_a_model_of_newsgroups_has_as_many_words(estimator, data_folder):
    X = workloads.real_table("newsgroups").to_numpy()
    marginals = clone(estimator).fit(X).model_.infer(tolerance=0.005).marginals
    assert marginals.sum() == pytest.approx(X.sum(axis=1).mean(), rel=0.15)


def test_a_true_model_needs_no_correction(loopy):
    assert not ir.PseudoLikelihood().fit(loopy.sample(2000, seed=0)).corrected_
    assert not ir.PseudoLikelihood().fit(workloads.mixed(60, 0).sample(2000, seed=0)).corrected_


def test_held_out_likelihood_on_real_tables(data_folder):
    for name, estimator, least in [
        ("nltcs", ir.PseudoLikelihood(), -6.04),
        ("nltcs", ir.SparseIsing(), -6.05),
        ("ad", ir.SparseIsing(), -19.0),
    ]:
        model = estimator.fit(workloads.real_table(name)).model_
        assert model.log_likelihood(workloads.real_table(name, "test")).mean() > least


@pytest.mark.parametrize("missing", [0, 0.05])
def test_large_neighbourhoods_give_the_same_bits_everywhere(backend, missing):
    rng = np.random.default_rng(0)
    X = rng.random((3000, 40)) < np.geomspace(0.01, 0.3, 40) * rng.exponential(size=(3000, 1))
    X = np.where(rng.random(X.shape) < missing, np.nan, X)
    kinds = (ir.SparseIsing, ir.NodewiseLasso, ir.InteractionScreening, ir.PseudoLikelihood)
    models = [kind(n_jobs=3).fit(X).model_ for kind in kinds]
    assert np.bincount(models[0].edges.ravel()).max() > 8
    ir._core.activate_backend("portable")
    assert [kind(n_jobs=1).fit(X).model_ for kind in kinds] == models
