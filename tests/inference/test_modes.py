"""Models whose modes no chain can cross, against sums over their blocks' counts."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import gammaln, logsumexp

import isingrs as ir


def block_model(sizes, weights, thresholds):
    """0/1 variables that are alike within each block: the model, its P(+1) and its entropy."""
    sizes, weights = np.array(sizes), np.array(weights, float)
    counts = np.indices(sizes + 1).reshape(len(sizes), -1).T
    exponents = ((counts @ weights - np.diag(weights)) * counts).sum(1) / 2 + counts @ thresholds
    logs = exponents + (gammaln(sizes + 1) - gammaln(counts + 1) - gammaln(sizes - counts + 1)).sum(
        1
    )
    law, block = np.exp(logs - logsumexp(logs)), np.repeat(np.arange(len(sizes)), sizes)
    matrix = weights[np.ix_(block, block)] * (1 - np.eye(len(block)))
    model = ir.IsingModel.from_binary(matrix, np.array(thresholds)[block])
    return model, (law @ counts / sizes)[block], logsumexp(logs) - law @ exponents


MODELS = {
    "narrow": block_model([25, 35], [[1.2, -1], [-1, 0]], [-13.9, -1]),
    "minor": block_model([25, 35], [[1.2, -1], [-1, 0]], [-14.05, -1]),
    "nested": block_model(
        [40, 12, 25], [[0.3, 0.2, 0.5], [0.2, 1, 0.4], [0.5, 0.4, 0.9]], [-20.75, -15.45, -10.83]
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_every_mode_gets_its_mass(name):
    model, marginals, entropy = MODELS[name]
    found = model.infer(method="monte_carlo")
    assert found.converged
    assert found.marginals == pytest.approx(marginals, abs=0.015)
    assert found.entropy == pytest.approx(entropy, abs=0.2)
    assert model.log_likelihood([model.most_probable().state])[0] < 0


@pytest.mark.parametrize("method", ["auto", "annealing"])
@pytest.mark.parametrize("name", MODELS)
def test_samples_have_every_mode(name, method):
    model, marginals, _ = MODELS[name]
    drawn = model.sample(4000, seed=0, method=method)
    assert (drawn > 0).mean(axis=0) == pytest.approx(marginals, abs=0.05)


def test_chains_that_start_in_a_missed_mode_are_not_taken_for_mixed():
    with pytest.raises(ir.ConvergenceError):
        MODELS["narrow"][0].sample(10, seed=0, method="gibbs")


@pytest.mark.filterwarnings("ignore::isingrs.ApproximationWarning")
@pytest.mark.parametrize("copies", [2, 6])
def test_many_combinations_of_modes_are_right_or_not_converged(copies):
    one, marginals, _ = MODELS["narrow"]
    weights, thresholds = one.to_binary()
    model = ir.IsingModel.from_binary(block_diag(*[weights] * copies), np.tile(thresholds, copies))
    found = model.infer(method="monte_carlo", effort=0.1)
    is_right = np.allclose(found.marginals, np.tile(marginals, copies), 0, 0.015)
    assert is_right or (copies > 2 and not found.converged)


def dense_with_leaves():
    rng = np.random.default_rng(0)
    edges = [*zip(*np.triu_indices(18, 1), strict=True), *((k % 18, 18 + k) for k in range(40))]
    model = ir.IsingModel(edges, rng.normal(0.05, 0.3, len(edges)), rng.normal(-0.5, 0.5, 58))
    exact = model.infer(method="exact")
    return model, exact.marginals, exact.entropy


@pytest.mark.filterwarnings("ignore::isingrs.ApproximationWarning")
@pytest.mark.parametrize(
    ("case", "options"),
    [
        (MODELS["narrow"], {"method": "monte_carlo"}),
        (dense_with_leaves(), {"method": "monte_carlo"}),
        (dense_with_leaves(), {"effort": 1e-5}),
    ],
    ids=["modes", "dense", "leaves summed out"],
)
def test_stated_errors_are_the_scatter(case, options):
    """Over 40 runs a scatter is known to 11%, or to 25% where misses have heavy tails."""
    model, marginals, entropy = case
    runs = [model.infer(tolerance=0.01, seed=seed, **options) for seed in range(40)]
    assert {run.method for run in runs} == {"monte_carlo"}
    logs = np.array([run.log_partition for run in runs])
    for misses, errors in [
        ([run.entropy - entropy for run in runs], [run.entropy_error for run in runs]),
        ([run.marginals - marginals for run in runs], [run.standard_errors for run in runs]),
        (logs - logs.mean(), [run.log_partition_error for run in runs]),
    ]:
        assert 0.4 < np.sqrt(np.mean(np.square(misses)) / np.mean(np.square(errors))) < 2.5
