import numpy as np
from numpy.typing import NDArray

from . import Model, Runner, Samples

__all__ = ["draw"]

def draw(
    runner: Runner,
    model: Model,
    rows: int,
    method: str,
    sweeps: int | None,
    evidence: NDArray[np.int8],
    seed: int,
) -> tuple[Samples, list[tuple[str, int, bool, int, int, float | None, float | None]]]: ...
