"""What a user would write with NumPy, SciPy and scikit-learn for the same jobs."""

import math
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import expit, xlogy
from sklearn.linear_model import LogisticRegression

import isingrs as ir


def pack(table: Any) -> np.ndarray:
    """Checks that each column has two values, and packs the higher."""
    cells = table.toarray() if sp.issparse(table) else np.asarray(table)
    high = cells == np.nanmax(cells, axis=0)
    if not (high | (cells == np.nanmin(cells, axis=0)) | (cells != cells)).all():
        raise ValueError("not binary")
    return np.packbits(high, axis=0)


def counts(spins: np.ndarray, tuples: np.ndarray) -> np.ndarray:
    places = 2 ** np.arange(tuples.shape[1])[::-1]
    return np.array(
        [np.bincount((spins[:, t] > 0) @ places, minlength=2 * places[0]) for t in tuples]
    )


def correlations(spins: np.ndarray) -> np.ndarray:
    return np.corrcoef(spins, rowvar=False, dtype=np.float32)


def information(spins: np.ndarray) -> np.ndarray:
    bits = (spins > 0).astype(np.float32)
    both, p = bits.T @ bits / len(bits), bits.mean(axis=0)
    cells = [both, p - both, p[:, None] - both, 1 - p - p[:, None] + both]
    entropies = -xlogy(p, p) - xlogy(1 - p, 1 - p)
    return entropies + entropies[:, None] + sum(xlogy(c, c.clip(1e-30)) for c in cells)


def forest(spins: np.ndarray) -> Any:
    return minimum_spanning_tree(-np.triu(information(spins), 1))


def one_regression(spins: np.ndarray) -> LogisticRegression:
    """A lasso of one variable on the others, at one penalty. A graph takes n of them."""
    lasso = LogisticRegression(l1_ratio=1, C=0.3 / np.sqrt(len(spins)), solver="liblinear")
    return lasso.fit(spins[:, 1:], spins[:, 0])


def coupling_matrix(model: ir.IsingModel) -> sp.csr_array:
    upper = sp.coo_array((model.couplings, tuple(model.edges.T)), shape=(model.n_variables,) * 2)
    return (upper + upper.T).tocsr()


def one_sweep(model: ir.IsingModel, rows: int) -> np.ndarray:
    """The arithmetic of one Gibbs sweep, for all variables at once. A sample takes dozens."""
    rng = np.random.default_rng(0)
    spins = np.ones((model.n_variables, rows), np.float32)
    fields = coupling_matrix(model).astype(np.float32) @ spins
    return rng.random(spins.shape, np.float32) < expit(2 * fields)


def log_weights(model: ir.IsingModel, spins: np.ndarray) -> np.ndarray:
    i, j = model.edges.T
    return (spins[:, i] * spins[:, j]) @ model.couplings + spins @ model.fields


def propagate(model: ir.IsingModel) -> np.ndarray:
    sources, targets = np.concatenate([model.edges, model.edges[:, ::-1]]).T
    slopes, messages = np.tanh(np.tile(model.couplings, 2)), np.zeros(len(sources))
    for _ in range(1000):
        fields = model.fields + np.bincount(targets, messages, model.n_variables)
        cavity = fields[sources] - np.roll(messages, len(model.edges))
        messages, earlier = np.arctanh(slopes * np.tanh(cavity)), messages
        if np.allclose(messages, earlier, 0, 1e-9):
            break
    return expit(2 * fields)


def bounds(model: ir.IsingModel, roots: range, depth: int) -> list[list[float]]:
    """The recursion over self-avoiding walks, from either extreme beyond `depth`."""
    around: list[dict[int, float]] = [{} for _ in model.fields]
    for (i, j), slope in zip(model.edges.tolist(), np.tanh(model.couplings).tolist(), strict=True):
        around[i][j] = around[j][i] = slope

    def field(walk: list[int], extreme: float) -> float:
        total = model.fields[walk[-1]]
        for other, slope in around[walk[-1]].items():
            if other not in walk[-2:]:
                is_cut = len(walk) == depth or other in walk
                far = extreme if is_cut else math.tanh(field([*walk, other], extreme))
                total += math.atanh(slope * far)
        return total

    return [[field([root], extreme) for extreme in (-1, 1)] for root in roots]


def accuracy(model: ir.IsingModel, spins: np.ndarray) -> np.ndarray:
    return (spins * (spins @ coupling_matrix(model) + model.fields) > 0).mean(axis=0)


def strength(model: ir.IsingModel) -> np.ndarray:
    return np.bincount(model.edges.ravel(), abs(model.couplings).repeat(2), model.n_variables)


def to_networkx(model: ir.IsingModel) -> nx.Graph:
    graph = nx.Graph()
    graph.add_nodes_from((k, {"field": h}) for k, h in enumerate(model.fields))
    graph.add_weighted_edges_from(zip(*model.edges.T.tolist(), model.couplings, strict=True))
    return graph


def through_binary(model: ir.IsingModel) -> tuple[np.ndarray, ...]:
    weights = 4 * coupling_matrix(model).toarray()
    thresholds = 2 * model.fields - weights.sum(axis=0) / 2
    edges = np.nonzero(np.triu(weights + weights.T))
    return *edges, weights[edges] / 4, thresholds / 2 + weights.sum(axis=0) / 4


def through_npz(model: ir.IsingModel, path: Path) -> dict[str, np.ndarray]:
    np.savez(path, model.edges, model.couplings, model.fields)
    return dict(np.load(path.with_suffix(".npz")))


def through_text(model: ir.IsingModel, path: Path) -> np.ndarray:
    tables = np.exp(np.outer(np.r_[model.couplings, model.fields], [1, -1, -1, 1]))
    np.savetxt(path, tables)
    return np.log(np.loadtxt(path))


def wrong_edges(first: ir.IsingModel, second: ir.IsingModel) -> set[frozenset[int]]:
    return {*map(frozenset, first.edges.tolist())} ^ {*map(frozenset, second.edges.tolist())}


def high_girth(n: int, girth: int, edges: int) -> nx.Graph:
    rng = np.random.default_rng(0)
    graph = nx.Graph((int(rng.integers(k)), k) for k in range(1, n))
    wanted = edges - (n - 1)
    for i, j in rng.integers(n, size=(20 * edges, 2)).tolist():
        if wanted > 0 and nx.shortest_path_length(graph, i, j) >= girth - 1:
            graph.add_edge(i, j)
            wanted -= 1
    return graph
