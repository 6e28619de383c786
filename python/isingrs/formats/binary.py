"""Models over 0/1 variables: p(s) ∝ exp(Σ_{i<j} W_ij s_i s_j + Σ τ_i s_i), with x = 2s - 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs.formats.files import Parameters
from isingrs.variables.edges import node_sums

# A dense matrix of this many variables takes 7.2 GB.
_MAX_DENSE = 30_000


def read(weights: Any, thresholds: Any) -> Parameters:
    is_sparse = hasattr(weights, "tocsr")
    matrix = weights.tocsr().astype(float) if is_sparse else np.asarray(weights, dtype=float)
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1]:
        raise ValueError(f"weights must be a square matrix, not of shape {matrix.shape}")
    cells = np.stack((matrix != 0).nonzero(), axis=1).astype(np.int64)
    edges = _core.sorted_edges(cells[cells[:, 0] != cells[:, 1]])
    upper, lower = (_entries(matrix, *ends) for ends in (edges.T, edges.T[::-1]))
    diagonal = matrix.diagonal()
    largest = np.abs(np.concatenate([upper, lower, diagonal[np.isfinite(diagonal)]])).max(initial=0)
    if not np.isfinite(largest):
        raise ValueError("weights must be finite; write 0 where there is no edge")
    if (abs(upper - lower) > 1e-8 * largest).any():
        raise ValueError("weights must be symmetric; from one triangle W, pass W + W.T")
    if thresholds is not None and diagonal.any():
        raise ValueError("give the thresholds on the diagonal or as an argument, not both")
    thresholds = np.asarray(diagonal if thresholds is None else thresholds, dtype=float).ravel()
    if len(thresholds) != len(diagonal):
        raise ValueError(f"there are {len(thresholds)} thresholds for {len(diagonal)} variables")
    couplings = (upper + lower) / 8
    return Parameters(edges, couplings, thresholds / 2 + node_sums(edges, couplings, len(diagonal)))


def _entries(matrix: Any, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> Any:
    # SciPy gives a sparse result for no indices, and a matrix of one row for its older classes.
    return np.asarray(matrix[rows, columns]).ravel() if len(rows) else np.empty(0)


def write(parameters: Parameters, *, dense: bool) -> tuple[Any, NDArray[np.float64]]:
    edges, couplings, fields, _ = parameters
    count = len(fields)
    thresholds = 2 * (fields - node_sums(edges, couplings, count))
    cells, weights = tuple(np.concatenate([edges, edges[:, ::-1]]).T), np.tile(4 * couplings, 2)
    if not dense:
        from scipy import sparse

        return sparse.csr_array((weights, cells), shape=(count, count)), thresholds
    if count > _MAX_DENSE:
        raise MemoryError(f"a dense matrix of {count:,} variables is too large; pass sparse=True")
    matrix = np.zeros((count, count))
    matrix[cells] = weights
    return matrix, thresholds
