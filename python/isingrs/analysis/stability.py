"""How well centralities survive the loss of rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isingrs._utils.arguments import Seed, check_choice, check_integer, check_number
from isingrs._utils.frames import data_frame
from isingrs._utils.runner import Progress
from isingrs.analysis.clusters import Clusters
from isingrs.analysis.keys import keyed_edges, values_at
from isingrs.analysis.refit import Estimate, Refitter, Replicate, summarize_fit
from isingrs.analysis.schemes import Urn
from isingrs.data.rows import histogram, repeated
from isingrs.data.samples import PackedSamples
from isingrs.model import IsingModel
from isingrs.model.tables import card
from isingrs.variables.edges import node_sums

MEASURES = ("strength", "expected_influence", "couplings")


@dataclass(frozen=True, repr=False, eq=False)
class Stability:
    """The result of `case_dropping`.

    Attributes
    ----------
    model : IsingModel
        The fit of all rows.
    dropped : ndarray of shape (n_resamples,)
        The share of rows that each resample left out.
    correlations : dict
        For "strength", "expected_influence" and "couplings" (of all pairs), each resample's
        correlation with ``model``. It counts as 0 where either has no spread.
    n_constant_resamples : int
        In how many resamples a column was constant that varies in the data.
    """

    model: IsingModel
    dropped: NDArray[np.float64]
    correlations: dict[str, NDArray[np.float64]]
    n_constant_resamples: int

    def coefficient(
        self, of: str = "strength", *, correlation: float = 0.7, certainty: float = 0.95
    ) -> float:
        """The centrality-stability coefficient: the largest share of rows that can be dropped
        while a share ``certainty`` of the resamples keeps at least this ``correlation``."""
        values = self.correlations[check_choice("of", of, MEASURES)]
        holds = values >= check_number("correlation", correlation, -1, 1)
        certainty = check_number("certainty", certainty, 0, 1)
        shares = np.unique(self.dropped).tolist()
        return max((s for s in shares if holds[self.dropped == s].mean() >= certainty), default=0.0)

    def table(self, *, backend: str | None = None) -> Any:
        """A data frame with one row per resample."""
        return data_frame({"dropped": self.dropped} | self.correlations, backend)

    def __repr__(self) -> str:
        values = ", ".join(f"{name} {self.coefficient(name):.2f}" for name in MEASURES)
        return f"<Stability: coefficient of {values}>"

    def _repr_html_(self) -> str:
        columns = {"measure": MEASURES, "coefficient": list(map(self.coefficient, MEASURES))}
        note = "The largest share of rows that can go while 95% of resamples correlate at 0.7."
        return card(f"Stability: {len(self.dropped):,} resamples", columns, note)


def case_dropping(
    estimator: Any,
    X: Any,
    *,
    n_resamples: int = 1000,
    seed: Seed = None,
    dropped: ArrayLike | None = None,
    sample_weight: Any = None,
    survey_weight: Any = None,
    groups: Any = None,
    covariates: Any = None,
    n_jobs: int | None = None,
    progress: Progress = "auto",
) -> Stability:
    """Fit ever smaller subsets of the rows, and correlate their centralities with the full fit's.

    Groups are dropped whole, and rows in time order in runs.

    Parameters
    ----------
    dropped : sequence of float, optional
        The shares of rows to leave out, which take turns. By default, ten from 0.05 to 0.75.
    estimator, X, n_resamples, seed, n_jobs, progress
        As in `bootstrap`.
    sample_weight, survey_weight, groups, covariates
        As in `bootstrap`.

    Examples
    --------
    >>> import isingrs as ir
    >>> star = ir.IsingModel([(0, 1), (0, 2), (0, 3)], 0.6, [0, 0, 0, 0])
    >>> ir.case_dropping(ir.ChowLiu(), star.sample(2000, seed=0), n_resamples=100, seed=0)
    <Stability: coefficient of strength 0.75, expected_influence 0.75, couplings 0.75>
    """
    given = np.linspace(0.05, 0.75, 10) if dropped is None else np.ravel(dropped).tolist()
    shares = [check_number("a share of dropped rows", s, 0, 1, strict=True) for s in given]
    if not shares:
        raise ValueError("dropped must hold at least one share of rows")
    n_resamples = check_integer("n_resamples", n_resamples, len(shares))
    refitter = Refitter(estimator, seed, n_jobs, progress)
    samples = refitter.read(
        X,
        sample_weight=sample_weight,
        survey_weight=survey_weight,
        groups=groups,
        covariates=covariates,
    )
    model = refitter.fit(samples).model_
    full = summarize_fit(model, samples)
    subset: Callable[[float, Replicate], PackedSamples]
    if Clusters.are_needed(samples):
        subset = Clusters.of(samples).subset
    else:
        distinct, counts = histogram(samples)
        subset = partial(_subset_of_rows, distinct, Urn(counts))
    job = _DropCases(subset, shares, full, _centralities(full))
    *correlations, constant = np.array(list(refitter.repeat(job, n_resamples, "dropping rows"))).T
    by_measure = dict(zip(MEASURES, correlations, strict=True))
    return Stability(model, np.resize(shares, n_resamples), by_measure, int(constant.sum()))


def _subset_of_rows(
    distinct: PackedSamples, urn: Urn, share: float, replicate: Replicate
) -> PackedSamples:
    return repeated(
        distinct, urn.draw(max(2, round(share * urn.total)), replicate), replicate.n_jobs
    )


@dataclass(frozen=True)
class _DropCases:
    subset: Callable[[float, Replicate], PackedSamples]
    shares: list[float]
    full: Estimate
    centralities: list[NDArray[np.float64]]

    def __call__(self, replicate: Replicate) -> list[float]:
        share = self.shares[replicate.index % len(self.shares)]
        full, part = self.full, replicate.fit(self.subset(1 - share, replicate))
        count = len(full.fields)
        pairs = zip(self.centralities, _centralities(part), strict=True)
        correlations = [_correlation(a, b, a @ b, count) for a, b in pairs]
        product = full.couplings @ values_at(part.keys, part.couplings, full.keys)
        of_pairs = _correlation(full.couplings, part.couplings, product, math.comb(count, 2))
        return [*correlations, of_pairs, len(part.constant) > len(full.constant)]


def _centralities(fit: Estimate) -> list[NDArray[np.float64]]:
    edges = keyed_edges(fit.keys)
    return [node_sums(edges, w, len(fit.fields)) for w in (abs(fit.couplings), fit.couplings)]


def _correlation(a: Any, b: Any, product: Any, size: int) -> float:
    """Pearson's, of two vectors of ``size`` entries, from their nonzero ones and inner product."""
    squares, sums = (a @ a, b @ b), (a.sum(), b.sum())
    spreads = [size * square - total**2 for square, total in zip(squares, sums, strict=True)]
    if spreads[0] <= 1e-12 * size * squares[0] or spreads[1] <= 1e-12 * size * squares[1]:
        return 0.0
    return min(1.0, (size * product - sums[0] * sums[1]) / math.sqrt(spreads[0] * spreads[1]))
