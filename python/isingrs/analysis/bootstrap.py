"""The bootstrap, and what its resamples say about each parameter."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from isingrs._tuning import DRAWS_AT_ONCE
from isingrs._utils.arguments import Seed, check_choice, check_flag, check_integer, check_number
from isingrs._utils.runner import Progress
from isingrs.analysis.clusters import Clusters
from isingrs.analysis.keys import edge_keys, keyed_edges, sorted_set, values_at
from isingrs.analysis.refit import Estimate, Refitter, Replicate, summarize_fit
from isingrs.analysis.schemes import Blocks, Urn, draw_rows
from isingrs.analysis.simulation import Simulator
from isingrs.data.dependence import block_length, effective_rows
from isingrs.data.reading.descriptors import DescribedTable, read_labels
from isingrs.data.rows import expanded, histogram
from isingrs.data.samples import PackedSamples
from isingrs.estimators.sparse_ising import SparseIsing
from isingrs.model import IsingModel
from isingrs.model.tables import SPIN, edge_card, edge_columns, node_column, read_coding

QUANTITIES = ("couplings", "fields", "strength", "expected_influence")
_Scheme: TypeAlias = Callable[[Replicate], PackedSamples]


@dataclass(frozen=True, repr=False, eq=False)
class Intervals:
    """For each edge or variable: its value in the data's own fit, an interval, and the standard
    deviation over the resamples."""

    estimate: NDArray[np.float64]
    lower: NDArray[np.float64]
    upper: NDArray[np.float64]
    standard_error: NDArray[np.float64]

    def _columns(self, name: str) -> dict[str, NDArray[np.float64]]:
        return {name: self.estimate, f"{name}_lower": self.lower, f"{name}_upper": self.upper}

    def __repr__(self) -> str:
        width = np.median(self.upper - self.lower) if len(self.lower) else 0.0
        return f"<Intervals: {len(self.lower):,} estimates, median width {width:.3g}>"


@dataclass(frozen=True, repr=False, eq=False)
class Bootstrap:
    """The result of `bootstrap`. Parameters are in -1/+1 coding; an absent edge counts as zero.

    Attributes
    ----------
    model : IsingModel
        The fit of the data themselves.
    edges : ndarray of shape (k, 2)
        The pairs that this fit or any resample selected, sorted.
    inclusion : ndarray of shape (k,)
        The share of resamples that selected each.
    couplings : Intervals
        One for each of ``edges``.
    fields, strength, expected_influence : Intervals
        One for each variable.
    coupling_draws : scipy.sparse.csc_array of shape (n_resamples, k)
    field_draws : ndarray of shape (n_resamples, n_variables)
    constant_counts : ndarray of shape (n_variables,)
        In how many resamples each column was constant, and so had no edges.
    n_constant_resamples : int
        In how many a column was constant that varies in the data.
    method, block_length, halves, level, interval
        The settings that were used. ``method`` is "groups" where whole groups were drawn.
    source : IsingModel
        The model that a parametric bootstrap drew from; otherwise ``model``.
    """

    model: IsingModel
    edges: NDArray[np.int64]
    inclusion: NDArray[np.float64]
    coupling_draws: Any
    field_draws: NDArray[np.float64]
    constant_counts: NDArray[np.int64]
    n_constant_resamples: int
    method: str
    block_length: int | None
    halves: bool
    level: float
    interval: str
    source: IsingModel

    @classmethod
    def _collect(
        cls, model: IsingModel, samples: PackedSamples, estimates: list[Estimate], *settings: Any
    ) -> Self:
        own = summarize_fit(model, samples)
        keys, couplings, fields, constant = zip(*estimates, strict=True)
        known = own.keys
        for part in np.array_split(np.arange(len(keys)), 1 + sum(map(len, keys)) // DRAWS_AT_ONCE):
            known = sorted_set(np.concatenate([known, *(keys[k] for k in part)]))
        starts = np.cumsum([0, *map(len, keys)])
        columns = np.concatenate([known.searchsorted(drawn).astype(np.int32) for drawn in keys])
        shape = (len(estimates), len(known))
        draws = sparse.csr_array((np.concatenate(couplings), columns, starts), shape).tocsc()
        always = set(own.constant)
        return cls(
            model,
            keyed_edges(known),
            np.diff(draws.indptr) / len(estimates),
            draws,
            np.array(fields),
            np.bincount(np.fromiter(chain(*constant), np.intp), minlength=model.n_variables),
            sum(not always.issuperset(drawn) for drawn in constant),
            *settings,
        )

    @property
    def n_resamples(self) -> int:
        return len(self.field_draws)

    @cached_property
    def couplings(self) -> Intervals:
        return self.intervals("couplings")

    @cached_property
    def fields(self) -> Intervals:
        return self.intervals("fields")

    @cached_property
    def strength(self) -> Intervals:
        return self.intervals("strength")

    @cached_property
    def expected_influence(self) -> Intervals:
        return self.intervals("expected_influence")

    def at_level(self, level: float) -> Self:
        """The same resamples, with intervals of another nominal coverage."""
        return replace(self, level=check_number("level", level, 0, 1, strict=True))

    def intervals(self, of: str, *, coding: str = "spin") -> Intervals:
        """The intervals of "couplings", "fields", "strength" or "expected_influence"."""
        chosen, models = read_coding(coding), (self.model, self.source)
        if check_choice("of", of, QUANTITIES) == "couplings":
            keys = edge_keys(self.edges)
            values = np.array([values_at(edge_keys(m.edges), m.couplings, keys) for m in models])
            return Intervals(*(chosen.scale * self._coupling_spread(values)))
        ends = self.edges.ravel()
        entries = (np.ones(len(ends)), ends, np.arange(0, len(ends) + 1, 2))
        incidence = sparse.csr_array(entries, (len(self.edges), self.model.n_variables))
        weights = abs(self.coupling_draws) if of == "strength" else self.coupling_draws
        sums = (weights @ incidence).toarray()
        if of == "fields":
            values = np.array(
                [chosen.node_values(m.fields, m.expected_influence()) for m in models]
            )
            draws = chosen.node_values(self.field_draws, sums)
        else:
            values = np.array([getattr(model, of)(coding=coding) for model in models])
            draws = chosen.scale * sums
        spread = _spread(values, draws, self.level, self.interval != "percentile")
        return Intervals(*(np.maximum(spread, 0) if of == "strength" else spread))

    def _coupling_spread(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """As `_spread`, unpacking only the edges whose interval can be more than zero."""
        is_symmetric = self.interval == "symmetric" or (
            self.interval == "auto" and self.method == "parametric"
        )
        draws, rows = self.coupling_draws, self.n_resamples
        spread = np.zeros((4, len(self.edges)))
        squares = draws.power(2).sum(axis=0) - draws.sum(axis=0) ** 2 / rows
        spread[3] = np.sqrt(np.maximum(squares, 0) / max(rows - 1, 1))
        reaches_tail = np.diff(draws.indptr) >= (rows + 1) * (1 - self.level) / 2 - 1
        filled, step = (
            np.flatnonzero(reaches_tail | values.any(axis=0)),
            max(1, DRAWS_AT_ONCE // rows),
        )
        for start in range(0, len(filled), step):
            part = filled[start : start + step]
            dense = draws[:, part].toarray()
            spread[:, part] = _spread(values[:, part], dense, self.level, is_symmetric)
        return spread

    def edge_table(self, *, coding: str = "spin", backend: str | None = None) -> Any:
        """A data frame of ``edges``. The options are those of `IsingModel.edge_table`."""
        chosen = read_coding(coding)
        columns = edge_columns(self.model._variables, self.edges)
        columns |= self.intervals("couplings", coding=coding)._columns(chosen.edge)
        return chosen.table(columns | {"inclusion": self.inclusion}, backend)

    def node_table(self, *, coding: str = "spin", backend: str | None = None) -> Any:
        """A data frame of the variables. The options are those of `IsingModel.edge_table`."""
        chosen, columns = read_coding(coding), node_column(self.model._variables)
        for of in QUANTITIES[1:]:
            name = chosen.node if of == "fields" else of
            columns |= self.intervals(of, coding=coding)._columns(name)
        return chosen.table(columns | {"constant_resamples": self.constant_counts}, backend)

    def __repr__(self) -> str:
        scheme = f"blocks of {self.block_length:,}" if self.block_length else self.method
        scheme = f"half of the {scheme}" if self.halves else scheme
        constant = f", {self.n_constant_resamples:,} with a column turned constant"
        return (
            f"<Bootstrap: {self.n_resamples:,} resamples ({scheme})"
            f"{constant if self.n_constant_resamples else ''}; {len(self.model.edges):,} edges "
            f"fitted, {(self.inclusion >= 0.9).sum():,} selected in at least 90% of resamples>"
        )

    def _repr_html_(self) -> str:
        spans = self.couplings
        order = np.lexsort((-self.inclusion, -abs(spans.estimate)))
        columns = {SPIN.edge: spans.estimate, "lower": spans.lower, "upper": spans.upper}
        columns["inclusion"] = self.inclusion
        note = f"{100 * self.level:g}% intervals. Coding: {SPIN.description}."
        return edge_card(repr(self)[1:-1], self.model._variables, self.edges, order, columns, note)


def _spread(
    values: NDArray[np.float64], draws: NDArray[np.float64], level: float, is_symmetric: bool
) -> NDArray[np.float64]:
    """The four fields of `Intervals`, for each column of ``draws``.

    ``values`` are the estimates, and the truths of the model that the draws are fits of.
    """
    estimate, truth = values
    # Weibull's rule keeps the coverage of few resamples; NumPy's default falls short.
    if is_symmetric:
        reach = np.quantile(abs(draws - truth), level, axis=0, method="weibull")
        bounds = np.array([estimate - reach, estimate + reach])
    else:
        bounds = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0, method="weibull")
    return np.vstack([estimate, bounds, draws.std(axis=0, ddof=int(len(draws) > 1))])


def bootstrap(
    estimator: Any,
    X: Any,
    *,
    n_resamples: int = 1000,
    seed: Seed = None,
    method: str = "auto",
    block_length: int | None = None,
    halves: bool | Literal["auto"] = "auto",
    level: float = 0.95,
    interval: str = "auto",
    sample_weight: Any = None,
    survey_weight: Any = None,
    groups: Any = None,
    covariates: Any = None,
    strata: Any = None,
    n_jobs: int | None = None,
    progress: Progress = "auto",
) -> Bootstrap:
    """Fit many tables like the data, to see how far each edge, field and centrality can be trusted.

    Parameters
    ----------
    estimator : estimator
        Fitted or not; it is left as it is.
    X : table of shape (n_samples, n_variables)
    n_resamples : int
    seed : int, numpy.random.Generator or None
        The result depends on it alone, not on the threads or the joblib back end.
    method : {"auto", "rows", "block", "parametric"}
        "rows" draws rows with replacement, or whole groups if there are any. "block" draws runs of
        consecutive rows, and "auto" takes it for rows that are in time order and have no groups.
        "parametric" draws the effective number of rows from the fitted model, and keeps the data's
        gaps. If the method does not give its model the data's means, as the lassos do not, it draws
        from the likelihood's maximum on the fitted graph.
    block_length : int, optional
        The rows in a run. By default it follows from the columns' autocorrelation.
    halves : bool or "auto"
        Take half of the rows, groups or runs without replacement, which has the same variance.
        "auto" does for `SparseIsing`, whose learned prior would take repeated rows for a mass of
        weak edges.
    level : float
        The intervals' nominal coverage.
    interval : {"auto", "percentile", "symmetric"}
        "symmetric" is centred on the estimate, and wide enough to hold that share of the resamples.
        It allows for bias, so "auto" takes it, except for couplings from the data's own rows.
    sample_weight, survey_weight, groups, covariates : arrays or column names, optional
        As in `PackedSamples`. A row keeps its covariates, and a parametric draw is made at them.
    strata : array of shape (n_samples,), data frame, column name or list of names, optional
        The parts of a survey that were sampled apart. Groups, or else rows, are drawn within each.
    n_jobs : int, optional
    progress : bool or "auto"
        By default, both are the estimator's.

    Examples
    --------
    >>> import isingrs as ir
    >>> X = ir.IsingModel([(0, 1), (1, 2)], [0.5, -0.5], [0, 0, 0]).sample(2000, seed=0)
    >>> result = ir.bootstrap(ir.ChowLiu(), X, n_resamples=200, seed=0)
    >>> result.edges.tolist(), result.inclusion
    ([[0, 1], [1, 2]], array([1., 1.]))
    >>> (result.couplings.upper - result.couplings.lower).round(1)
    array([0.1, 0.1])
    """
    n_resamples = check_integer("n_resamples", n_resamples, 1)
    check_choice("method", method, ("auto", "rows", "block", "parametric"))
    check_choice("interval", interval, ("auto", "percentile", "symmetric"))
    level = check_number("level", level, 0, 1, strict=True)
    if block_length is not None and method != "block":
        raise ValueError(f"block_length needs method='block', not {method!r}")
    if halves == "auto":
        halves = isinstance(estimator, SparseIsing) and method != "parametric"
    halves = check_flag("halves, unless 'auto',", halves)
    if halves and method == "parametric":
        raise ValueError("halves needs method='rows' or 'block', not 'parametric'")
    if strata is not None and method in ("block", "parametric"):
        raise ValueError(f"strata needs method='rows', not {method!r}")
    refitter = Refitter(estimator, seed, n_jobs, progress)
    given = {"sample_weight": sample_weight, "survey_weight": survey_weight, "groups": groups}
    samples, layers = _read_stratified(refitter, X, given | {"covariates": covariates}, strata)
    if method == "auto":
        is_series = samples._block_length is not None and samples.groups is None and strata is None
        method = "block" if is_series else "rows"
    scheme: _Scheme
    if method == "block":
        scheme = blocks = _blocks(samples, block_length, halves)
        block_length = blocks.length
    elif method == "rows":
        # Whoever asks for rows does not want runs of them.
        rows = copy.copy(samples)
        rows._block_length = None
        if layers is not None or Clusters.are_needed(rows):
            scheme = partial(Clusters.of(rows, layers).resample, halves)
            method = "rows" if samples.groups is None else "groups"
        else:
            distinct, counts = histogram(samples)
            scheme = partial(draw_rows, distinct, Urn(counts), halves)
    fit = refitter.fit(samples)
    model = source = fit.model_
    if method == "parametric":
        joint = fit._joint_model(samples)
        source = joint if isinstance(joint, IsingModel) else joint.model
        simulator = Simulator.like(joint, samples, max(2, round(effective_rows(samples))))
        batches = simulator.batch_sizes(n_resamples)
        stage = f"resampling, {batches[0]} at a time"
        fitted = refitter.repeat(partial(_simulate, simulator, batches), len(batches), stage)
        estimates = list(chain.from_iterable(fitted))
    else:
        estimates = list(refitter.repeat(partial(_resample, scheme), n_resamples, "resampling"))
    settings = method, block_length, halves, level, interval, source
    return Bootstrap._collect(model, samples, estimates, *settings)


def _read_stratified(
    refitter: Refitter, X: Any, given: dict[str, Any], strata: Any
) -> tuple[PackedSamples, NDArray[np.uint32] | None]:
    """The assessed table, and each row's stratum."""
    if strata is None:
        return refitter.read(X, **given), None
    # A column may be named twice, as a stratum and as a part of the groups.
    described = DescribedTable(X, refitter.descriptors(X, **given) | {"strata": strata})
    samples = refitter.estimator._pack(described.table)
    found = described.descriptors(len(samples))
    layers = read_labels("strata", found.pop("strata"))
    groups = read_labels("groups", [layers, *found.pop("groups")]) if "groups" in found else None
    weights = {keyword: np.column_stack(columns) for keyword, columns in found.items()}
    covariates = described.covariates(len(samples))
    assessed_samples = refitter.read(samples, groups=groups, covariates=covariates, **weights)
    if len(assessed_samples) != len(samples):
        raise ValueError("strata needs each row to be there once; remove the copies, or the counts")
    return assessed_samples, layers


def _blocks(samples: PackedSamples, length: int | None, halves: bool) -> Blocks:
    series = expanded(samples)
    if length is None:
        return Blocks(series, block_length(series), halves)
    return Blocks(series, check_integer("block_length", length, 1, len(series) // 2), halves)


def _resample(scheme: _Scheme, replicate: Replicate) -> Estimate:
    return replicate.fit(scheme(replicate))


def _simulate(simulator: Simulator, batches: list[int], replicate: Replicate) -> list[Estimate]:
    tables = simulator.draw(batches[replicate.index], replicate.rng, replicate.n_jobs)
    return [replicate.fit(table) for table in tables]
