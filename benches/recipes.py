"""Tables with a known graph whose rows are not ideal, or whose graph is dense or cold.

Each gives the model, the table, and the keywords that describe its rows.
"""

from typing import Any, TypeAlias

import networkx as nx
import numpy as np

import isingrs as ir

Case: TypeAlias = tuple[ir.IsingModel, np.ndarray, dict[str, Any]]


def sparse(seed: int, n: int = 100) -> ir.IsingModel:
    graph = nx.gnm_random_graph(n, 3 * n // 2, seed=seed)
    return ir.IsingModel.random(graph, (0.15, 0.3), (-0.3, 0.3), mixed_signs=True, seed=seed)


def couplings_of(model: ir.IsingModel) -> np.ndarray:
    matrix = np.zeros((model.n_variables,) * 2)
    matrix[tuple(model.edges.T)] = model.couplings
    return matrix + matrix.T


def time_series(seed: int, rate: float, m: int = 2000, n: int = 100) -> Case:
    """One chain of single updates, which reaches each variable `rate` of the time between rows."""
    truth, rng = sparse(seed, n), np.random.default_rng(seed)
    matrix, state, rows = couplings_of(truth), truth.sample(1, seed=seed)[0].astype(float), []
    for due, noise in zip(rng.random((m, n)) < rate, rng.logistic(0, 0.5, (m, n)), strict=True):
        for v in np.flatnonzero(due):
            state[v] = np.sign(matrix[v] @ state + truth.fields[v] - noise[v])
        rows.append(state.astype(np.int8))
    return truth, np.array(rows), {}


def subjects(seed: int, m: int = 2000, n: int = 100) -> Case:
    """Twenty rows of each subject, who has fields of their own. The rows are shuffled."""
    truth, rng = sparse(seed, n), np.random.default_rng(seed)
    fields = truth.fields + rng.normal(0, 0.6, (m // 20, n))
    models = (ir.IsingModel(truth.edges, truth.couplings, own) for own in fields)
    table, order = np.vstack([model.sample(20, seed=rng) for model in models]), rng.permutation(m)
    return truth, table[order], {"groups": order // 20}


def survey_sample(seed: int, n: int = 100) -> Case:
    """About 4,000 of 60,000 rows, with those oversampled whose first ten answers agree most."""
    truth, rng = sparse(seed, n), np.random.default_rng(seed)
    people = truth.sample(60_000, seed=seed)
    score = people[:, :10].sum(axis=1)
    odds = np.where(abs(score - score.mean()) > score.std(), 6, 1) * rng.lognormal(0, 0.4, 60_000)
    chance = 4000 * odds / odds.sum()
    asked = rng.random(60_000) < chance
    return truth, people[asked], {"survey_weight": 1 / chance[asked]}


def subscales(seed: int, m: int = 2000, count: int = 10) -> Case:
    truth = ir.IsingModel.random(nx.caveman_graph(count, 10), (0.08, 0.16), seed=seed)
    return truth, truth.sample(m, seed=seed), {}


def questionnaire(seed: int, m: int) -> Case:
    """Twenty items, with two pairs in five coupled: mostly weakly, and a tenth negatively."""
    rng = np.random.default_rng(seed)
    edges = np.array(nx.gnp_random_graph(20, 0.4, seed=seed).edges)
    couplings = (
        rng.choice([1, -1], len(edges), p=[0.9, 0.1]) * (0.1 + rng.exponential(0.4, len(edges))) / 4
    )
    means = rng.uniform(-0.6, 0, 20)
    pulls = couplings_of(ir.IsingModel(edges, couplings, np.zeros(20))) @ means
    truth = ir.IsingModel(edges, couplings, np.arctanh(means) - pulls)
    return truth, truth.sample(m, seed=seed), {}


def cold_lattice(seed: int, coupling: float = 0.6, m: int = 4000) -> Case:
    truth = ir.IsingModel.random(ir.graphs.lattice(8, periodic=True), coupling)
    return truth, truth.sample(m, seed=seed), {}
