"""A permutation test of the difference between two groups' networks."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isingrs._tuning import TIE
from isingrs._utils.arguments import Seed, check_choice, check_flag, check_integer
from isingrs._utils.runner import Progress
from isingrs.analysis.clusters import Clusters, PooledClusters
from isingrs.analysis.keys import edge_keys, keyed_edges, sorted_set, values_at
from isingrs.analysis.refit import Refitter, Replicate
from isingrs.analysis.schemes import PooledRows
from isingrs.data.samples import PackedSamples, read_as_fitted, with_covariates_as
from isingrs.model import IsingModel
from isingrs.model.tables import SPIN, edge_card, edge_columns, read_coding

_Outcome: TypeAlias = tuple[float, float, NDArray[np.bool_], NDArray[np.bool_], bool]


@dataclass(frozen=True, repr=False, eq=False)
class PermutationTest:
    """An observed statistic, and its value under each permutation."""

    statistic: float
    null: NDArray[np.float64]

    @property
    def p_value(self) -> float:
        return float(1 + (self.null >= self.statistic - TIE).sum()) / (1 + len(self.null))

    def __repr__(self) -> str:
        return f"<PermutationTest: statistic {self.statistic:.3g}, p = {self.p_value:.3g}>"


@dataclass(frozen=True, repr=False, eq=False)
class GroupComparison:
    """The result of `compare_groups`. Statistics are in -1/+1 coding.

    Attributes
    ----------
    models : pair of IsingModel
    structure : PermutationTest
        Of the largest difference in any one coupling.
    global_strength : PermutationTest
        Of the absolute difference between the groups' sums of absolute couplings.
    edges : ndarray of shape (k, 2)
        The pairs that are an edge in either group, sorted. All others have p = 1.
    couplings : ndarray of shape (2, k)
        Their couplings in each group.
    p_values : ndarray of shape (k,)
        For each edge's difference, corrected for the testing of all pairs.
    uncorrected_p_values : ndarray of shape (k,)
    n_constant_permutations : int
        In how many permutations a group had a constant column that varies in the pooled rows.
    paired : bool
    correction : str
    """

    models: tuple[IsingModel, IsingModel]
    structure: PermutationTest
    global_strength: PermutationTest
    edges: NDArray[np.int64]
    couplings: NDArray[np.float64]
    p_values: NDArray[np.float64]
    uncorrected_p_values: NDArray[np.float64]
    n_constant_permutations: int
    paired: bool
    correction: str

    def edge_table(self, *, coding: str = "spin", backend: str | None = None) -> Any:
        """A data frame of ``edges``. The options are those of `IsingModel.edge_table`."""
        chosen = read_coding(coding)
        first, second = chosen.scale * self.couplings
        columns = edge_columns(self.models[0]._variables, self.edges) | {
            f"first_{chosen.edge}": first,
            f"second_{chosen.edge}": second,
            "difference": first - second,
            "p_value": self.p_values,
            "uncorrected_p_value": self.uncorrected_p_values,
        }
        return chosen.table(columns, backend)

    def __repr__(self) -> str:
        return (
            f"<GroupComparison: structure p = {self.structure.p_value:.3g}, "
            f"global strength p = {self.global_strength.p_value:.3g}; "
            f"{(self.p_values <= 0.05).sum():,} of {len(self.edges):,} edges differ at 5%>"
        )

    def _repr_html_(self) -> str:
        first, second = self.couplings
        order = np.lexsort((-abs(first - second), self.p_values))
        columns = {"first": first, "second": second, "corrected p": self.p_values}
        note = f"{len(self.structure.null):,} permutations. Coding: {SPIN.description}."
        variables = self.models[0]._variables
        return edge_card(repr(self)[1:-1], variables, self.edges, order, columns, note)


def compare_groups(
    estimator: Any,
    first: Any,
    second: Any,
    *,
    paired: bool = False,
    n_permutations: int = 1000,
    correction: str = "max",
    sample_weight: Any = None,
    survey_weight: Any = None,
    groups: Any = None,
    covariates: Any = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: Progress = "auto",
) -> GroupComparison:
    """Test whether two tables come from one network, by fitting many relabellings of their rows.

    Parameters
    ----------
    estimator : estimator
        Fitted or not; it is left as it is.
    first, second : table of shape (n_samples, n_variables)
        The same variables; named columns may be in another order.
    paired : bool
        Whether row k of both tables is the same subject. Rows then swap only within pairs.
    n_permutations : int
    correction : {"max", "holm", "fdr"}
        How the edges' p-values allow for testing all pairs. "max" is Westfall and Young's step-down
        test on the largest difference. Like "holm" it bounds the chance of any false finding, but
        it needs far fewer permutations. "fdr" is Benjamini and Hochberg's.
    sample_weight, survey_weight, groups, covariates : names of columns, or tuple of two arrays
        As in `PackedSamples`: columns that both tables have, or an array for each. Groups change
        sides whole, and rows in time order in runs. Rows keep their covariates.
    seed, n_jobs, progress
        As in `bootstrap`.

    Examples
    --------
    >>> import isingrs as ir
    >>> weak = ir.IsingModel([(0, 1), (1, 2)], [0.5, 0.2], [0, 0, 0]).sample(2000, seed=0)
    >>> strong = ir.IsingModel([(0, 1), (1, 2)], [0.5, 0.6], [0, 0, 0]).sample(2000, seed=1)
    >>> ir.compare_groups(ir.ChowLiu(), weak, strong, n_permutations=199, seed=0)
    <GroupComparison: structure p = 0.005, global strength p = 0.005; 1 of 2 edges differ at 5%>
    """
    paired = check_flag("paired", paired)
    n_permutations = check_integer("n_permutations", n_permutations, 1)
    check_choice("correction", correction, ("max", "holm", "fdr"))
    refitter = Refitter(estimator, seed, n_jobs, progress)
    given = {"sample_weight": sample_weight, "survey_weight": survey_weight, "groups": groups}
    upper, lower = _read_both(refitter, (first, second), given | {"covariates": covariates})
    if paired and len(upper) != len(lower):
        raise ValueError(
            f"paired tables need the same rows, but they have {len(upper):,} and "
            f"{len(lower):,}; keep a subject's row, as missing values, where it has no data"
        )
    are_clustered = Clusters.are_needed(upper) or Clusters.are_needed(lower)
    pool = (PooledClusters if are_clustered else PooledRows)(upper, lower, paired)
    models = refitter.fit(upper).model_, refitter.fit(lower).model_
    keys = np.union1d(*(edge_keys(model.edges) for model in models))
    couplings = np.array([values_at(edge_keys(m.edges), m.couplings, keys) for m in models])
    gaps = abs(couplings[0] - couplings[1])
    rising = np.argsort(gaps, kind="stable")

    job = partial(_permute, pool, keys, rising, gaps[rising])
    largest, strengths, n_constant = [], [], 0
    exceeded = np.ones((2, len(keys)))
    for top, strength, own, stepped, constant in refitter.repeat(job, n_permutations, "permuting"):
        largest.append(top)
        strengths.append(strength)
        exceeded[:, rising] += own, stepped
        n_constant += constant
    uncorrected, stepped_p = exceeded / (n_permutations + 1)
    # The pairs that are an edge in neither group count as tests with p = 1.
    order, tests = np.argsort(uncorrected, kind="stable"), math.comb(upper.shape[1], 2)
    ranks = np.argsort(order)
    if correction == "max":
        corrected = _monotone(np.maximum, stepped_p, rising[::-1])
    elif correction == "holm":
        corrected = _monotone(np.maximum, uncorrected * (tests - ranks), order)
    else:
        corrected = _monotone(np.minimum, uncorrected * tests / (ranks + 1), order[::-1])
    structure = PermutationTest(float(gaps.max(initial=0)), np.array(largest))
    overall = PermutationTest(_strength_gap(*couplings), np.array(strengths))
    by_edge = keyed_edges(keys), couplings, corrected, uncorrected
    return GroupComparison(models, structure, overall, *by_edge, n_constant, paired, correction)


def _read_both(
    refitter: Refitter, tables: tuple[Any, Any], given: dict[str, Any]
) -> tuple[PackedSamples, PackedSamples]:
    """Both assessed, and in the coding of the first."""
    sides: list[dict[str, Any]] = [{}, {}]
    for keyword, own in given.items():
        is_pair = isinstance(own, tuple | list) and len(own) == 2 and any(map(np.ndim, own))
        sides[0][keyword], sides[1][keyword] = own if is_pair else (own, own)
    upper, estimator = refitter.read(tables[0], **sides[0]), refitter.estimator
    options = refitter.descriptors(tables[1], **sides[1]) | {"n_jobs": estimator.n_jobs}
    lower = read_as_fitted(tables[1], upper._variables, reader="the first group's model", **options)
    own, other = upper._covariate_coding, lower._covariate_coding
    if bool(own) != bool(other):
        raise ValueError("only one of the tables has covariates; give them to both")
    if own and other:
        upper, lower = (with_covariates_as(side, own.joined(other)) for side in (upper, lower))
    return upper, refitter.assess(lower)


def _permute(
    pool: PooledRows | PooledClusters,
    keys: NDArray[np.int64],
    rising: NDArray[np.intp],
    observed: NDArray[np.float64],
    replicate: Replicate,
) -> _Outcome:
    """``rising`` puts the tested edges, ``keys``, in the order of ``observed`` differences."""
    a, b = map(replicate.fit, pool.permute(replicate))
    found = sorted_set(np.concatenate([a.keys, b.keys]))
    gaps = abs(values_at(a.keys, a.couplings, found) - values_at(b.keys, b.couplings, found))
    tested = values_at(found, gaps, keys)[rising]
    untested = gaps[values_at(keys, np.ones(len(keys)), found) == 0].max(initial=0)
    # An edge competes with all pairs but those whose observed difference is larger.
    step_down = np.maximum(np.maximum.accumulate(tested), untested)
    return (
        gaps.max(initial=0),
        _strength_gap(a.couplings, b.couplings),
        tested >= observed - TIE,
        step_down >= observed - TIE,
        max(len(a.constant), len(b.constant)) > pool.n_constant,
    )


def _strength_gap(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    return float(abs(abs(first).sum() - abs(second).sum()))


def _monotone(bound: np.ufunc, p: NDArray[np.float64], order: NDArray[np.intp]) -> Any:
    """Make p-values monotone along ``order``, and at most 1."""
    monotone = np.empty_like(p)
    monotone[order] = bound.accumulate(p[order])
    return np.minimum(monotone, 1)
