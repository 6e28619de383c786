"""What every estimator promises."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import parametrize_with_checks

import isingrs as ir
import oracles
import workloads
from catalogue import ESTIMATORS, SELECTING, every_estimator


@pytest.fixture(scope="module")
def spins():
    return workloads.mixed(14, 5).sample(1500, seed=5)


def fitted(estimator, table, **arguments):
    return clone(estimator).fit(table, **arguments)


def coupling_matrix(fit):
    matrix = np.zeros((fit.n_features_in_,) * 2)
    matrix[tuple(fit.edges_.T)] = fit.model_.couplings
    return matrix + matrix.T


def assert_same_fit(fit, other, atol=1e-5):
    assert_array_equal(fit.edges_, other.edges_)
    assert_allclose(fit.model_.couplings, other.model_.couplings, atol=atol)
    assert_allclose(fit.model_.fields, other.model_.fields, atol=atol)


@pytest.mark.filterwarnings("ignore:constant or empty columns")
@parametrize_with_checks(
    [clone(e).set_params(binarize=0.5) for e in [*ESTIMATORS, ir.ExtendedChowLiu()]]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", SELECTING, ids=repr)
@pytest.mark.parametrize("ones", [1, 3, 10, 1000])
def test_noise_has_nearly_no_edges(estimator, ones):
    rng = np.random.default_rng(ones)
    table = rng.permuted(np.tile(np.arange(2000)[:, None] < ones, 300), axis=0)
    assert len(fitted(estimator, table).edges_) <= 1


@every_estimator
def test_the_graph_is_sorted_named_and_picklable(estimator, spins):
    names = [f"x{k}" for k in range(14)]
    fit = pickle.loads(pickle.dumps(fitted(estimator, pd.DataFrame(spins, columns=names))))
    assert fit.edges_.tolist() == sorted(map(sorted, fit.edges_.tolist())) != []
    assert list(fit.graph_) == list(fit.model_.names) == names
    assert set(fit.graph_.edges) == {(names[i], names[j]) for i, j in fit.edges_}
    assert_array_equal(fit.model_.edges, fit.edges_)
    assert fit.report_.converged


@every_estimator
def test_row_order_and_empty_rows_change_nothing(estimator, spins):
    table = np.random.default_rng(0).permutation(np.vstack([spins, np.full((700, 14), np.nan)]))
    assert_same_fit(fitted(estimator, table), fitted(estimator, spins))


@every_estimator
def test_relabelling_and_flipping_columns_carry_over(estimator, spins):
    rng = np.random.default_rng(1)
    order, signs = rng.permutation(14), rng.choice([-1, 1], 14)
    fit, moved = fitted(estimator, spins), fitted(estimator, (spins * signs)[:, order])
    expected = (coupling_matrix(fit) * np.outer(signs, signs))[np.ix_(order, order)]
    assert_array_equal(coupling_matrix(moved) != 0, expected != 0)
    assert_allclose(coupling_matrix(moved), expected, atol=1e-4)
    # IsingFit keeps each regression's intercept in 0/1 coding, which a flip does not preserve.
    if not isinstance(estimator, ir.NodewiseLasso):
        assert_allclose(moved.model_.fields, (fit.model_.fields * signs)[order], atol=1e-4)


@every_estimator
@pytest.mark.parametrize("missing", [0, 0.05])
def test_weights_equal_repeated_rows(estimator, spins, missing):
    rng = np.random.default_rng(2)
    table = np.where(rng.random(spins.shape) < missing, np.nan, spins)
    weights = rng.integers(0, 4, len(table))
    weighted = fitted(estimator, table, sample_weight=weights)
    assert_same_fit(weighted, fitted(estimator, np.repeat(table, weights, axis=0)))


@every_estimator
def test_threads_and_back_ends_change_nothing(estimator, spins, backend):
    fit = fitted(clone(estimator).set_params(n_jobs=3), spins)
    ir._core.activate_backend("portable")
    assert_same_fit(fit, fitted(clone(estimator).set_params(n_jobs=1), spins), atol=1e-9)


@every_estimator
def test_constant_columns_are_isolated_and_named_once(estimator, spins):
    frame = pd.DataFrame(spins[:, :5] > 0, columns=list("abcde")).astype(int)
    with pytest.warns(ir.ConstantColumnWarning, match="'never', 'always', 'empty'") as caught:
        fit = fitted(estimator, frame.assign(never=0, always=1, empty=np.nan))
    assert len(caught) == 1
    assert [fit.graph_.degree[name] for name in ("never", "always", "empty")] == [0, 0, 0]
    assert np.sign(fit.model_.fields[5:]).tolist() == [-1, 1, 0]


@every_estimator
def test_the_score_is_the_mean_log_likelihood(estimator, spins):
    fit, weights = fitted(estimator, (spins + 1) // 2), np.arange(100) % 3
    log_partition = oracles.enumerate_model(fit.model_)[2]
    expected = np.average(oracles.log_weights(fit.model_, spins[:100]), weights=weights)
    assert fit.score(spins[:100] > 0, sample_weight=weights) == pytest.approx(
        expected - log_partition
    )


@every_estimator
def test_one_column_and_two_rows_are_enough(estimator):
    assert fitted(estimator, [[0], [1]]).edges_.shape == (0, 2)


@every_estimator
def test_a_failed_fit_keeps_the_earlier_one_and_a_new_fit_replaces_it(estimator, spins):
    with pytest.raises(NotFittedError):
        _ = clone(estimator).graph_
    fit = fitted(estimator, spins)
    with pytest.raises(ValueError, match="at least 2 rows"):
        fit.fit(spins[:1])
    assert len(fit.graph_) == 14
    assert len(fit.fit(spins[:, :6]).graph_) == 6


@every_estimator
def test_every_parameter_refuses_nonsense(estimator, spins):
    # Any word or number can be a code for no answer.
    for name in sorted(estimator.get_params().keys() - {"missing_values"}):
        for value in ("nonsense", np.nan, [1, 2, 3]):
            with pytest.raises((ValueError, TypeError)):
                fitted(clone(estimator).set_params(**{name: value}), spins)


@every_estimator
def test_real_tables_with_gaps_or_rare_events_fit(estimator, data_folder):
    for name in ("senate_109", "glioblastoma"):
        with warnings.catch_warnings(action="ignore", category=ir.ConstantColumnWarning):
            fit = fitted(estimator, workloads.real_table(name))
        assert len(fit.edges_) > 0


@every_estimator
def test_a_continuous_column_is_named(estimator, data_folder):
    table = pd.read_csv(data_folder / "bird_parasites.csv")
    with pytest.raises(ValueError, match=table.columns[-1]):
        fitted(estimator, table)
