import numpy as np
from numpy.typing import NDArray

from . import Model, Runner, Samples

__all__ = ["draw"]

def draw(
    runner: Runner, model: Model, evidence: NDArray[np.int8], rows: int, sweeps: int, seed: int
) -> Samples: ...
