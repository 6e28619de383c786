"""How well the rest of a row predicts each variable."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs.rows import bands, row_counts
from isingrs.samples import PackedSamples


def predictability(
    samples: PackedSamples, edges: NDArray[np.int64], couplings: Any, fields: Any
) -> dict[str, NDArray[np.float64]]:
    """How well each variable's law given the rest of its row predicts it, by each measure."""
    from scipy import sparse

    count, weights = len(fields), row_counts(samples).astype(np.float64)
    upper = sparse.csr_array((couplings, tuple(edges.T)), shape=(count, count))
    matrix = upper + upper.T
    ones, seen = samples._native.ones(), samples._native.observed()
    means = _ratio(2 * ones - seen, seen)
    right, loss = np.zeros(count), np.zeros(count)
    for rows, band in bands(samples):
        spins = np.ascontiguousarray(band.T)
        is_seen = spins != 0
        margins = spins * (matrix @ np.where(is_seen, spins, means[:, None]) + fields[:, None])
        right += ((np.sign(margins) + is_seen) / 2) @ weights[rows]
        loss += (np.logaddexp(0, -2 * margins) * is_seen) @ weights[rows]
    rarer = np.minimum(ones, seen - ones)
    entropy = -sum(k * np.log(np.maximum(_ratio(k, seen), 1e-300)) for k in (ones, seen - ones))
    return {
        "normalized_accuracy": _ratio(right - (seen - rarer), rarer),
        "accuracy": _ratio(right, seen),
        "information": _ratio(entropy - loss, entropy),
    }


def _ratio(above: Any, below: Any) -> NDArray[np.float64]:
    return np.divide(above, below, out=np.zeros(len(below)), where=below > 0)
