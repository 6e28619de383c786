"""What the estimators that take covariates share."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from isingrs import _core
from isingrs._tuning import REPORT_CELLS, REPORT_DRAWS, REPORT_ROWS
from isingrs._utils.runner import running
from isingrs.data.rows import spaced_rows
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator
from isingrs.model import IsingModel
from isingrs.model.conditional import ConditionalModel
from isingrs.variables.covariates import CovariateCoding

_Method = TypeVar("_Method")

TOO_DENSE = (
    "standard errors are not computed for a graph this dense; the limit is the complete graph on "
    "400 variables"
)


def only_if(check: Callable[[Any], bool]) -> Callable[[_Method], _Method]:
    """Hides a method by which scikit-learn would take a plain estimator for another kind."""
    return cast(Callable[[_Method], _Method], available_if(check))


class AdjustedEstimator(IsingEstimator):
    """An estimator whose `fit` takes covariates: causes that shift the fields and are no nodes.

    ``model_`` has the couplings that are left, and the fields at the covariates' means.
    """

    _effect_errors: NDArray[np.float64] | None = None
    #: Evenly spaced rows of the fit, at whose causes the report is made.
    _typical_rows: PackedSamples | None = None

    def _check_covariates(self, samples: PackedSamples) -> None:
        coding = samples._covariate_coding
        if coding and not self._is_resample and len(coding.owners) + 2 > samples._size():
            widest = coding.names[np.bincount(coding.owners).argmax()]
            raise ValueError(
                f"the covariates need {len(coding.owners):,} columns, which leaves nothing of "
                f"{samples._size():,.0f} rows to learn edges from. Does {widest!r} name the rows?"
            )

    def _set_adjustment(self, found: dict[str, Any] | None, samples: PackedSamples) -> None:
        """From the native account of covariates and factors, once there is a ``model_``."""
        self._conditional = self._effect_errors = self._typical_rows = None
        if found is None or self._is_resample:
            return
        self._conditional = ConditionalModel.of_fit(self.model_, found, samples)
        if samples._covariate_coding and found["errors"]:
            self._effect_errors = samples._covariate_coding.by_column(*found["errors"])
        self._typical_rows = spaced_rows(samples, REPORT_ROWS)

    def _describe_shortfall(self, fit: dict[str, Any]) -> str:
        if not self._is_adjusted(fit):
            return super()._describe_shortfall(fit)
        return (
            "no parameters were confirmed to have the data's means at its covariates and factors; "
            "report_ says how far off they are. The graph and the effects are not affected"
        )

    @staticmethod
    def _is_adjusted(fit: dict[str, Any]) -> bool:
        """Covariates that do not vary leave the plain fit."""
        return bool(fit["adjustment"] and fit["adjustment"]["variances"].any())

    def _marginals(self, runner: _core.Runner) -> NDArray[np.float64]:
        if self._conditional is None or self._typical_rows is None:
            return super()._marginals(runner)
        rows = self._typical_rows
        copies = max(1, min(REPORT_DRAWS, REPORT_CELLS // rows.shape[1]) // len(rows))
        rows = rows.take(np.arange(len(rows)).repeat(copies))
        ones, seen = self._conditional.sample(
            rows, np.random.default_rng(0), runner
        )._column_counts()
        return ones / seen

    def _given_causes(self) -> ConditionalModel:
        check_is_fitted(self, "edges_")
        none = np.empty((self.n_features_in_, 0))
        plain = ConditionalModel(self.model_, CovariateCoding(), np.empty(0), none, none)
        return self._conditional or plain

    @property
    def covariate_names_(self) -> list[Hashable]:
        """The coded covariates: each real one, and "name=category" for all categories but the
        first."""
        return self._given_causes().coding.labels()

    @property
    def covariate_effects_(self) -> NDArray[np.float64]:
        """The slope of each field on each of `covariate_names_`, in the covariate's own units.

        Log odds change by twice as much. A covariate that is constant, or a mixture of those before
        it, gets zero.
        """
        return self._given_causes().effects

    @property
    def covariate_standard_errors_(self) -> NDArray[np.float64]:
        """Of `covariate_effects_`, given the graph. Not computed past the work of a complete graph
        on 400 variables."""
        if not (effects := self.covariate_effects_).size:
            return effects
        if self._effect_errors is None:
            raise AttributeError(TOO_DENSE)
        return self._effect_errors

    def model_at(self, values: Any) -> IsingModel:
        """The model at these covariates.

        Parameters
        ----------
        values : mapping from covariates to values, or one value for each covariate
            Those that a mapping leaves out stay at their means.

        Examples
        --------
        >>> import numpy as np, isingrs as ir
        >>> rng = np.random.default_rng(0)
        >>> age = rng.uniform(20, 80, 4000)
        >>> X = rng.random((4000, 2)) < age[:, None] / 100
        >>> fit = ir.SparseIsing().fit(X, covariates={"age": age})
        >>> len(fit.edges_), fit.model_at({"age": 70}).infer().marginals.round(1)
        (0, array([0.7, 0.7]))
        """
        return self._given_causes().at(values)

    def _has_causes(self) -> bool:
        return "covariates" in self._described

    @only_if(lambda self: self._has_causes())
    def predict_proba(self, X: Any, *, covariates: Any = None) -> NDArray[np.float64]:
        """For each missing cell, P(+1) given its row's cells and covariates; 0 or 1 for the others.

        Hidden factors are taken at their likeliest values. ``covariates`` may be left out if X has
        the columns that were named in `fit`. A fit with neither has `IsingModel.predict_proba`.
        """
        rows = self._read_as_fitted(X, covariates=covariates)
        if self._conditional is None:
            return self.model_.predict_proba(rows, n_jobs=self.n_jobs, progress=self.progress)
        with running(self.n_jobs, self.progress) as runner:
            return self._conditional.predict_proba(rows, runner)
