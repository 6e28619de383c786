import dimod
import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax

import isingrs as ir
from inference.references import assert_matches, small_model
from oracles import all_states, enumerate_model, log_weights


@pytest.mark.parametrize("seed", range(6))
def test_zero_one_form_has_the_same_law(seed):
    model = small_model(seed)
    states, probabilities, _ = enumerate_model(model)
    weights, thresholds = model.to_binary()
    ones = (states + 1) // 2
    logs = np.einsum("si,ij,sj->s", ones, weights, ones) / 2 + ones @ thresholds
    np.testing.assert_allclose(softmax(logs), probabilities)
    for form in [
        (weights, thresholds),
        model.to_binary(sparse=True),
        [weights + np.diag(thresholds)],
    ]:
        again = ir.IsingModel.from_binary(*form)
        np.testing.assert_allclose(enumerate_model(again)[1], probabilities)
        assert len(again.edges) == len(model.edges)


def test_data_frames_give_names_and_are_aligned():
    weights = pd.DataFrame([[2, 0], [0, 2]], index=["b", "a"], columns=["a", "b"])
    model = ir.IsingModel.from_binary(weights, pd.Series({"b": -3, "a": -1}))
    assert model == ir.IsingModel([(0, 1)], [0.5], [0, -1], ["a", "b"])


@pytest.mark.parametrize(
    ("weights", "thresholds", "cause"),
    [
        ([[0, 1], [0, 0]], [0, 0], "symmetric"),
        ([[1, 1], [1, 0]], [0, 0], "diagonal"),
        ([[0, 1]], [0, 0], "square"),
        ([[0, 1], [1, 0]], [0], "1 thresholds"),
        ([[0, np.nan], [np.nan, 0]], [0, 0], "finite"),
    ],
)
def test_bad_zero_one_forms_are_named(weights, thresholds, cause):
    with pytest.raises(ValueError, match=cause):
        ir.IsingModel.from_binary(weights, thresholds)


def test_a_huge_dense_matrix_is_refused():
    model = ir.IsingModel([], [], np.zeros(100_000))
    with pytest.raises(MemoryError, match="sparse=True"):
        model.to_binary()


@pytest.mark.parametrize("names", [None, [(0, 1), "b", 9, 0, 1]])
def test_dimod_energy_is_minus_the_exponent(names):
    plain = small_model(0, n=5)
    model = ir.IsingModel(plain.edges, plain.couplings, plain.fields, names)
    bqm, states = model.to_dimod(), all_states(5)
    energies = bqm.energies((states, names or range(5)))
    np.testing.assert_allclose(energies, -log_weights(model, states))
    again = ir.IsingModel.from_dimod(bqm)
    assert again.names == model.names
    np.testing.assert_allclose(log_weights(again, states), log_weights(model, states))


def test_a_qubo_keeps_its_energies():
    bqm = dimod.BQM({2: 1.0, 0: -0.5, 1: 0.3}, {(2, 0): 2.0, (0, 1): -1.0}, 4.0, "BINARY")
    model, solved = ir.IsingModel.from_dimod(bqm), dimod.ExactSolver().sample(bqm)
    assert model.infer().log_partition == pytest.approx(logsumexp(-solved.record.energy))
    best = model.most_probable()
    assert best.log_weight == pytest.approx(-solved.first.energy)
    assert dict(enumerate(best.state > 0)) == solved.first.sample
    assert_matches(ir.IsingModel.from_dimod(model.to_dimod()).infer(), model.infer())
