"""The account of a fit: how it was made, and how far it is from the data."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from isingrs.model.tables import card

_METHODS = {
    None: "a graph without parameters",
    "closed_form": "closed form",
    "nodewise": "one regression for each variable",
    "pseudo_likelihood": "pseudo-likelihood",
    "exact": "exact maximum likelihood",
    "monte_carlo": "maximum likelihood by Monte Carlo",
    "forest": "the likeliest forest in the graph",
}


@dataclass
class SolverRecord:
    """What the solvers said. ``means`` are the data's P(+1), and ``problems`` their failures."""

    rows: float
    method: str | None = None
    means: NDArray[np.float64] | None = None
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class FitReport:
    """How an estimator's parameters were fitted, and how far ``model_`` is from the data.

    The four figures on means are None if no parameters were fitted. They come from
    `IsingModel.infer` at a tolerance of 0.005, or from belief propagation past 5,000 variables.
    With covariates or factors they are counted in draws at the data's covariates.

    Attributes
    ----------
    method : str or None
        "closed_form", "nodewise", "pseudo_likelihood", "exact" or "monte_carlo". "forest" means
        that nothing likelier than the graph's best forest was found.
    converged : bool
        Whether every solver reached its tolerance.
    problems : tuple of str
        What each one that did not has warned of.
    effective_rows : float
        How many independent rows the table counted for, in the test of a typical pair. Weights,
        groups, time order and repeats lower it.
    mean_error, max_mean_error : float or None
        The root mean square and the largest of the differences between the model's and the data's
        P(x_i = +1). The data's include the draws of missing cells.
    model_activity, data_activity : float or None
        The mean number of +1 in a row.
    """

    method: str | None
    converged: bool
    problems: tuple[str, ...]
    effective_rows: float
    mean_error: float | None = None
    max_mean_error: float | None = None
    model_activity: float | None = None
    data_activity: float | None = None

    @classmethod
    def _of(cls, record: SolverRecord, marginals: NDArray[np.float64] | None) -> Self:
        facts = record.method, not record.problems, tuple(record.problems), record.rows
        if marginals is None or record.means is None:
            return cls(*facts)
        errors = abs(marginals - record.means)
        figures = np.sqrt(np.mean(errors**2)), errors.max(), marginals.sum(), record.means.sum()
        return cls(*facts, *map(float, figures))

    def _facts(self) -> dict[str, Any]:
        facts = {
            "fitted by": _METHODS[self.method],
            "converged": "yes" if self.converged else "NO",
            "effective rows": f"{self.effective_rows:,.0f}",
        }
        if self.mean_error is not None:
            facts["means off by"] = f"{self.mean_error:.2g}, at most {self.max_mean_error:.2g}"
            facts["+1 in a row"] = f"{self.model_activity:.4g} (data: {self.data_activity:.4g})"
        return facts

    def __repr__(self) -> str:
        return f"<FitReport: {'; '.join(f'{name} {fact}' for name, fact in self._facts().items())}>"

    def _repr_html_(self) -> str:
        columns = {name: [fact] for name, fact in self._facts().items()}
        return card("Report of the fit", columns, " ".join(f"{text}." for text in self.problems))
