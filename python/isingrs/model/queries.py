"""Questions that a model answers."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs._tuning import BP_ITERATIONS, BP_RESIDUAL, CELL_TOLERANCE, MARGINAL_TOLERANCE
from isingrs._utils.arguments import Seed, check_choice, check_integer, check_number, native_seed
from isingrs._utils.runner import Progress, running
from isingrs.data.samples import read_as_fitted
from isingrs.model.answers import ApproximationWarning, Inference, MarginalBounds, MostProbable
from isingrs.model.base import ModelBase

Evidence: TypeAlias = Mapping[Any, Any] | None

_METHODS = ("auto", "exact", "bp", "monte_carlo")


class Queries(ModelBase):
    def infer(
        self,
        evidence: Evidence = None,
        *,
        method: str = "auto",
        tolerance: float | None = None,
        effort: float = 1.0,
        damping: float | None = None,
        max_iterations: int = BP_ITERATIONS,
        seed: Seed = 0,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> Inference:
        """Marginals, log Z and entropy, given the evidence.

        Parameters
        ----------
        evidence : mapping, optional
            From variables to spins, booleans or their own levels.
        method : {"auto", "exact", "bp", "monte_carlo"}
            "auto" is exact where that is affordable, belief propagation where its error is
            proved to be within the tolerance, and else Monte Carlo with standard errors.
        tolerance : float, optional
            The error bound or standard error to reach for a marginal, 0.002 by default. For
            ``method="bp"``, the residual at which to stop, 1e-9 by default.
        effort : float
            Scales the work that "auto" and Monte Carlo may take. 1 is about 20 s on one core.
        damping : float, optional
            The weight of the old message in belief propagation, from 0 to below 1. By default 0,
            and 0.5 once the residual stops falling.
        max_iterations : int
            Of belief propagation.
        seed : int, numpy.random.Generator or None
            For Monte Carlo. The default makes answers repeatable.
        n_jobs : int, optional
        progress : bool or "auto"

        Warns
        -----
        ApproximationWarning
            If the tolerance is not reached.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> model = IsingModel([("rain", "wet")], [0.8], [-0.5, 0.0], names=["rain", "wet"])
        >>> model.infer({"wet": True})
        <Inference: exact, log Z = 0.737488; marginals [0.646 1.   ]>
        """
        settings = query_options(method, tolerance, effort, seed, damping, max_iterations)
        spins = self._variables.evidence(evidence)
        with running(n_jobs, progress) as runner:
            fields = _core.infer(runner, self, spins, settings)
        fields["log_partition"] += self.offset
        result = Inference(**fields)
        if not result.converged:
            warn_unconverged(settings, repr(result))
        return result

    def _infer_quietly(
        self, method: str, tolerance: float, runner: _core.Runner, effort: float = 1.0
    ) -> Inference:
        """`infer` for callers that handle a failure to converge themselves."""
        settings, free = query_options(method, tolerance, effort, 0), self._variables.evidence(None)
        return Inference(**_core.infer(runner, self, free, settings))

    def entropy(self, evidence: Evidence = None, **options: Any) -> float:
        """The entropy in nats, given the evidence. The options are those of `infer`.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> round(IsingModel([], [], [0.0, 0.0]).entropy(), 4)
        1.3863
        """
        return self.infer(evidence, **options).entropy

    def log_likelihood(
        self,
        X: Any,
        *,
        method: str = "auto",
        tolerance: float | None = None,
        effort: float = 1.0,
        seed: Seed = 0,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> NDArray[np.float64]:
        """The log-probability of each row in nats, with its missing cells summed out.

        ``X`` is read with the model's names and levels. The options are those of `infer`, and
        decide how log Z and the sums are found. The model keeps log Z for later calls.

        Examples
        --------
        >>> import numpy as np
        >>> from isingrs import IsingModel
        >>> model = IsingModel([(0, 1)], [0.8], [0.0, 0.0])
        >>> np.exp(model.log_likelihood([[1, 1], [1, -1], [1, None]])).round(3)
        array([0.416, 0.084, 0.5  ])
        """
        settings = query_options(method, tolerance, effort, seed)
        rows = read_as_fitted(X, self._variables, n_jobs=n_jobs)
        with running(n_jobs, progress) as runner:
            if settings not in self._partitions:
                self._partitions[settings] = _core.log_partition(runner, self, settings)
            log_z = self._partitions[settings]
            found = _core.log_likelihoods(runner, self, log_z["log_partition"], rows, settings)
        if not log_z["converged"]:
            error = log_z["log_partition_error"]
            detail = "" if error is None else f", at a standard error of {error:.2g}"
            warn_unconverged(settings, f"log Z{detail}")
        if failed := found["n_unconverged"]:
            warn_unconverged(settings, f"the missing cells of {failed:,} rows")
        return found["values"]

    @cached_property
    def _partitions(self) -> dict["QueryOptions", dict[str, Any]]:
        return {}

    def predict_proba(
        self,
        X: Any,
        *,
        method: str = "auto",
        tolerance: float | None = None,
        effort: float = 1.0,
        damping: float | None = None,
        max_iterations: int = BP_ITERATIONS,
        seed: Seed = 0,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> NDArray[np.float64]:
        """For each missing cell, P(+1) given the cells that its row has; 0 or 1 for the others.

        The result has one column per variable, in the model's order. The options are those of
        `infer`, applied to each row; the default tolerance is 0.01.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> IsingModel([(0, 1)], [0.8], [0.0, 0.0]).predict_proba([[1, None], [-1, 1]]).round(3)
        array([[1.   , 0.832],
               [0.   , 1.   ]])
        """
        if tolerance is None and method != "bp":
            tolerance = CELL_TOLERANCE
        settings = query_options(method, tolerance, effort, seed, damping, max_iterations)
        rows = read_as_fitted(X, self._variables, n_jobs=n_jobs)
        table = np.empty(rows.shape)
        with running(n_jobs, progress) as runner:
            failed = _core.fill_probabilities(runner, self, rows, table, settings)
        if failed:
            warn_unconverged(settings, f"up to {failed:,} rows")
        return table

    def most_probable(
        self,
        evidence: Evidence = None,
        *,
        method: str = "auto",
        effort: float = 1.0,
        seed: Seed = 0,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> MostProbable:
        """A most probable state given the evidence, and whether it is proved to be one.

        ``method`` is "exact", "annealing", or "auto" for the first where it is affordable. The
        other options are those of `infer`.

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> IsingModel([(0, 1), (1, 2)], [1.0, -1.0], [0.0, 0.0, 0.0]).most_probable({0: +1})
        <MostProbable: [ 1  1 -1], log weight 2, proved optimal>
        """
        check_choice("method", method, ("auto", "exact", "annealing"))
        settings = query_options(method.replace("annealing", "monte_carlo"), None, effort, seed)
        spins = self._variables.evidence(evidence)
        with running(n_jobs, progress) as runner:
            fields = _core.most_probable(runner, self, spins, settings)
        fields["log_weight"] += self.offset
        return MostProbable(**fields)

    def marginal_bounds(
        self,
        evidence: Evidence = None,
        *,
        variables: Any = None,
        depth: int | None = None,
        tolerance: float | None = None,
        n_jobs: int | None = None,
        progress: Progress = "auto",
    ) -> MarginalBounds:
        """Intervals that are certain to hold P(x_i = +1) given the evidence, on any graph.

        They come from the tree of self-avoiding walks from each variable, cut off with the worst
        case assumed beyond. They narrow quickly where correlations decay with distance.

        Parameters
        ----------
        evidence : mapping, optional
        variables : sequence of variables, optional
            By default all. With fewer, each gets more effort.
        depth : int, optional
            Cut the walks after this many edges.
        tolerance : float, optional
            Without ``depth``, deepen until an interval is this narrow (0.002 by default) or its
            share of a few seconds is spent. The result's ``width`` says what was reached.
        n_jobs : int, optional
        progress : bool or "auto"

        Examples
        --------
        >>> from isingrs import IsingModel
        >>> chain = IsingModel([(0, 1), (1, 2), (2, 3)], 0.3, [0.2, 0.0, 0.0, 0.0])
        >>> chain.marginal_bounds(variables=[0], depth=2)
        <MarginalBounds: width up to 0.082; lower [0.557], upper [0.639]>
        """
        if depth is not None:
            if tolerance is not None:
                raise ValueError("give depth or tolerance, not both")
            depth = check_integer("depth", depth, 1)
        tolerance = MARGINAL_TOLERANCE if tolerance is None else tolerance
        width = check_number("tolerance", tolerance, 0, 1)
        spins = self._variables.evidence(evidence)
        asked = np.arange(len(spins)) if variables is None else self._variables.indices(variables)
        roots = asked.astype(np.uint32).ravel()
        with running(n_jobs, progress) as runner:
            return MarginalBounds(**_core.marginal_bounds(runner, self, spins, roots, depth, width))


class QueryOptions(NamedTuple):
    method: str
    tolerance: float
    effort: float
    seed: int
    damping: float | None
    max_iterations: int
    residual: float


def query_options(
    method: str,
    tolerance: float | None,
    effort: float = 1.0,
    seed: Seed = 0,
    damping: float | None = None,
    max_iterations: int = BP_ITERATIONS,
) -> QueryOptions:
    is_bp = check_choice("method", method, _METHODS) == "bp"
    if tolerance is None:
        tolerance = BP_RESIDUAL if is_bp else MARGINAL_TOLERANCE
    tolerance = check_number("tolerance", tolerance, 0, strict=not is_bp)
    if damping is not None:
        damping = check_number("damping", damping, 0, 0.999)
    iterations = check_integer("max_iterations", max_iterations, 1)
    residual = tolerance if is_bp else BP_RESIDUAL
    effort = check_number("effort", effort, 0, strict=True)
    return QueryOptions(method, tolerance, effort, native_seed(seed), damping, iterations, residual)


def warn_unconverged(settings: QueryOptions, subject: str) -> None:
    if settings.method == "bp":
        text = f"belief propagation did not converge for {subject}; use method='auto'"
    else:
        text = f"Monte Carlo did not reach its tolerance for {subject}; raise effort= to run longer"
    warnings.warn(text, ApproximationWarning, stacklevel=3)
