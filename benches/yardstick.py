"""How well a graph can be learned at all: an oracle, and the models on which it is compared."""

import networkx as nx
import numpy as np
from scipy.special import expit

import isingrs as ir
import workloads


def scale_free(n: int, seed: int) -> ir.IsingModel:
    graph = nx.barabasi_albert_graph(n, 2, seed)
    return ir.IsingModel.random(graph, (0.15, 0.3), (-0.2, 0.2), mixed_signs=True, seed=seed)


def small_world(n: int, seed: int) -> ir.IsingModel:
    graph = ir.graphs.small_world(n, 3, seed)
    return ir.IsingModel.random(graph, (0.15, 0.3), mixed_signs=True, seed=seed)


# Each family with two sample sizes at which the oracle gets 5 to 30% wrong, at n = 1,000.
FAMILIES = {
    "ferro": (workloads.ferro, (600, 1000)),
    "mixed": (workloads.mixed, (400, 800)),
    "scale-free": (scale_free, (700, 1100)),
    "small world": (small_world, (600, 1000)),
}


def score_z(target: np.ndarray, given: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """The score test of each column of `tested` in a logistic regression on `given`."""
    design = np.c_[np.ones(len(target)), given]
    ridge, slopes = 1e-3 * np.eye(design.shape[1]), np.zeros(design.shape[1])
    for _ in range(8):
        chances = expit(design @ slopes)
        weighted = design.T * (chances * (1 - chances))
        hessian, residuals = weighted @ design + ridge, (target > 0) - chances
        slopes += np.linalg.solve(hessian, design.T @ residuals - ridge @ slopes)
    sums = np.vstack([residuals, weighted]).astype(np.float32) @ tested
    variances = hessian[0, 0] - (sums[1:] * np.linalg.solve(hessian, sums[1:])).sum(axis=0)
    return sums[0] / np.sqrt(np.maximum(variances, 1e-3))


def oracle_errors(truth: ir.IsingModel, spins: np.ndarray) -> int:
    """Test each pair knowing the rest of the true graph, and cut where errors are fewest."""
    n, X = truth.n_variables, spins.astype(np.float32)
    is_edge, z = np.zeros((n, n), bool), np.zeros((n, n))
    is_edge[tuple(truth.edges.T)] = is_edge[tuple(truth.edges.T[::-1])] = True
    for i in range(n):
        neighbours = np.flatnonzero(is_edge[i])
        z[i] = score_z(X[:, i], X[:, neighbours], X)
        for j in neighbours:
            z[i, j] = score_z(X[:, i], X[:, neighbours[neighbours != j]], X[:, [j]])[0]
    pairs = np.triu_indices(n, 1)
    ranked = is_edge[pairs][np.argsort(-np.abs(z + z.T)[pairs])]
    return int(len(truth.edges) + min(0, np.cumsum(np.where(ranked, -1, 1)).min()))
