from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import Model, Runner, Samples

__all__ = [
    "fit_on_graph",
    "interaction_screening",
    "judge_predictions",
    "nodewise_lasso",
    "pseudo_likelihood",
    "sparse_ising",
]

_Edges: TypeAlias = NDArray[np.int64]
_Vector: TypeAlias = NDArray[np.float64]

def judge_predictions(runner: Runner, model: Model, samples: Samples) -> _Vector: ...
def fit_on_graph(runner: Runner, samples: Samples, edges: _Edges) -> Model: ...
def pseudo_likelihood(
    runner: Runner, samples: Samples, edges: _Edges | None, ridge: float | None
) -> tuple[Model, float, int, bool, bool, tuple[_Vector, _Vector] | None]: ...
def nodewise_lasso(runner: Runner, samples: Samples, gamma: float, *, both_ends: bool) -> Model: ...
def interaction_screening(
    runner: Runner, samples: Samples, loss: str, strength: float, threshold: float
) -> Model: ...
def sparse_ising(
    runner: Runner, samples: Samples, required: _Edges, forbidden: _Edges
) -> tuple[_Edges, NDArray[np.bool_], _Vector]: ...
