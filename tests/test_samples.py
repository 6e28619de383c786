import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import isingrs as ir
import oracles

BOUNDARIES = [1, 2, 63, 64, 65, 127, 128, 129, 511, 512, 513, 1025, 12_288, 12_289]


def random_samples(rows, columns, missing, weighted):
    rng = np.random.default_rng(rows)
    spins = np.where(rng.random((rows, columns)) < rng.uniform(0.05, 0.95, columns), 1, -1)
    spins[:, 1] = np.where(rng.random(rows) < 0.8, spins[:, 0], spins[:, 1])
    spins[rng.random(spins.shape) < missing] = 0
    weights = rng.integers(0, 40, rows) + (np.arange(rows) == 0) if weighted else None
    return spins, weights, ir.PackedSamples(np.ma.masked_equal(spins, 0), sample_weight=weights)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_counts_and_information_equal_numpy(backend, missing, weighted):
    order = [7, 1, 10, 0, 5, 2, 9, 3, 8, 4, 6]
    for rows in BOUNDARIES:
        spins, weights, samples = random_samples(rows, 11, missing, weighted)
        assert_array_equal(samples.to_numpy(), spins)
        for k in range(1, 12):
            assert_array_equal(
                samples.counts(order[:k]), oracles.joint_type(spins, order[:k], weights)
            )
        for given in ([], [3], [4, 2], [5, 9, 2], [2, 3, 4, 5, 6]):
            expected = oracles.information(spins, 0, 1, given, weights)
            assert samples.mutual_information(0, 1, given) == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("rows", [65, 513])
def test_matrices_equal_numpy(backend, rows, missing, weighted):
    spins, weights, samples = random_samples(rows, 19, missing, weighted)
    repeated = pd.DataFrame(np.repeat(spins, 1 if weights is None else weights, axis=0))
    correlations = repeated.replace(0, np.nan).corr().fillna(0).to_numpy(copy=True)
    np.fill_diagonal(correlations, 1)
    assert_allclose(samples.correlation_matrix(), correlations, atol=1e-12)
    expected = [
        [oracles.information(spins, i, j, (), weights) for j in range(19)] for i in range(19)
    ]
    assert_allclose(samples.mutual_information_matrix(), expected, atol=1e-14)


def test_a_matrix_wider_than_one_band_equals_numpy():
    spins, _, samples = random_samples(300, 801, 0, False)
    assert_allclose(samples.correlation_matrix(), np.corrcoef(spins.T), atol=1e-12)


def test_batches_equal_single_calls():
    _, _, samples = random_samples(700, 7, 0.1, True)
    tuples = np.array(list(itertools.permutations(range(7), 4)))
    assert_array_equal(samples.counts(tuples), [samples.counts(t) for t in tuples])
    assert_array_equal(
        samples.mutual_information(tuples[:, 0], tuples[:, 1], tuples[:, 2:]),
        [samples.mutual_information(i, j, given) for i, j, *given in tuples],
    )
    assert samples.mutual_information(0, [1, 2, 3], given=[4]).shape == (3,)
    assert samples.counts(np.empty((0, 2), dtype=int)).shape == (0, 2, 2)


def test_huge_weights_stay_exact():
    samples = ir.PackedSamples([[0, 0], [0, 1], [1, 0], [1, 1]], sample_weight=[2**49] * 3 + [1])
    assert samples.counts([0, 1]).tolist() == [[2**49, 2**49], [2**49, 1]]
    assert samples.correlation_matrix()[0, 1] == pytest.approx(-0.5)


def test_variables_go_by_name_or_index():
    samples = ir.PackedSamples(pd.DataFrame({"rain": [0, 1, 1], "wet": [1, 1, 0], "z": [0, 0, 1]}))
    assert_array_equal(samples.counts(["wet", "rain"]), samples.counts([1, 0]))
    assert samples.mutual_information("rain", "wet", "z") == samples.mutual_information(0, 1, [2])
    numbered = ir.PackedSamples(pd.DataFrame({5: [0, 1, 1], 0: [0, 0, 1]}))
    assert numbered.counts([0]).tolist() == [2, 1]


@pytest.mark.parametrize("variables", [[0, 3], [-1], ["a"], [0.5], np.array([[0, 2**40]])])
def test_unknown_variables_are_refused(variables):
    with pytest.raises(IndexError, match=r"out of range|no variable"):
        ir.PackedSamples(np.eye(3)).counts(variables)


def test_too_many_variables_in_a_type_are_refused():
    with pytest.raises(ValueError, match="at most 24"):
        ir.PackedSamples(np.eye(70)).counts(range(70))


def test_a_matrix_that_cannot_fit_is_refused():
    with pytest.raises(MemoryError, match="GiB"):
        ir.PackedSamples(np.zeros((2, 1_000_000), np.int8)).correlation_matrix()


def test_pickling_keeps_everything():
    frame = pd.DataFrame({"a": ["no", "yes", None], "b": [1, 2, 2]})
    samples = ir.PackedSamples(frame, sample_weight=[1, 0, 7])
    copy = pickle.loads(pickle.dumps(samples))
    assert (copy.names, copy.levels) == (("a", "b"), (("no", "yes"), (1, 2)))
    assert_array_equal(copy.to_numpy(), samples.to_numpy())
    assert copy.sample_weight.tolist() == [1, 0, 7]


@pytest.mark.parametrize("columns", [2, 5, 64, 131])
def test_take_picks_rows_with_their_gaps_and_weights(columns, backend):
    spins, weights, samples = random_samples(700, columns, 0.1, True)
    drawn = np.random.default_rng(0).integers(0, 700, 1100)
    for rows in (drawn, drawn[:9], slice(3, 600, 2), weights > 9):
        assert_array_equal(samples.take(rows).to_numpy(), spins[rows])
        assert_array_equal(samples.take(rows).sample_weight, weights[rows])
