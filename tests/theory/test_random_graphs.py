"""Decay, the correlation gap, cycles and the counting bound."""

import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest

import isingrs as ir
from isingrs import theory


def non_backtracking_radius(model):
    steps = [
        (*ends, math.tanh(abs(coupling)))
        for edge, coupling in zip(model.edges.tolist(), model.couplings, strict=True)
        for ends in (edge, edge[::-1])
    ]
    matrix = [[w * (b == c and a != d) for c, d, w in steps] for a, b, _ in steps]
    return np.abs(np.linalg.eigvals(matrix)).max()


@pytest.mark.parametrize("seed", range(60))
def test_branching_is_the_spectral_radius_from_above(small_model, seed):
    model = small_model(seed)
    decay = theory.correlation_decay(model)
    c = 2 * len(model.edges) / model.n_variables
    assert decay.alpha == pytest.approx(c * np.tanh(np.abs(model.couplings)).max(initial=0))
    if nx.is_forest(model.to_networkx()):
        assert decay.branching == 0
    else:
        assert 1 - 1e-7 <= decay.branching / non_backtracking_radius(model) <= 1.002


def test_branching_approaches_alpha_on_a_random_graph():
    model = ir.IsingModel.random(ir.graphs.erdos_renyi(5000, 3, seed=0), 0.25)
    decay = theory.correlation_decay(model)
    assert decay.branching == pytest.approx(decay.alpha, rel=0.03)


def test_propagation_converges_below_one(small_model):
    models = [m for m in map(small_model, range(80)) if theory.correlation_decay(m).branching < 1]
    assert len(models) > 40
    assert all(model.infer(method="bp", damping=0).converged for model in models)


@pytest.mark.parametrize("seed", range(20))
def test_gap_follows_its_definition(seed):
    couplings = np.sort(np.random.default_rng(seed).uniform(0.01, 1.5, 2))
    weakest, strongest = np.tanh(couplings)
    zeta = next(k for k in itertools.count(2) if 2 * strongest**k < weakest)
    gap = theory.correlation_gap(couplings)
    assert (gap.zeta, gap.eta) == (zeta, pytest.approx(weakest - 2 * strongest**zeta))
    assert (gap.threshold is None) == (strongest**2 >= weakest)


@pytest.mark.parametrize("seed", range(20))
def test_threshold_separates_exact_correlations_on_graphs_with_one_cycle(seed):
    graph = nx.random_labeled_tree(12, seed=seed)
    graph.add_edge(*np.random.default_rng(seed).choice(12, 2, replace=False).tolist())
    model = ir.IsingModel.random(graph, (0.25, 0.33), seed=seed)
    gap = theory.correlation_gap(model)
    exact = np.array([2 * model.infer({i: +1}).marginals - 1 for i in range(12)])
    assert gap.zeta == 2
    assert np.array_equal(np.argwhere(np.triu(exact, 1) > gap.threshold), model.edges)


@pytest.mark.parametrize(
    "model",
    [
        (0, 0.3),
        (-0.1, 0.3),
        (0.1, 40),
        ir.IsingModel([], [], [0, 0]),
        ir.IsingModel([(0, 1)], -0.2, [0, 0]),
        ir.IsingModel([(0, 1)], 0.2, [0, 0.1]),
    ],
)
def test_gap_refuses_what_the_paper_excludes(model):
    with pytest.raises(theory.AssumptionError):
        theory.correlation_gap(model)


@pytest.mark.parametrize("seed", range(30))
def test_cycles_and_girth_match_networkx(seed):
    sparse = ir.graphs.high_girth(40, 3 + seed % 9, seed, mean_degree=2.6)
    for graph in (nx.gnp_random_graph(14, 0.1 + seed / 120, seed=seed), sparse):
        longest = 3 + seed % 7
        expected = Counter(map(len, nx.simple_cycles(graph, length_bound=longest)))
        cycles = theory.short_cycles(graph, longest)
        assert cycles.counts.tolist() == [expected[k] for k in range(3, longest + 1)]
        assert theory.girth(graph) == nx.girth(graph)


def test_cycles_of_random_graphs_have_their_poisson_means():
    counts = [theory.short_cycles(ir.graphs.erdos_renyi(400, 2, seed), 5) for seed in range(150)]
    means = np.mean([cycles.means for cycles in counts], axis=0)
    assert means == pytest.approx([8 / 6, 16 / 8, 32 / 10], rel=0.05)
    assert np.mean([cycles.counts for cycles in counts], axis=0) == pytest.approx(means, rel=0.2)
    assert np.mean([cycles.p_values < 0.05 for cycles in counts]) < 0.07


def test_long_rings_hubs_and_zero_couplings():
    assert theory.girth(nx.cycle_graph(20_000)) == 20_000
    assert theory.short_cycles(nx.wheel_graph(3000), 5).counts.tolist() == [2999] * 3
    assert theory.girth(ir.IsingModel([(0, 1), (1, 2), (0, 2)], [1, 1, 0], [0] * 3)) == math.inf


def test_counting_the_cycles_of_a_dense_graph_is_refused():
    with pytest.raises(theory.SearchLimitError, match="smaller max_length"):
        theory.short_cycles(nx.complete_graph(200))


@pytest.mark.parametrize("n", [2, 4, 5, 6])
@pytest.mark.parametrize("density", [0, 0.1, 0.3, 0.5])
@pytest.mark.parametrize("probability", [0.05, 0.45, 0.95])
def test_lower_bound_matches_a_list_of_all_graphs(n, density, probability):
    pairs = math.comb(n, 2)
    edges = np.array([graph.bit_count() for graph in range(2**pairs)])
    best = np.sort(density**edges * (1 - density) ** (pairs - edges))[::-1].cumsum()
    fewest = next(m for m in range(9) if best[: 2 ** (n * m)][-1] >= probability)
    assert theory.sample_lower_bound(n, density * (n - 1), probability) == fewest


@pytest.mark.parametrize(("n", "c"), [(10**4, 3), (10**6, 3), (1000, 100), (2000, 999)])
def test_lower_bound_approaches_the_entropy_of_the_graph(n, c):
    p = c / (n - 1)
    bits = -(n - 1) / 2 * (p * math.log2(p) + (1 - p) * math.log2(1 - p))
    assert theory.sample_lower_bound(n, c) == pytest.approx(bits, abs=1)


def test_lower_bound_refuses_dense_graphs():
    with pytest.raises(theory.AssumptionError, match="at most"):
        theory.sample_lower_bound(10, 5)
