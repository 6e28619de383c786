"""Whether a model's samples look like the data."""

import itertools
import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs._tuning import MAX_SIMULATED_ROWS
from isingrs._utils.arguments import Seed, check_integer, generator
from isingrs._utils.frames import data_frame
from isingrs._utils.runner import Progress
from isingrs._utils.tasks import run_tasks
from isingrs.analysis.simulation import Simulator
from isingrs.data.dependence import assessed, effects_on
from isingrs.data.rows import histogram, row_counts, row_ones
from isingrs.data.samples import PackedSamples, read_as_fitted, with_covariates_as
from isingrs.estimators.base import IsingEstimator
from isingrs.model import IsingModel
from isingrs.model.conditional import ConditionalModel
from isingrs.model.resolve import read_model
from isingrs.model.tables import card

STATISTICS = ("means", "pairs", "triples", "active")


@dataclass(frozen=True, repr=False, eq=False)
class Agreement:
    """One kind of statistic, in the data and under the model.

    Attributes
    ----------
    index : ndarray of shape (t, k), or (t,)
        The variables of each statistic, or the number of active variables that it is the share of.
    data, model : ndarray of shape (t,)
    noise : ndarray of shape (t,)
        The standard deviation of ``data - model`` if the data were new samples of the model.
    """

    index: NDArray[np.int64]
    data: NDArray[np.float64]
    model: NDArray[np.float64]
    noise: NDArray[np.float64]

    @property
    def error(self) -> float:
        """The root mean square of ``data - model``."""
        return _root_mean_square(self.data - self.model)

    @property
    def expected_error(self) -> float:
        """What sampling noise alone makes of `error`."""
        return _root_mean_square(self.noise)

    @property
    def ratio(self) -> float:
        """`error` over `expected_error`: about 1 or less for a model that fits."""
        if self.expected_error:
            return self.error / self.expected_error
        return math.inf if self.error else 0.0

    def __repr__(self) -> str:
        return (
            f"<Agreement: {len(self.data):,} statistics, error {self.error:.2g}, "
            f"{self.ratio:.2f} times the sampling noise>"
        )


@dataclass(frozen=True, repr=False, eq=False)
class FitCheck:
    """The result of `check_fit`. All moments are of -1/+1 spins.

    Attributes
    ----------
    means : Agreement
    pairs, triples : Agreement
        Connected correlations: the mean of the product of two or three centred spins.
    active : Agreement
        The share of rows with 0, 1, 2, ... variables at +1.
    """

    means: Agreement
    pairs: Agreement
    triples: Agreement
    active: Agreement

    def table(self, *, backend: str | None = None) -> Any:
        """A data frame with one row for each kind of statistic."""
        return data_frame(self._columns(), backend)

    def _columns(self) -> dict[str, Any]:
        parts = [getattr(self, name) for name in STATISTICS]
        columns = {"statistic": list(STATISTICS), "count": [len(part.data) for part in parts]}
        names = ("error", "expected_error", "ratio")
        return columns | {name: [getattr(part, name) for part in parts] for name in names}

    def __repr__(self) -> str:
        ratios = ", ".join(f"{name} {getattr(self, name).ratio:.2f}" for name in STATISTICS)
        return f"<FitCheck: error over sampling noise in {ratios}>"

    def _repr_html_(self) -> str:
        return card("FitCheck", self._columns(), "A model that fits has ratios of about 1 or less.")


