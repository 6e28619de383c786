"""Parameters on a given graph, by maximum pseudo-likelihood."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from isingrs import _core
from isingrs._utils.arguments import check_ridge
from isingrs.data.samples import PackedSamples
from isingrs.estimators.adjusted import TOO_DENSE, AdjustedEstimator
from isingrs.model.resolve import read_edges


@dataclass(eq=False, repr=False)
class PseudoLikelihood(AdjustedEstimator):
    """Fit J and h so that each variable is predicted best from its neighbours.

    Minimises ``-Σ log p(x_i | rest) + l2 Σ J²``, summed over all rows and variables.

    Parameters
    ----------
    graph : networkx graph, fitted estimator, IsingModel or sequence of pairs, optional
        The edges to fit; by default, all pairs. Those at a constant column are left out. By
        default, and with ``l2="auto"``, a copy of a column is joined to that column alone.
    l2 : float or "auto"
        The ridge, which acts as a normal prior on J with variance ``1 / l2``. "auto" takes the
        value under which the data are most probable. Zero still gives finite parameters.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.
    covariate_effects_, covariate_standard_errors_ : ndarray of shape (n_variables, n_coded)
        The slopes of the fields on ``covariate_names_``, if `fit` had covariates.
    l2_ : float
        The ridge that was used.
    standard_errors_ : ndarray of shape (k,)
        Of ``model_.couplings``. Not computed past the work of a complete graph on 400 variables.
    field_standard_errors_ : ndarray of shape (n_variables,)
        Of ``model_.fields``, likewise.
    n_iter_ : int
        The solver's steps.
    converged_ : bool
        Whether it reached its tolerance. If not, the fit also warns.
    corrected_ : bool
        Whether the optimum's joint law was far from the data, as it can be with many rare events,
        so that it was moved to the maximum of the likelihood. Only with ``l2="auto"``.

    References
    ----------
    Besag (1975), "Statistical analysis of non-lattice data", The Statistician 24, 179-195.

    Examples
    --------
    >>> import isingrs as ir
    >>> chain = ir.IsingModel([(0, 1), (1, 2)], [0.5, -0.5], [0, 0, 0])
    >>> fit = ir.PseudoLikelihood([(0, 1), (1, 2)]).fit(chain.sample(10_000, seed=0))
    >>> fit.model_.couplings.round(1), fit.standard_errors_.round(2)
    (array([ 0.5, -0.5]), array([0.01, 0.01]))
    """

    graph: Any = None
    l2: float | Literal["auto"] = "auto"

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        ridge = check_ridge(self.l2)
        edges = None if self.graph is None else read_edges(self.graph, samples._variables)
        found = _core.pseudo_likelihood(runner, samples, edges, ridge)
        self._set_fit(found["fit"], "pseudo_likelihood")
        self._set_adjustment(found["fit"]["adjustment"], samples)
        self.l2_, self.n_iter_, self._errors = (
            found["fit"]["ridge"],
            found["steps"],
            found["errors"],
        )
        self.corrected_ = self._record.method != "pseudo_likelihood"
        problem = f"no convergence in {self.n_iter_} steps; a larger l2 would help"
        self._require(found["converged"] or self.corrected_, problem)
        self.converged_ = not self._record.problems

    def _resembles_data(self) -> bool:
        return self.l2 == "auto"

    def _edge_columns(self, scale: float) -> dict[str, NDArray[np.float64]]:
        return {} if self._errors is None else {"standard_error": scale * self._errors[0]}

    @property
    def standard_errors_(self) -> NDArray[np.float64]:
        return self._computed_errors()[0]

    @property
    def field_standard_errors_(self) -> NDArray[np.float64]:
        return self._computed_errors()[1]

    def _computed_errors(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        check_is_fitted(self, "edges_")
        if self._errors is None:
            raise AttributeError(TOO_DENSE)
        return self._errors
