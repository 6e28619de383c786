import itertools
import math

import networkx as nx
import numpy as np
import pytest

import isingrs as ir
import oracles
from isingrs import theory


def correlations(model):
    states, p, _ = oracles.enumerate_model(model)
    return states.T @ (p[:, None] * states)


def joint_law(model, variables):
    states, p, _ = oracles.enumerate_model(model)
    law = np.zeros((2,) * len(variables))
    np.add.at(law, tuple((states[:, list(variables)] > 0).astype(int).T), p)
    return law


def information(law):
    apart = law.sum(0, keepdims=True) * law.sum(1, keepdims=True) / law.sum((0, 1))
    return (law * np.log(law / apart)).sum()


def walks_from(graph, start, length):
    walks = [(start,)]
    for _ in range(length):
        walks = [(*walk, node) for walk in walks for node in graph[walk[-1]] if node not in walk]
    return walks


@pytest.mark.parametrize("seed", range(40))
def test_bounds_hold_the_correlation_at_every_depth(small_model, seed):
    model = small_model(seed, ferromagnet=True)
    exact = correlations(model)
    for j, depth in itertools.product(range(1, model.n_variables), (1, 2, 4, None)):
        bounds = theory.correlation_bounds(model, 0, j, depth=depth)
        assert bounds.lower - 1e-12 <= exact[0, j] <= bounds.upper + 1e-12


@pytest.mark.parametrize("seed", range(15))
def test_bounds_are_as_tight_as_lemma_3(small_model, seed):
    model = small_model(seed, ferromagnet=True)
    graph, t = model.to_networkx(), math.tanh(model.couplings.max(initial=0))

    def product(path):
        return math.prod(math.tanh(graph.edges[e]["weight"]) for e in itertools.pairwise(path))

    for j in nx.node_connected_component(graph, 0) - {0}:
        bounds, shortest = theory.correlation_bounds(model, 0, j), nx.shortest_path(graph, 0, j)
        paths = list(nx.all_simple_paths(graph, 0, j))
        assert bounds.lower == pytest.approx(max(map(product, paths)))
        assert bounds.lower == pytest.approx(product(bounds.path))
        for a in range(len(shortest) - 1, len(graph)):
            others = sum(t ** (len(p) - 1) for p in paths if len(p) - 1 <= a and p != shortest)
            lemma = product(shortest) + others + len(walks_from(graph, 0, a)) * t**a
            assert bounds.upper <= lemma + 1e-12


def test_bounds_meet_on_a_tree_and_vanish_between_components():
    model = ir.IsingModel([("a", "b"), ("b", "c")], [0.4, 0.7], [0] * 4, names="abcd")
    bounds, apart = (theory.correlation_bounds(model, "a", j) for j in "cd")
    assert bounds.lower == pytest.approx(math.tanh(0.4) * math.tanh(0.7)) == bounds.upper
    assert bounds.path == ("a", "b", "c")
    assert (apart.lower, apart.upper, apart.path) == (0, 0, ())


def test_bounds_hold_where_the_walks_run_out():
    model = ir.IsingModel.random(ir.graphs.lattice((8, 60)), 0.2)
    exact = 2 * model.infer({250: +1}, method="exact").marginals[252] - 1
    bounds = theory.correlation_bounds(model, 250, 252)
    assert bounds.lower < exact < bounds.upper < 1.3 * exact


def test_saturated_couplings_still_form_a_path():
    bounds = theory.correlation_bounds(ir.IsingModel([(0, 1), (1, 2)], 500, [0] * 3), 0, 2)
    assert (bounds.lower, bounds.upper, bounds.path) == (1, 1, (0, 1, 2))


@pytest.mark.parametrize(
    ("coupling", "field", "message"), [(-0.2, 0, r"\('a', 'b'\) is negative"), (0.2, 1, "'b' has")]
)
def test_lemma_3_refuses_signs_and_fields(coupling, field, message):
    model = ir.IsingModel([(0, 1)], coupling, [0, field], names="ab")
    with pytest.raises(theory.AssumptionError, match=message):
        theory.correlation_bounds(model, "a", "b")


@pytest.mark.parametrize("seed", range(25))
def test_separator_is_definition_2(small_model, seed):
    graph = small_model(seed).to_networkx()
    for j, length in itertools.product(nx.non_neighbors(graph, 0), (2, 3, 5)):
        expected = {path[1] for path in nx.all_simple_paths(graph, 0, j, cutoff=length)}
        assert theory.approximate_separator(graph, 0, j, length) == tuple(sorted(expected))


@pytest.mark.parametrize("seed", range(40))
def test_information_bound_holds_for_any_signs_fields_and_set(small_model, seed):
    model, rng = small_model(seed), np.random.default_rng(seed)
    for size, depth in itertools.product(range(4), (1, 3, None)):
        i, j, *given = rng.permutation(model.n_variables)[: size + 2]
        exact = information(joint_law(model, (i, j, *given)))
        assert exact <= theory.information_bound(model, i, j, given, depth=depth) + 1e-12


@pytest.mark.parametrize("seed", range(20))
def test_information_bound_is_as_tight_as_lemma_5(small_model, seed):
    model = small_model(seed, ferromagnet=True)
    graph, t = model.to_networkx(), math.tanh(model.couplings.max(initial=0))
    for j, length in itertools.product(nx.non_neighbors(graph, 0), (2, 3)):
        given = theory.approximate_separator(model, 0, j, length)
        law = joint_law(model, (0, *given))
        lemma = (len(walks_from(graph, 0, length)) * t**length) ** 2 / (law / law.sum(0)).min()
        assert theory.information_bound(model, 0, j, given) <= lemma + 1e-12


def test_bad_pairs_are_refused():
    model = ir.IsingModel([(0, 1), (1, 2)], 0.3, [0] * 3)
    with pytest.raises(theory.AssumptionError, match="neighbours"):
        theory.approximate_separator(model, 0, 1, 3)
    with pytest.raises(ValueError, match="two different"):
        theory.correlation_bounds(model, 1, 1)
    with pytest.raises(ValueError, match="neither"):
        theory.information_bound(model, 0, 2, [2])
    with pytest.raises(TypeError, match=r"IsingModel\.random"):
        theory.information_bound(model.to_networkx(), 0, 2)
