"""What all estimators share: reading the table, and the fitted graph and model."""

import copy
import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from isingrs import _core
from isingrs._tuning import REPORT_BY_PROPAGATION, REPORT_EFFORT, REPORT_TOLERANCE
from isingrs._utils.frames import data_frame
from isingrs._utils.runner import Progress, running
from isingrs.data.dependence import assessed, effective_rows
from isingrs.data.reading.descriptors import with_column_names
from isingrs.data.rows import has_covariates, row_counts
from isingrs.data.samples import PackedSamples, read_as_fitted, with_covariates_as
from isingrs.estimators.report import FitReport, SolverRecord
from isingrs.model import IsingModel
from isingrs.model.conditional import ConditionalModel
from isingrs.model.tables import edge_columns, read_coding
from isingrs.variables import Variables, listing
from isingrs.variables.edges import to_graph

if TYPE_CHECKING:
    import networkx as nx


@dataclass(eq=False, repr=False, kw_only=True)
class _SharedParameters(BaseEstimator):
    """An estimator that is a dataclass gets these as keywords, beside its own fields."""

    levels: Any = None
    missing_values: Any = None
    binarize: Any = None
    row_dependence: str = "auto"
    n_jobs: int | None = None
    progress: Progress = "auto"


class IsingEstimator(_SharedParameters):
    """The base of all estimators. A subclass stores its parameters and implements ``_fit``.

    Parameters
    ----------
    levels : pair of values, or mapping from columns to pairs, optional
        The values to read as -1 and as +1, such as ``("never", "ever")``.
    missing_values : list of values, or mapping from columns to lists, optional
        Codes that mean no answer, such as ``[7, 9]``. They are taken out before ``binarize``.
    binarize : float, or mapping from columns to floats, optional
        Read numbers above this threshold as +1 and the others as -1.
    row_dependence : {"auto", "time", "none"}
        What tests and standard errors allow for, beside any groups. "auto" finds whether the rows
        are in time order, or repeated beyond chance. "time" says that they are in time order, even
        where they look sorted. "none" takes them as independent.
    n_jobs : int, optional
        The number of threads. By default, all available cores, or ``OMP_NUM_THREADS``.
    progress : bool or "auto"
        Whether to show a progress bar; "auto" does after a second, on terminals and in notebooks.

    Attributes
    ----------
    edges_ : ndarray of shape (k, 2)
        The learned edges as column indices, i < j, sorted.
    graph_ : networkx.Graph
        The same, with all variables as nodes, labelled by name. Built on first use.
    model_ : IsingModel
        The fitted parameters.
    report_ : FitReport
        How they were fitted, whether that converged, and how far the model's means are from the
        data's. Built on first use.
    """

    _variables: Variables
    _record: SolverRecord
    _named: Mapping[str, list[Hashable]] = MappingProxyType({})
    #: The keywords that described the rows of the fit.
    _described: tuple[str, ...] = ()
    #: Whether only ``model_`` will be read.
    _is_resample: bool = False
    #: Where fields differ by row, the model that says how.
    _conditional: ConditionalModel | None = None
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    edges_: NDArray[np.int64]
    model_: IsingModel

    def fit(
        self,
        X: Any,
        y: None = None,
        sample_weight: Any = None,
        *,
        survey_weight: Any = None,
        groups: Any = None,
        covariates: Any = None,
    ) -> Self:
        """Learn from a binary table.

        Parameters
        ----------
        X : table of shape (n_samples, n_variables)
            Anything that `PackedSamples` accepts.
        y : ignored
        sample_weight, survey_weight, groups : array of shape (n_samples,) or column name, optional
            How many independent rows each row counts for, how many people it stands for, and which
            rows belong together. See `PackedSamples`.
        covariates : array, data frame, mapping of columns, column name or list of names, optional
            Causes that shift the fields, for `SparseIsing`, `PseudoLikelihood` and `NodewiseLasso`.
        """
        samples = self._read(
            X,
            sample_weight=sample_weight,
            survey_weight=survey_weight,
            groups=groups,
            covariates=covariates,
        )
        # A fit that fails or is interrupted leaves the earlier one whole.
        fitted = self._unfitted_copy()._learn(samples)
        _warn_of_constants(samples)
        self.__dict__ = fitted.__dict__
        return self

    def score(
        self,
        X: Any,
        y: None = None,
        sample_weight: Any = None,
        *,
        survey_weight: Any = None,
        covariates: Any = None,
    ) -> float:
        """The mean log-likelihood of the rows under ``model_``, in nats.

        ``X`` is read with the fitted names and levels. Columns that described the rows in `fit` do
        so here too. Each row is scored at its own covariates, with missing cells and any hidden
        factors summed out.
        """
        samples = self._read_as_fitted(
            X, sample_weight=sample_weight, survey_weight=survey_weight, covariates=covariates
        )
        if "model_" not in vars(self):
            raise ValueError("score needs model_; fit with fit_parameters=True")
        if self._conditional is None:
            values = self.model_.log_likelihood(samples, n_jobs=self.n_jobs, progress=self.progress)
        else:
            with running(self.n_jobs, self.progress) as runner:
                values = self._conditional.log_likelihood(samples, runner)
        return float(values @ row_counts(samples) / max(samples._nonempty_weight(), 1))

    def edge_table(self, *, coding: str = "spin", backend: str | None = None) -> Any:
        """A data frame of ``edges_``: the table of ``model_``, with each edge's probability or
        standard error where the estimator has them. The options are those of
        `IsingModel.edge_table`."""
        check_is_fitted(self, "edges_")
        chosen, columns = read_coding(coding), edge_columns(self._variables, self.edges_)
        if "model_" not in vars(self):
            return data_frame(columns, backend)
        columns[chosen.edge] = chosen.scale * self.model_.couplings
        return chosen.table(columns | self._edge_columns(chosen.scale), backend)

    def _edge_columns(self, scale: float) -> dict[str, NDArray[np.float64]]:
        """What else is known of each edge, in a coding where J = 1 is ``scale``."""
        return {}

    def _descriptors(self, X: Any, **given: Any) -> dict[str, Any]:
        """Those that are given, and the columns of X that described the rows of the last fit."""
        present = with_column_names(X)[1] if self._named else []
        named = {key: own for key, own in self._named.items() if set(own) <= set(present)}
        return named | {keyword: own for keyword, own in given.items() if own is not None}

    def _read_as_fitted(self, X: Any, **given: Any) -> PackedSamples:
        check_is_fitted(self, "edges_")
        options = self._descriptors(X, **given) | {"reader": type(self).__name__}
        samples = read_as_fitted(X, self._variables, n_jobs=self.n_jobs, **options)
        is_given = given.get("covariates") is not None and has_covariates(samples)
        if is_given and "covariates" not in self._described:
            raise ValueError("covariates were given, but the estimator was fitted without any")
        return with_covariates_as(samples, self._conditional.coding if self._conditional else None)

    def _read(self, X: Any, **descriptors: Any) -> PackedSamples:
        return self._assess(self._pack(X, **descriptors))

    def _pack(self, X: Any, **descriptors: Any) -> PackedSamples:
        names = ("levels", "missing_values", "binarize", "n_jobs", "progress")
        options = {name: getattr(self, name) for name in names}
        return PackedSamples(X, **options, **descriptors)

    def _assess(self, samples: PackedSamples) -> PackedSamples:
        return assessed(samples, self.row_dependence)

    def __sklearn_clone__(self) -> Self:
        """An estimator that is given as a graph stays fitted."""
        fresh: Self = super().__sklearn_clone__()
        given = self.get_params(deep=False).items()
        return fresh.set_params(**{k: copy.copy(own) for k, own in given if hasattr(own, "edges_")})

    def _unfitted_copy(self) -> Self:
        """Much quicker than ``clone``, since it shares the parameters."""
        fresh = object.__new__(type(self))
        fresh.__dict__ = {name: value for name, value in vars(self).items() if name[-1] != "_"}
        return fresh

    def _learn(self, samples: PackedSamples) -> Self:
        """From a table whose rows have been assessed, or are known to be independent."""
        if (rows := samples._size()) < 2 - 1e-6:
            advice = "; weights that only have a relative size are survey_weight"
            raise ValueError(
                f"at least 2 rows are needed, but the table has {rows:.3g} sample(s)"
                f"{advice if samples._design.has_real_weights else ''}"
            )
        if has_covariates(samples):
            self._check_covariates(samples)
        self._variables, self._named = samples._variables, dict(samples._named)
        self._described = samples._keywords()
        self.n_features_in_ = samples.shape[1]
        if samples.names and all(isinstance(name, str) for name in samples.names):
            self.feature_names_in_ = np.array(samples.names, dtype=object)
        self._record = SolverRecord(effective_rows(samples))
        with running(self.n_jobs, self.progress) as runner:
            self._fit(samples, runner)
        for problem in self._record.problems:
            warnings.warn(problem, ConvergenceWarning, stacklevel=3)
        return self

    def _check_covariates(self, samples: PackedSamples) -> None:
        raise ValueError(
            f"{type(self).__name__} cannot adjust for covariates. Use SparseIsing, "
            "PseudoLikelihood or NodewiseLasso, or fit each group of rows apart"
        )

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        """Check the parameters, then set ``edges_`` or call ``_set_fit``."""
        raise NotImplementedError

    def _set_model(self, fit: dict[str, Any], method: str) -> None:
        """Keep the ``model`` of a native fit, whose edges are sorted, and the data's ``means``."""
        self.model_ = IsingModel._wrap(fit["model"], self._variables)
        self.edges_ = fit["model"].edges()
        self._record.method, self._record.means = method, fit["means"]

    def _set_fit(self, fit: dict[str, Any], method: str = "closed_form") -> None:
        """The same for a fit on a graph. ``method`` holds where the likelihood played no part."""
        self._set_model(fit, fit["method"] or method)
        self._require(
            fit["is_settled"],
            "the draws of the missing cells did not settle; some variables may be seen together "
            "too seldom",
        )
        self._require(fit["converged"], self._describe_shortfall(fit))

    def _describe_shortfall(self, fit: dict[str, Any]) -> str:
        if fit["method"] == "forest":
            return (
                "no parameters with the data's activity were found that beat the graph's best "
                "forest, so the other edges have zero couplings. MaximumLikelihood(fit) tries "
                "longer"
            )
        return (
            f"the likelihood's maximum was not reached: the moments are typically "
            f"{fit['moment_error']:.2g} and at most {fit['max_moment_error']:.2g} standard errors "
            "off. MaximumLikelihood goes further with more effort, or on a sparser graph"
        )

    def _require(self, converged: bool, problem: str) -> None:
        """Unless a solver converged, the report has this problem and the fit warns of it."""
        if not converged:
            self._record.problems.append(problem)

    def _joint_model(self, samples: PackedSamples) -> IsingModel | ConditionalModel:
        """A model on the fitted graph whose samples resemble the table that was fitted."""
        if self._resembles_data():
            return self._conditional or self.model_
        with running(self.n_jobs, self.progress) as runner:
            fit = _core.fit_on_graph(runner, samples, self.edges_)
        model = IsingModel._wrap(fit["model"], self._variables)
        return ConditionalModel.of_fit(model, fit["adjustment"], samples) or model

    def _resembles_data(self) -> bool:
        """Whether the method gives ``model_`` the data's means."""
        return True

    @cached_property
    def report_(self) -> FitReport:
        check_is_fitted(self, "edges_")
        if "model_" not in vars(self):
            return FitReport._of(self._record, None)
        with running(self.n_jobs, self.progress) as runner:
            return FitReport._of(self._record, self._marginals(runner))

    def _marginals(self, runner: _core.Runner) -> NDArray[np.float64]:
        method = "bp" if self.n_features_in_ > REPORT_BY_PROPAGATION else "auto"
        return self.model_._infer_quietly(method, REPORT_TOLERANCE, runner, REPORT_EFFORT).marginals

    def _report_card(self) -> str:
        return self.report_._repr_html_() if {"edges_", "_record"} <= vars(self).keys() else ""

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram = super()._repr_html_
        return lambda: str(diagram()) + self._report_card()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if "text/html" in bundle:
            bundle["text/html"] += self._report_card()
        return bundle

    @cached_property
    def graph_(self) -> "nx.Graph":
        check_is_fitted(self, "edges_")
        if "model_" in vars(self):
            return self.model_.to_networkx()
        return to_graph(self._variables, self.edges_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def seeded_copy(estimator: Any, seed: Callable[[], int]) -> Any:
    """A copy of any estimator, whose ``random_state`` comes from ``seed`` unless it is fixed."""
    is_own = isinstance(estimator, IsingEstimator)
    fresh = estimator._unfitted_copy() if is_own else copy.deepcopy(estimator)
    if not isinstance(getattr(fresh, "random_state", 0), (int, Integral)):
        fresh.random_state = seed()
    return fresh


class ConstantColumnWarning(UserWarning):
    """Some columns take one value or none, so they get no edges."""


def _warn_of_constants(samples: PackedSamples) -> None:
    if constant := samples._constant_columns():
        names = listing([samples._variables.labels[index] for index in constant], most=50)
        message = f"constant or empty columns get no edges: {names}"
        warnings.warn(message, ConstantColumnWarning, stacklevel=3)
