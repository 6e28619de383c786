from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from . import Model, Runner, Samples

__all__ = [
    "Settings",
    "fill_probabilities",
    "infer",
    "log_likelihoods",
    "log_partition",
    "marginal_bounds",
    "most_probable",
]

@final
class Settings:
    def __new__(
        cls,
        method: str,
        tolerance: float,
        effort: float,
        seed: int,
        schedule: tuple[float | None, int, float],
    ) -> Self: ...

def infer(
    runner: Runner, model: Model, evidence: NDArray[np.int8], settings: Settings
) -> dict[str, Any]: ...
def log_partition(
    runner: Runner, model: Model, settings: Settings
) -> tuple[float, dict[str, Any]]: ...
def log_likelihoods(
    runner: Runner, model: Model, log_partition: float, rows: Samples, settings: Settings
) -> tuple[NDArray[np.float64], int]: ...
def fill_probabilities(
    runner: Runner, model: Model, rows: Samples, table: NDArray[np.float64], settings: Settings
) -> int: ...
def most_probable(
    runner: Runner, model: Model, evidence: NDArray[np.int8], settings: Settings
) -> tuple[NDArray[np.int8], float, bool]: ...
def marginal_bounds(
    runner: Runner,
    model: Model,
    evidence: NDArray[np.int8],
    variables: NDArray[np.uint32],
    depth: int | None,
    width: float,
) -> NDArray[np.float64]: ...
