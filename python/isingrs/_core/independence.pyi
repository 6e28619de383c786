import numpy as np
from numpy.typing import NDArray

from . import Runner, Samples

__all__ = ["MAX_SET_SIZE", "cmit", "dependent_pairs"]

MAX_SET_SIZE: int

def cmit(
    runner: Runner,
    samples: Samples,
    cut: tuple[float | None, float | None, float | None],
    max_size: int,
    exhaustive: tuple[float, bool] | None,
) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.int32]]: ...
def dependent_pairs(
    runner: Runner, samples: Samples, cut: tuple[float | None, float | None, float | None]
) -> NDArray[np.int64]: ...