def check_fit(
    model: Any,
    X: Any,
    *,
    n_tables: int = 20,
    max_tuples: int = 5000,
    sample_weight: Any = None,
    survey_weight: Any = None,
    groups: Any = None,
    covariates: Any = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: Progress = "auto",
) -> FitCheck:
    """Compare the data with tables drawn from the model, which get the data's size and gaps.

    Parameters
    ----------
    model : IsingModel or fitted estimator
    X : table of shape (n_samples, n_variables)
    n_tables : int
        How many tables to draw.
    max_tuples : int
        If there are more pairs, or triples, this many are compared: half of them connected in the
        model's graph, the others chosen at random.
    sample_weight, survey_weight, groups : array of shape (n_samples,) or column name, optional
        As in `PackedSamples`. The noise allows for them, and for the ``row_dependence`` of an
        estimator, or else for time order and repeats.
    covariates : array, data frame, mapping of columns, column name or list of names, optional
        For an estimator that was fitted with some. Each drawn row has those of a row of the data.
    seed : int, numpy.random.Generator or None
    n_jobs : int, optional
    progress : bool or "auto"

    Examples
    --------
    >>> import isingrs as ir
    >>> truth = ir.IsingModel.random(ir.graphs.lattice(4), 0.4)
    >>> X = truth.sample(2000, seed=0)
    >>> tree = ir.ChowLiu().fit(X)
    >>> [ir.check_fit(model, X, seed=1).pairs.ratio < 2 for model in (truth, tree)]
    [True, False]
    """
    given = {"sample_weight": sample_weight, "survey_weight": survey_weight, "groups": groups}
    fit, model = model, read_model(model)
    n_tables = check_integer("n_tables", n_tables, 2)
    max_tuples, rng = check_integer("max_tuples", max_tuples, 1), generator(seed)
    source: IsingModel | ConditionalModel
    if isinstance(fit, IsingEstimator):
        samples = fit._read_as_fitted(X, **given, covariates=covariates)
        samples, source = assessed(samples, fit.row_dependence), fit._conditional or model
    elif covariates is None:
        samples = read_as_fitted(X, model._variables, n_jobs=n_jobs, **given)
        samples, source = assessed(with_covariates_as(samples, None), "auto"), model
    else:
        raise ValueError("an IsingModel has no covariates; pass the estimator that was fitted")
    rows = min(max(1, round(samples._size())), MAX_SIMULATED_ROWS)
    tuples = [np.arange(model.n_variables)[:, None]]
    tuples += [_choose_tuples(model, order, max_tuples, rng) for order in (2, 3)]
    simulator = Simulator.like(source, samples, rows)
    batches = simulator.batch_sizes(n_tables)
    task = partial(_simulate, simulator, batches, tuples, int(rng.integers(2**63)))
    results = run_tasks(task, len(batches), "simulating", n_jobs, progress)
    replicates = zip(*itertools.chain.from_iterable(results), strict=True)
    distinct, counts = histogram(samples)
    observed = _statistics(PackedSamples(distinct, sample_weight=counts, n_jobs=n_jobs), tuples)
    indices = [*tuples, np.arange(model.n_variables + 1)]
    effects = [effects_on(samples, chosen) for chosen in tuples]
    # A row's activity is taken to persist as its typical variable does.
    effects.append(effects[0].mean(keepdims=True))
    parts = []
    drawn_tables = map(np.array, replicates)
    for index, data, drawn, effect in zip(indices, observed, drawn_tables, effects, strict=True):
        spread = np.sqrt(effect * rows / samples._size() + 1 / n_tables)
        known = ~np.isnan(data + drawn.sum(axis=0))
        noise = spread * drawn.std(axis=0, ddof=1)
        parts.append(Agreement(index[known], data[known], drawn.mean(axis=0)[known], noise[known]))
    return FitCheck(*parts)


def _simulate(
    simulator: Simulator, batches: list[int], tuples: Any, seed: int, index: int, n_jobs: int | None
) -> list[list[NDArray[np.float64]]]:
    tables = simulator.draw(batches[index], np.random.default_rng([seed, index]), n_jobs)
    return [_statistics(table, tuples) for table in tables]


def _statistics(samples: PackedSamples, tuples: list[Any]) -> list[NDArray[np.float64]]:
    active = np.bincount(row_ones(samples), row_counts(samples), samples.shape[1] + 1)
    moments = [_moments(samples._counts_at(chosen)) for chosen in tuples]
    return [*moments, active / samples._total_weight()]


def _moments(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """The mean of one spin or the central moment of several, by joint type; NaN without rows."""
    order = counts.ndim - 1
    states = np.array(list(itertools.product([-1.0, 1.0], repeat=order)))
    cells = counts.reshape(-1, len(states))
    totals = cells.sum(axis=1, keepdims=True)
    shares = cells / np.where(totals, totals, np.nan)
    means = shares @ states
    if order == 1:
        return means[:, 0]
    for variable in range(order):
        shares = shares * (states[:, variable] - means[:, [variable]])
    return shares.sum(axis=1)


def _choose_tuples(
    model: IsingModel, order: int, most: int, rng: "np.random.Generator"
) -> NDArray[np.int64]:
    count = model.n_variables
    if math.comb(count, order) <= most:
        every = list(itertools.combinations(range(count), order))
        return np.array(every, dtype=np.int64).reshape(-1, order)
    linked = model.edges[rng.permutation(len(model.edges))[: most // 2]]
    if order == 3:
        linked = np.column_stack([linked, _random_neighbours(model, linked[:, 1], rng)])
    drawn = np.sort(np.vstack([linked, rng.integers(count, size=(4 * most, order))]), axis=1)
    drawn = drawn[np.diff(drawn, axis=1).all(axis=1)]
    return drawn[np.sort(np.unique(drawn, axis=0, return_index=True)[1])[:most]]


def _random_neighbours(
    model: IsingModel, variables: NDArray[np.int64], rng: "np.random.Generator"
) -> NDArray[np.int64]:
    arcs = np.vstack([model.edges, model.edges[:, ::-1]])
    tails, heads = arcs[np.argsort(arcs[:, 0], kind="stable")].T
    return heads[rng.integers(tails.searchsorted(variables), tails.searchsorted(variables + 1))]


def _root_mean_square(values: NDArray[np.float64]) -> float:
    return math.sqrt(np.square(values).sum() / max(len(values), 1))
