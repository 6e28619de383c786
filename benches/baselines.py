"""What a user would write with NumPy, SciPy and scikit-learn for the same jobs."""

from typing import Any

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
