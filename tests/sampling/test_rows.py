"""Independence of rows, reproducibility, and the arguments of `sample`."""

import networkx as nx
import numpy as np
import pytest

import isingrs as ir
import workloads
from isingrs import _core

METHODS = ["junction_tree", "cftp", "gibbs", "swendsen_wang", "tempering"]
MODEL = ir.IsingModel.random(nx.wheel_graph(14), (0.1, 0.4), (-0.3, 0.3), mixed_signs=True, seed=0)


def worst_autocorrelation(X):
    """The largest z-score of the products of rows that lie 1 to 1,100 apart."""
    values = np.c_[X, X.sum(axis=1)].astype(float)
    values = (values - values.mean(axis=0)) / values.std(axis=0)
    spectrum = abs(np.fft.rfft(values, axis=0)) ** 2
    return abs(np.fft.irfft(spectrum, axis=0)[1:1101]).max() / np.sqrt(len(X))


@pytest.mark.parametrize("method", METHODS)
def test_rows_are_independent(method):
    assert worst_autocorrelation(MODEL.sample(2**15, seed=0, method=method)) < 5.5


def test_dependent_rows_are_caught():
    X = MODEL.sample(2**15, seed=0)
    batches = X.reshape(-1, 512, X.shape[1])
    batches[1::2, ::8] = batches[::2, ::8]
    assert worst_autocorrelation(X) > 5.5


def draws(n_jobs):
    """Wide, partial and narrow batches, by every method; then sweeps that threads share."""
    for method in METHODS:
        for rows in (3, 50, 1100):
            yield MODEL.sample(rows, seed=7, method=method, n_jobs=n_jobs)
    large = workloads.ferro(12_000, 0, fields=True)
    dense = ir.IsingModel.random(nx.complete_graph(80), (0, 0.1), mixed_signs=True, seed=0)
    for rows in (2, 200):
        yield large.sample(rows, seed=7, n_jobs=n_jobs)
        yield large.sample(rows, seed=7, method="gibbs", sweeps=8, n_jobs=n_jobs)
        yield dense.sample(rows, seed=7, method="gibbs", sweeps=40, n_jobs=n_jobs)


@pytest.fixture(scope="module")
def reference():
    return list(draws(1))


def test_one_seed_gives_the_same_bits_everywhere(reference, backend):
    n_jobs = 3 + _core.available_backends().index(backend)
    for X, expected in zip(draws(n_jobs), reference, strict=True):
        np.testing.assert_array_equal(X, expected)


@pytest.mark.parametrize("method", METHODS)
def test_other_seeds_give_other_rows(method):
    first, second = (MODEL.sample(600, seed=seed, method=method) for seed in (0, 1))
    assert 0.3 < (first != second).mean() < 0.6


def test_a_generator_is_advanced():
    rng = np.random.default_rng(0)
    first, second = MODEL.sample(20, seed=rng), MODEL.sample(20, seed=rng)
    assert (first != second).any()
    np.testing.assert_array_equal(first, MODEL.sample(20, seed=np.random.default_rng(0)))


@pytest.mark.parametrize("rows", [1, 63, 512, 513])
def test_packed_rows_equal_the_array_and_carry_names(rows):
    model = ir.IsingModel([("a", "b")], 0.5, [0.1, -0.2, 40.0], names="abc")
    options = {"seed": 0, "evidence": {"b": +1}, "method": "cftp"}
    X, packed = model.sample(rows, **options), model.sample(rows, packed=True, **options)
    assert (X.dtype, X.shape, packed.names) == (np.int8, (rows, 3), ("a", "b", "c"))
    np.testing.assert_array_equal(packed.to_numpy(), X)
    assert packed.counts(["b", "c"]).tolist() == [[0, 0], [0, rows]]


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize("field", [0.0, 0.5, -1e12])
def test_one_variable(method, field):
    X = ir.IsingModel([], [], [field]).sample(4000, seed=0, method=method)
    assert X.mean() == pytest.approx(np.tanh(field), abs=0.06)


def test_evidence_on_every_variable():
    model = ir.IsingModel([(0, 1)], 0.5, [0, 0])
    X, report = model.sample(2, evidence={0: 1, 1: -1}, return_report=True)
    assert X.tolist() == [[1, -1]] * 2
    assert (report.runs, report.exact, report.method) == ((), True, "none")


def test_the_report_tells_checked_chains_from_unchecked_ones():
    _, fixed = MODEL.sample(5, seed=0, method="gibbs", sweeps=3, return_report=True)
    assert repr(fixed) == "<SamplingReport: gibbs on 14 variables, 3 sweeps, mixing not checked>"
    assert (fixed.exact, fixed.sweeps, fixed.r_hat) == (False, 3, None)
    (run,) = MODEL.sample(5, seed=0, method="tempering", return_report=True)[1].runs
    assert run.n_temperatures >= 2
    assert 1 < run.r_hat < 1.02
    assert 0 < run.autocorrelation < 0.2


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"n_samples": 0}, ValueError, "n_samples must be an integer"),
        ({"n_samples": 2.5}, ValueError, "n_samples must be an integer"),
        ({"n_samples": 10**15}, MemoryError, "GiB"),
        ({"method": "metropolis"}, ValueError, "must be one of 'auto'.*not 'metropolis'"),
        ({"sweeps": 10}, ValueError, "needs method='gibbs'"),
        ({"method": "gibbs", "sweeps": 0}, ValueError, "sweeps must be an integer"),
        ({"evidence": {99: 1}}, KeyError, "out of range"),
        ({"packed": "yes"}, ValueError, "packed must be True or False"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        MODEL.sample(**{"n_samples": 5} | arguments)
