"""What a model's queries return."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class ApproximationWarning(UserWarning):
    """An approximate method stopped before it reached its tolerance."""


@dataclass(frozen=True, eq=False, repr=False)
class Inference:
    """Marginals and log Z, with the method that gave them and how far they can be off.

    Attributes
    ----------
    marginals : ndarray of shape (n_variables,)
        P(x_i = +1).
    edge_marginals : ndarray of shape (n_edges, 2, 2)
        The joint law of the two ends of each of the model's ``edges``. Index 0 is -1.
    log_partition : float
        The log of the total weight of the states that agree with the evidence.
    entropy : float
        In nats, given the evidence.
    method : {"exact", "bp", "monte_carlo"}
    converged : bool
        Whether the method reached its tolerance.
    error_bound : float or None
        No node or edge marginal is further than this from the truth. None for Monte Carlo, and
        for belief propagation that was asked for by name.
    log_partition_error, entropy_error : float or None
        Bounds where there is an ``error_bound``; standard errors for Monte Carlo.
    standard_errors : ndarray of shape (n_variables,) or None
        Of ``marginals``, for Monte Carlo.
    iterations : int or None
        Of belief propagation.
    residual : float or None
        The largest change in a message's log-odds in the last of those iterations.
    """

    marginals: NDArray[np.float64]
    edge_marginals: NDArray[np.float64]
    log_partition: float
    entropy: float
    method: str
    converged: bool
    error_bound: float | None
    log_partition_error: float | None
    entropy_error: float | None
    standard_errors: NDArray[np.float64] | None = None
    iterations: int | None = None
    residual: float | None = None

    def __repr__(self) -> str:
        parts = [self.method, f"log Z = {self.log_partition:.6g}"]
        if self.standard_errors is not None:
            parts[1] += f" ± {self.log_partition_error:.2g}"
            parts.append(f"standard errors up to {self.standard_errors.max():.2g}")
        if self.iterations is not None:
            parts.append(f"{self.iterations} iterations")
            bound = self.error_bound
            parts.append("no error bound" if bound is None else f"errors at most {bound:.2g}")
        if not self.converged:
            parts.append("NOT CONVERGED")
        return f"<Inference: {', '.join(parts)}; marginals {_brief(self.marginals)}>"


@dataclass(frozen=True, eq=False, repr=False)
class MarginalBounds:
    """Intervals that are certain to hold the marginals. Unpacks as ``lower, upper``.

    Attributes
    ----------
    lower, upper : ndarray
        Bounds on P(x_i = +1), one for each variable that was asked about.
    """

    lower: NDArray[np.float64]
    upper: NDArray[np.float64]

    @property
    def width(self) -> float:
        """The width of the widest interval."""
        return float(np.max(self.upper - self.lower, initial=0.0))

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        return iter((self.lower, self.upper))

    def __repr__(self) -> str:
        ends = f"lower {_brief(self.lower)}, upper {_brief(self.upper)}"
        return f"<MarginalBounds: width up to {self.width:.2g}; {ends}>"


@dataclass(frozen=True, eq=False, repr=False)
class MostProbable:
    """The best state that was found. NumPy reads it as its ``state``.

    Attributes
    ----------
    state : ndarray of shape (n_variables,)
        Spins, as int8.
    log_weight : float
        Its exponent, Σ J_ij x_i x_j + Σ h_i x_i, with the model's ``offset``.
    optimal : bool
        Whether it is proved that no state that agrees with the evidence is more probable.
    """

    state: NDArray[np.int8]
    log_weight: float
    optimal: bool

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.state, dtype=dtype)

    def __repr__(self) -> str:
        proof = "proved optimal" if self.optimal else "not proved optimal"
        return f"<MostProbable: {_brief(self.state)}, log weight {self.log_weight:.6g}, {proof}>"


def _brief(values: NDArray[Any]) -> str:
    return np.array2string(values, precision=3, threshold=6, suppress_small=True)
