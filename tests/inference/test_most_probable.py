import networkx as nx
import numpy as np
import pytest

import isingrs as ir
from inference.references import small_model, some_evidence, truth
from oracles import log_weights


@pytest.mark.parametrize("method", ["auto", "exact", "annealing"])
def test_agrees_with_enumeration(method):
    for seed in range(30):
        model = small_model(seed, [0.01, 1, 50][seed % 3])
        evidence = some_evidence(model, seed)
        best = model.most_probable(evidence, method=method, effort=0.1)
        assert best.optimal or method == "annealing"
        assert all(best.state[v] == spin for v, spin in evidence.items())
        assert best.log_weight == pytest.approx(truth(model, evidence).best)
        assert best.log_weight == pytest.approx(log_weights(model, np.array([best]))[0])


def test_annealing_finds_the_ground_state_of_a_spin_glass_but_claims_no_proof():
    model = ir.IsingModel.random(ir.graphs.lattice(14), (-1, 1), (-0.1, 0.1), seed=0)
    found, exact = model.most_probable(method="annealing"), model.most_probable()
    assert (found.optimal, exact.optimal) == (False, True)
    assert np.array_equal(found.state, exact.state)


@pytest.mark.parametrize(("couplings", "fields"), [((0.1, 1), (0, 0.1)), ((-0.1, 0.1), (-8, 8))])
def test_easy_dense_models_get_a_proof(couplings, fields):
    model = ir.IsingModel.random(nx.complete_graph(60), couplings, fields, seed=0)
    assert model.most_probable(effort=0.1).optimal
