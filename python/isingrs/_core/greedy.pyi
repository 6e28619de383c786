from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from . import Model, Runner, Samples

__all__ = ["canonical_model", "correlated_forest", "greedy_edges", "random_high_girth"]

def greedy_edges(
    runner: Runner,
    samples: Samples,
    cut: tuple[float | None, float | None, float | None],
    girths: Sequence[int],
    *,
    by_correlation: bool,
) -> list[NDArray[np.int64]]: ...
def canonical_model(
    runner: Runner,
    samples: Samples,
    edges: NDArray[np.int64],
    smoothing: float,
    max_coupling: float,
) -> Model: ...
def correlated_forest(
    runner: Runner, samples: Samples, cut: tuple[float | None, float | None, float | None]
) -> tuple[NDArray[np.float64], tuple[NDArray[np.int64], NDArray[np.float64]] | None]: ...
def random_high_girth(
    runner: Runner, nodes: int, girth: int, most: int, seed: int
) -> NDArray[np.int64]: ...
