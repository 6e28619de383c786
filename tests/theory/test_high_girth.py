import math

import networkx as nx
import numpy as np
import pytest

import isingrs as ir
import oracles
from isingrs import theory


def loopy_model(seed, n):
    rng = np.random.default_rng(seed)
    graph = ir.graphs.high_girth(n, int(rng.integers(3, 10)), seed, mean_degree=3)
    strongest, field = rng.choice([0.1, 0.3, 0.6, 1.5]), rng.choice([0, 0.2, 1.0])
    couplings, fields = (strongest / 2, strongest), (-field, field)
    return ir.IsingModel.random(graph, couplings, fields, mixed_signs=bool(seed % 2), seed=rng)


def epsilon_by_definition(model, radius):
    states, p, _ = oracles.enumerate_model(model)
    graph, worst = model.to_networkx(), 0.0
    for i, j in model.edges.tolist():
        distances = nx.multi_source_dijkstra_path_length(graph, {i, j}, weight=lambda *_: 1)
        nodes = [i, j, *(node for node, distance in distances.items() if distance == radius)]
        cells = (states[:, nodes] > 0) @ 2 ** np.arange(len(nodes))
        law = np.bincount(cells, p).reshape(-1, 4)
        worst = max(worst, np.abs(law / law.sum(1, keepdims=True) / law.sum(0) - 1).max())
    return worst


def errors_of_propagation(model):
    exact, beliefs = (
        model.infer(method="exact"),
        model.infer(method="bp", tolerance=1e-13, max_iterations=10**5),
    )
    nodes = np.abs(exact.marginals - beliefs.marginals).max()
    edges = np.abs(exact.edge_marginals - beliefs.edge_marginals).max()
    return max(nodes, edges), abs(exact.log_partition - beliefs.log_partition)


@pytest.mark.parametrize("seed", range(40))
def test_epsilon_is_that_of_definition_1(seed):
    model = loopy_model(seed, 12)
    for radius in range(1, (min(theory.girth(model), 9) + 1) // 2):
        bounds = theory.propagation_bounds(model, radius=radius)
        expected = epsilon_by_definition(model, radius)
        assert bounds.tight == (bounds.girth != 2 * radius + 1)
        assert bounds.epsilon >= expected - 1e-9
        if bounds.tight:
            assert bounds.epsilon == pytest.approx(expected, abs=1e-9)


@pytest.mark.filterwarnings("error::isingrs.model.answers.ApproximationWarning")
def test_errors_of_propagation_are_within_their_bounds():
    shares = []
    for seed in range(300):
        model = loopy_model(seed, 8 + seed % 30)
        if 0 < theory.correlation_decay(model).branching < 1 or model.couplings.min() > 0:
            bounds, errors = theory.propagation_bounds(model), errors_of_propagation(model)
            limits = np.array([bounds.marginal_error, bounds.log_partition_error]) + 1e-11
            shares.append(errors / limits)
    assert len(shares) > 200
    # The lower limit shows that the bounds are not vacuous.
    assert all(0.1 < share <= 1 for share in np.max(shares, axis=0))


def test_bounds_hold_without_exact_marginals():
    strip = nx.hexagonal_lattice_graph(3, 30)
    model = ir.IsingModel.random(strip, (0.1, 0.2), (-0.3, 0.3), mixed_signs=True, seed=0)
    bounds, (marginal, partition) = theory.propagation_bounds(model), errors_of_propagation(model)
    assert not bounds.tight
    assert marginal <= bounds.marginal_error < 0.2
    assert partition <= bounds.log_partition_error < 2


def test_forests_are_exact_and_extreme_models_stay_finite():
    bounds = theory.propagation_bounds(ir.IsingModel.random(nx.path_graph(5), 2.0))
    assert (bounds.epsilon, bounds.marginal_error, bounds.log_partition_error) == (0, 0, 0)
    bounds = theory.propagation_bounds(
        ir.IsingModel.random(nx.cycle_graph(6), 900, (-900, 900), seed=0)
    )
    assert not math.isnan(bounds.epsilon + bounds.log_partition_error)
    assert bounds.marginal_error <= 1


def test_a_radius_that_holds_a_cycle_is_refused():
    with pytest.raises(theory.AssumptionError, match="at most 2"):
        theory.propagation_bounds(ir.IsingModel.random(nx.cycle_graph(6)), radius=3)


def meets_assumptions(model, epsilon):
    graph, h = model.to_networkx(), np.abs(model.fields).max()
    radius, degree = (nx.girth(graph) - 1) // 2, max(dict(graph.degree).values())
    eta, tables = 1 / (1 + math.exp(2 * h + 2)), model.infer(method="exact").edge_marginals
    apart = tables.sum(1, keepdims=True) * tables.sum(2, keepdims=True)
    return (
        h <= math.log(epsilon**-0.5 - 1) / 2 - 1
        and np.abs(model.couplings).max()
        <= math.atanh(epsilon ** (2 / radius) * eta**2 / degree / 2)
        and (tables * np.log(tables / apart)).sum((1, 2)).min() >= 13 * epsilon
    )


def faint_model(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(15, 80))
    graph = nx.cycle_graph(length)
    if seed % 2:
        nx.add_path(graph, [0, *range(length, 2 * length), length // 2])
    scale = 10 ** rng.uniform(-4.2, -2.8)
    return ir.IsingModel.random(
        graph, (scale, 1.2 * scale), (-0.1, 0.1), mixed_signs=True, seed=rng
    )


def test_assumptions_match_their_statement_and_give_true_bounds():
    met = 0
    for model in map(faint_model, range(30)):
        found = theory.girth_assumptions(model)
        low, high = found.epsilon_range or (1, 0)
        probes = [end * factor for end in (low, high) for factor in (0.99, 1.01)]
        for epsilon in [1e-20, 1e-12, 1e-9, 1e-3, *(probes if found.epsilon_range else [])]:
            assert (low <= epsilon <= high) == meets_assumptions(model, epsilon)
        if found.epsilon_range:
            met += 1
            # Double precision cannot show ε², so this only checks the errors down to rounding.
            assert np.all(errors_of_propagation(model) <= np.array(found.bounds()) + 1e-12)
            assert theory.propagation_bounds(model).epsilon <= low + 1e-12
    assert 5 < met < 25


def test_lemmas_1_and_7_on_rings_in_closed_form():
    for length in range(11, 60):
        t = math.tanh(coupling := 1e-4)
        found = theory.girth_assumptions(ir.IsingModel.random(nx.cycle_graph(length), coupling))
        assert bool(found.epsilon_range) == (length >= 27)
        if found.epsilon_range:
            marginal, partition = found.bounds()
            assert 0 < t ** (length - 1) / 4 <= marginal
            assert 0 < math.log1p(t**length) <= partition


@pytest.mark.parametrize("length", range(3, 11))
def test_no_girth_below_11_meets_the_assumptions(length):
    for coupling in np.geomspace(1e-10, 0.1, 10):
        found = theory.girth_assumptions(ir.IsingModel.random(nx.cycle_graph(length), coupling))
        with pytest.raises(theory.AssumptionError, match="holds for no ε"):
            found.bounds()


def test_an_epsilon_out_of_range_is_refused():
    found = theory.girth_assumptions(ir.IsingModel.random(nx.cycle_graph(41), 0.0005))
    assert found.bounds(5e-9) == pytest.approx((25e-18, 25e-18), rel=1e-9, abs=0)
    with pytest.raises(theory.AssumptionError, match=r"not 0\.001"):
        found.bounds(0.001)
