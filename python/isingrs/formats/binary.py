"""Models over 0/1 variables: p(s) ∝ exp(Σ_{i<j} W_ij s_i s_j + Σ τ_i s_i), with x = 2s - 1."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs.edges import node_sums
from isingrs.formats.parameters import Parameters

# A dense matrix of this many variables takes 7.2 GB.
_MAX_DENSE = 30_000


def read(weights: Any, thresholds: Any) -> Parameters:
    from scipy import sparse

    if not sparse.issparse(weights):
        weights = np.asarray(weights, dtype=float)
    if weights.ndim != 2 or not 0 < weights.shape[0] == weights.shape[1]:
        raise ValueError(f"weights must be a square matrix, not of shape {weights.shape}")
    matrix = sparse.csr_array(weights, dtype=float)
    if not np.isfinite(matrix.data).all():
        raise ValueError("weights must be finite; write 0 where there is no edge")
    if abs(matrix - matrix.T).max() > 1e-8 * abs(matrix).max():
        raise ValueError("weights must be symmetric; from one triangle W, pass W + W.T")
    if thresholds is None:
        thresholds = matrix.diagonal()
    elif matrix.diagonal().any():
        raise ValueError("give the thresholds on the diagonal or as an argument, not both")
    thresholds = np.asarray(thresholds, dtype=float).ravel()
    if len(thresholds) != matrix.shape[0]:
        raise ValueError(f"there are {len(thresholds)} thresholds for {matrix.shape[0]} variables")
    upper = sparse.triu(matrix + matrix.T, 1, "csr").sorted_indices().tocoo()
    edges, couplings = np.stack([upper.row, upper.col], axis=1).astype(np.int64), upper.data / 8
    return Parameters(
        edges, couplings, thresholds / 2 + node_sums(edges, couplings, len(thresholds))
    )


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
