import networkx as nx
import numpy as np
import pytest

import isingrs as ir
from inference.references import small_model, some_evidence, truth


@pytest.mark.parametrize("strength", [0.2, 1.0, 5.0, 50.0, 1000.0])
def test_intervals_hold_the_truth_and_close_on_it(strength):
    for seed in range(25):
        model = small_model(seed, strength, n=2 + seed % 7)
        evidence = some_evidence(model, seed)
        exact, width = truth(model, evidence).marginals, 1.0
        for depth in (1, 2, 3, 5, 9):
            bounds = model.marginal_bounds(evidence, depth=depth)
            assert np.all((bounds.lower <= exact + 1e-14) & (exact - 1e-14 <= bounds.upper))
            assert bounds.width <= width + 1e-12
            width = bounds.width
        assert width < 1e-9 or strength > 50


@pytest.mark.parametrize("tolerance", [0.1, 1e-3, 1e-6])
def test_tolerance_is_met_where_correlations_decay(tolerance):
    model = ir.IsingModel.random(ir.graphs.lattice(8), (-0.1, 0.1), (-0.5, 0.5), seed=0)
    lower, upper = model.marginal_bounds({9: -1}, tolerance=tolerance)
    exact = model.infer({9: -1}).marginals
    assert np.all((lower <= exact) & (exact <= upper) & (upper - lower <= tolerance))
    assert lower[9] == upper[9] == 0


def test_chosen_variables_go_by_name():
    model = ir.IsingModel.random(nx.grid_2d_graph(3, 3), fields=(-1, 1), seed=0)
    chosen = model.marginal_bounds(variables=[(2, 2), (0, 1)], depth=3)
    assert np.array_equal(chosen.lower, model.marginal_bounds(depth=3).lower[[8, 1]])


@pytest.mark.parametrize("options", [{"depth": 0}, {"depth": 1001}, {"depth": 2, "tolerance": 0.1}])
def test_bad_cuts_are_refused(options):
    with pytest.raises(ValueError, match="depth"):
        small_model(0).marginal_bounds(**options)


def test_auto_takes_belief_propagation_with_a_true_bound():
    model = ir.IsingModel.random(ir.graphs.lattice(14), (-0.08, 0.08), (-1, 1), seed=0)
    result, exact = model.infer({3: 1}, effort=1e-6), model.infer({3: 1})
    assert (result.method, exact.method) == ("bp", "exact")
    for name in ("marginals", "edge_marginals"):
        assert 0 < np.abs(getattr(result, name) - getattr(exact, name)).max() <= result.error_bound
    assert result.error_bound <= 0.002
    assert abs(result.log_partition - exact.log_partition) <= result.log_partition_error <= 0.02
    assert abs(result.entropy - exact.entropy) <= result.entropy_error


def test_auto_rejects_beliefs_whose_marginals_are_right_only_by_symmetry():
    weak = ir.graphs.erdos_renyi(600, 4, seed=0)
    edges = [*weak.edges, (600, 601), (601, 602), (600, 602)]
    model = ir.IsingModel(edges, [0.01] * (len(edges) - 3) + [-1] * 3, np.zeros(603))
    assert model.infer(tolerance=0.02).method == "monte_carlo"
    assert ir.IsingModel(edges[:-1], model.couplings[:-1], model.fields).infer().method == "bp"
