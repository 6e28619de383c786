import numpy as np
import pytest

import isingrs as ir
from inference.references import curie_weiss, small_model, some_evidence, truth
from isingrs import ApproximationWarning


@pytest.mark.parametrize("strength", [0.5, 3.0, 50.0])
def test_agrees_with_enumeration_within_its_standard_errors(strength):
    for seed in range(12):
        model = small_model(seed, strength)
        evidence = some_evidence(model, seed)
        result = model.infer(evidence, method="monte_carlo", tolerance=0.01, seed=seed)
        exact = truth(model, evidence)
        assert (result.method, result.converged) == ("monte_carlo", True)
        assert result.standard_errors.max() <= 0.01
        assert np.all(abs(result.marginals - exact.marginals) <= 5 * result.standard_errors + 1e-4)
        np.testing.assert_allclose(result.edge_marginals, exact.edge_marginals, atol=0.04)
        assert (
            abs(result.log_partition - exact.log_partition) <= 5 * result.log_partition_error + 1e-9
        )
        assert abs(result.entropy - exact.entropy) <= 5 * result.entropy_error + 1e-9


def test_standard_errors_have_the_right_size():
    model = ir.IsingModel.random(ir.graphs.lattice(6), (-0.8, 0.8), (-0.3, 0.3), seed=0)
    exact = model.infer()
    runs = [model.infer(method="monte_carlo", tolerance=0.02, seed=seed) for seed in range(60)]
    nodes = [(run.marginals - exact.marginals) / run.standard_errors for run in runs]
    totals = [(run.log_partition - exact.log_partition) / run.log_partition_error for run in runs]
    assert 0.8 < np.sqrt(np.mean(np.square(nodes))) < 1.35
    assert 0.7 < np.sqrt(np.mean(np.square(totals))) < 1.5


@pytest.mark.parametrize("field", [0.0, 0.01])
def test_auto_weighs_modes_that_chains_cannot_cross(field):
    model, log_partition, marginal = curie_weiss(50, 0.06, field)
    result = model.infer(tolerance=0.01)
    assert result.method == "monte_carlo"
    assert abs(result.log_partition - log_partition) < 4 * result.log_partition_error
    assert np.all(abs(result.marginals - marginal) < 4 * result.standard_errors)


def test_a_missed_tolerance_is_reported():
    model = curie_weiss(50, 0.06, 0.0)[0]
    with pytest.warns(ApproximationWarning, match="effort"):
        result = model.infer(tolerance=1e-5, effort=1e-4)
    assert not result.converged
    assert result.standard_errors.max() > 1e-5
    with pytest.warns(ApproximationWarning, match="standard error"):
        model.log_likelihood(np.ones((1, 50)), tolerance=1e-5, effort=1e-4)


def test_one_seed_gives_one_answer(backend):
    model = small_model(0, n=11)
    runs = [{"n_jobs": 1}, {"n_jobs": 2}, {"seed": 1}]
    one, two, other = (model.infer(method="monte_carlo", tolerance=0.02, **run) for run in runs)
    assert np.array_equal(one.edge_marginals, two.edge_marginals)
    assert one.log_partition == two.log_partition != other.log_partition


@pytest.mark.parametrize(("n", "degree"), [(4000, 1.0), (12_000, 0.9)])
def test_large_models_are_within_their_standard_errors(n, degree):
    model = ir.IsingModel.random(
        ir.graphs.erdos_renyi(n, degree, 0), (-0.5, 0.5), (-0.2, 0.2), seed=0
    )
    result, exact = model.infer(method="monte_carlo", tolerance=0.02), model.infer(method="exact")
    assert abs(result.log_partition - exact.log_partition) < 4 * result.log_partition_error
    scores = (result.marginals - exact.marginals) / result.standard_errors
    assert 0.8 < np.sqrt(np.mean(scores**2)) < 1.35


def test_finds_a_mode_that_cooling_from_the_uniform_law_misses():
    # A tight block orders first, upwards; a loose one later makes downwards far more probable.
    tight, loose, between = 60, 300, 0.02
    is_loose = np.arange(tight + loose) >= tight
    edges = np.transpose(np.triu_indices(tight + loose, 1))
    kinds = is_loose[edges].sum(axis=1)
    couplings = np.array([1.0, between, 0.0])[kinds]
    model = ir.IsingModel(edges[kinds < 2], couplings[kinds < 2], np.where(is_loose, -2.0, 5.0))
    pulls = np.array([-2.0 - between * tight, -2.0 + between * tight])
    modes = (
        tight * (tight - 1) / 2
        + 5.0 * tight * np.array([-1, 1])
        + loose * np.log(2 * np.cosh(pulls))
    )
    result = model.infer(method="monte_carlo", tolerance=0.01, effort=0.02)
    assert result.converged and modes[0] > modes[1] + 20
    assert result.log_partition == pytest.approx(modes[0], abs=0.2)
    assert result.marginals.max() < 0.01


@pytest.mark.filterwarnings("ignore::isingrs.ApproximationWarning")
@pytest.mark.parametrize("seed", range(3))
def test_a_start_that_loses_a_minor_mode_claims_no_convergence(data_folder, seed):
    model = ir.IsingModel.from_uai(data_folder / "uai" / "Segmentation_11.uai")
    result, exact = model.infer(method="monte_carlo", effort=0.01, seed=seed), model.infer()
    errors = abs(result.marginals - exact.marginals)
    assert not result.converged or np.all(errors < 5 * result.standard_errors + 0.01)


@pytest.mark.filterwarnings("ignore:Monte Carlo did not reach")
def test_auto_sums_out_trees_that_no_chain_could_flip():
    """A clique, of which three members have eight near-copies each, and those one more."""
    rng, clique = np.random.default_rng(0), list(zip(*np.triu_indices(18, 1), strict=True))
    trees = [(k % 3, 18 + k) for k in range(24)] + [(18 + k, 42 + k) for k in range(24)]
    couplings = np.r_[rng.uniform(-0.4, 0.4, len(clique)), rng.choice([-3.0, 3.0], 48)]
    edges = rng.permutation(66)[np.array(clique + trees)]
    model = ir.IsingModel(edges, couplings, rng.uniform(-0.2, 0.2, 66))
    exact, found = model.infer(method="exact"), model.infer(tolerance=0.01, effort=1e-5)
    assert found.method == "monte_carlo"
    assert np.abs((found.marginals - exact.marginals) / found.standard_errors).max() < 5
    assert np.abs(found.edge_marginals - exact.edge_marginals).max() < 0.08
    assert abs(found.log_partition - exact.log_partition) < 5 * found.log_partition_error < 0.5
    assert abs(found.entropy - exact.entropy) < 5 * found.entropy_error
