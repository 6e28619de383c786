"""Tables with a known graph whose rows are not ideal, or whose graph is dense or cold.

Each gives the model, the table, and the keywords that describe its rows.
"""

from typing import Any, TypeAlias

import networkx as nx
import numpy as np
from sklearn.preprocessing import SplineTransformer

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


def at_fields(truth: ir.IsingModel, shifts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One row for each row of `shifts` of the fields, by thirty sweeps of plain Gibbs sampling."""
    matrix, fields = couplings_of(truth), (truth.fields + shifts).T.astype(np.float32, "C")
    links = [np.flatnonzero(row) for row in matrix]
    state = np.sign(fields)
    for _ in range(30):
        for v, own in enumerate(links):
            pull = fields[v] + matrix[v, own].astype(np.float32) @ state[own]
            state[v] = np.where(pull > rng.logistic(0, 0.5, len(shifts)), 1, -1)
    return state.T.astype(np.int8)


def normal_causes(seed: int, k: int, m: int = 2000, n: int = 100) -> Case:
    """Each of k causes moves four fields in five, by 0.2 to 0.5. The first moves them one way."""
    truth, rng = sparse(seed, n), np.random.default_rng(seed)
    signs = np.vstack([np.ones(n), rng.choice([-1, 1], (k - 1, n))])
    slopes = signs * rng.uniform(0.2, 0.5, (k, n)) * (rng.random((k, n)) < 0.8)
    causes = rng.normal(size=(m, k))
    return truth, at_fields(truth, causes @ slopes, rng), {"covariates": causes}


def lineages(seed: int, count: int = 3, m: int = 2000, n: int = 100, shared: float = 0) -> Case:
    """Each lineage shifts each field by N(0, 0.4²), and all of them together by N(0, `shared`²)."""
    truth, rng = sparse(seed, n), np.random.default_rng(seed)
    shifts = rng.normal(0, 0.4, (count, n)) + rng.normal(0, shared, (count, 1))
    which = rng.integers(count, size=m)
    names = np.char.add("lineage ", which.astype(str))
    return truth, at_fields(truth, shifts[which], rng), {"covariates": names}


def texts(seed: int, m: int = 2500, n: int = 800) -> Case:
    """Rare words with no edge, in texts of very unequal length. Gives splines of its logarithm."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(0, 1.2, (m, 1))
    table = rng.poisson(np.exp(logs) * rng.uniform(0.01, 0.06, n)) > 0
    splines = SplineTransformer(n_knots=4, include_bias=False).fit_transform(logs)
    return ir.IsingModel([], [], np.zeros(n)), table, {"covariates": splines}
