"""Each statement of the papers that the docs correct: wrong as printed, right as corrected."""

import math

import networkx as nx
import numpy as np
import pytest

import isingrs as ir
import oracles
from isingrs import theory


def pair_law(model, edge=0):
    table = model.infer(method="exact").edge_marginals[edge]
    a, b = table[1].sum(), table[:, 1].sum()
    return a, b, table[1, 1] - a * b


def phi(coupling, a, b):
    r = math.exp(4 * coupling)
    q = 1 + (a + b) * (r - 1)
    return 2 * r * a * b / (q + math.sqrt(q * q - 4 * r * (r - 1) * a * b)) - a * b


def test_the_printed_threshold_admits_two_step_pairs():
    chain = ir.IsingModel([(0, 1), (1, 2)], 0.3, [0] * 3)
    gap, (_, edge, two_steps) = theory.correlation_gap(chain), 2 * chain.infer({0: 1}).marginals - 1
    assert gap.printed_threshold < two_steps < gap.threshold < edge
    assert gap.threshold == pytest.approx(math.tanh(0.3) - gap.eta / 2)


def test_without_a_gap_a_tree_defeats_every_threshold():
    chain = ir.IsingModel([(0, 1), (1, 2), (2, 3)], [0.5, 0.5, 0.1], [0] * 4)
    two_steps, _, _, edge = 2 * chain.infer({2: 1}).marginals - 1
    assert theory.correlation_decay(chain).alpha < 1
    assert theory.correlation_gap(chain).threshold is None
    assert two_steps > edge


@pytest.mark.parametrize("seed", range(10))
def test_equation_5_2_and_its_inverse(seed):
    coupling, *fields = np.random.default_rng(seed).uniform(-1, 1, 3)
    a, b, alpha = pair_law(ir.IsingModel([(0, 1)], coupling, fields))
    corrected = 1 + alpha / ((a * (1 - b) - alpha) * ((1 - a) * b - alpha))
    printed = 1 + alpha / ((a * (1 - b) - alpha) * (1 - a) * b - alpha)
    assert corrected == pytest.approx(math.exp(4 * coupling))
    assert printed != pytest.approx(corrected)
    assert phi(coupling, a, b) == pytest.approx(alpha)


def test_a_symmetric_clipping_interval_breaks_the_limit():
    a, b, alpha = pair_law(ir.IsingModel([(0, 1)], -0.8, [-2, -2]))
    assert abs(alpha) <= phi(0.3, a, b)
    assert alpha < phi(-0.3, a, b)


def test_the_bethe_likelihood_subtracts_log_z():
    tree = ir.IsingModel.random(nx.star_graph(4), (-1, 1), (-1, 1), seed=0)
    X = tree.sample(50, seed=0)
    bethe = oracles.log_weights(tree, X).mean() - tree.infer(method="bp").log_partition
    assert bethe == pytest.approx(tree.log_likelihood(X).mean())


def test_lemma_7_needs_the_number_of_independent_cycles():
    ring = ir.IsingModel.random(nx.cycle_graph(6), 0.3)
    error = ring.infer(method="exact").log_partition - ring.infer(method="bp").log_partition
    assert len(ring.edges) - ring.n_variables == 0
    assert error == pytest.approx(math.log1p(math.tanh(0.3) ** 6))
    assert theory.girth_assumptions(ring).independent_cycles == 1


def test_lemma_9_holds_on_an_edge_but_not_on_a_cycle():
    edge, ring = (ir.IsingModel.random(g(5), 0.3) for g in (nx.path_graph, nx.cycle_graph))
    assert pair_law(edge)[2] == pytest.approx(math.tanh(0.3) / 4)
    assert pair_law(ring)[2] > 1.01 * math.tanh(0.3) / 4
