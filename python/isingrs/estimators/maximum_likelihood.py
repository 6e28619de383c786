"""Parameters that reproduce the data's means and correlations."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from isingrs import _core
from isingrs._utils.arguments import Seed, check_choice, check_number, check_ridge, native_seed
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator
from isingrs.model.resolve import read_edges
from isingrs.variables import listing

_IS_EXACT = {"auto": None, "exact": True, "monte_carlo": False}


@dataclass(eq=False, repr=False)
class MaximumLikelihood(IsingEstimator):
    """The maximum-entropy model with the data's means, and its correlations on a graph's edges.

    Parameters
    ----------
    graph : networkx graph, fitted estimator, IsingModel or sequence of pairs, optional
        The edges to fit; by default, all pairs. Those at a constant column are left out. By
        default, a copy of a column is joined to that column alone, except in an exact fit with a
        number for ``l2``.
    l2 : float or "auto"
        The precision of a normal prior on J. "auto" takes that of `PseudoLikelihood`, which is
        chosen from the data. 0 gives the plain maximum, and warns of the pairs that have none.
    method : {"auto", "exact", "monte_carlo"}
        "auto" is exact where exact inference is quick, as on complete graphs of up to about 22
        variables. Monte Carlo stops once the model is within the data's sampling error.
    effort : float
        Scales the work that Monte Carlo may take. 1 is about 100 s on one core.
    random_state : int, numpy.random.Generator or None
        For Monte Carlo. The default makes fits repeatable.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.
    method_ : {"exact", "monte_carlo"}
    moment_error_, max_moment_error_ : float
        The root mean square and the largest of the differences between the model's and the
        data's moments that the prior does not account for, in standard errors of the data's. Up to
        1 is within sampling error. With Monte Carlo they include the noise of their measurement.
    l2_ : float
        The precision that was used. It is at least 1e-4, which keeps J finite.
    unbounded_edges_ : ndarray of shape (u, 2)
        With ``l2=0``, the edges whose table of counts has an empty cell, so that the likelihood
        rises for ever with the size of their couplings.
    n_iter_ : int
        The solver's steps.
    converged_ : bool
        Whether a maximum was reached. If not, the fit also warns.

    References
    ----------
    Ackley, Hinton and Sejnowski (1985), "A learning algorithm for Boltzmann machines", Cognitive
    Science 9, 147-169.

    Examples
    --------
    >>> import isingrs as ir
    >>> X = ir.IsingModel([(0, 1), (1, 2)], [0.5, -0.5], [0.2, 0, 0]).sample(1000, seed=0)
    >>> fit = ir.MaximumLikelihood().fit(X)
    >>> bool(abs(fit.model_.infer().marginals - (X > 0).mean(axis=0)).max() < 1e-6)
    True
    """

    graph: Any = None
    _: KW_ONLY
    l2: float | Literal["auto"] = "auto"
    method: str = "auto"
    effort: float = 1.0
    random_state: Seed = 0

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        exact = _IS_EXACT[check_choice("method", self.method, _IS_EXACT)]
        effort = check_number("effort", self.effort, 0, strict=True)
        seed = native_seed(self.random_state)
        edges = None if self.graph is None else read_edges(self.graph, samples._variables)
        ridge = check_ridge(self.l2)
        found = _core.maximum_likelihood(runner, samples, edges, ridge, exact, effort, seed)
        fit, self.unbounded_edges_ = found["fit"], found["unbounded"]
        self._set_fit(fit)
        self.l2_, self.n_iter_ = fit["ridge"], fit["steps"]
        self.method_ = "exact" if fit["method"] == "exact" else "monte_carlo"
        self.moment_error_, self.max_moment_error_ = fit["moment_error"], fit["max_moment_error"]
        if len(self.unbounded_edges_):
            labels = self._variables.labels
            pairs = listing([(labels[i], labels[j]) for i, j in self.unbounded_edges_.tolist()])
            self._record.problems.append(
                f"with l2=0 the likelihood has no maximum for the pairs {pairs}: one combination "
                "of their values never occurs, so their couplings are arbitrary. Use l2='auto'"
            )
        self.converged_ = not self._record.problems

    def _describe_shortfall(self, fit: dict[str, Any]) -> str:
        return (
            f"the fit could not be confirmed; its moments are typically {fit['moment_error']:.2g} "
            f"and at most {fit['max_moment_error']:.2g} standard errors off. Raise effort, or pass "
            "a sparser graph"
        )
