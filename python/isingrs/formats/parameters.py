"""The bare numbers of a model, as formats give and take them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Parameters(NamedTuple):
    edges: NDArray[np.int64]
    couplings: NDArray[np.float64]
    fields: NDArray[np.float64]
    offset: float = 0.0
