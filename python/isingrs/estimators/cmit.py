"""Conditional mutual information thresholding."""

import math
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from sklearn.utils.validation import check_is_fitted

from isingrs import _core
from isingrs._utils.arguments import check_choice, check_flag, check_integer, check_number
from isingrs.data.dependence import effective_rows
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator
from isingrs.estimators.cuts import Cut, critical_statistic


@dataclass(eq=False, repr=False)
class CMIT(IsingEstimator):
    """Keep the pairs that no small set of other variables makes independent.

    (i, j) is an edge if Î(X_i; X_j | X_S) exceeds a threshold for every S, the empty set included.

    Parameters
    ----------
    max_set_size : int, optional
        The most variables in S, up to 12, which gives the published algorithm. By default S has up
        to 3, and after a local search each edge must also pass a test given all other neighbours of
        its ends. Near a critical point, no small set separates anything.
    alpha : float
        The chance of any edge between independent variables. It sets the threshold.
    threshold : float, optional
        The threshold in nats, in place of ``alpha``.
    search : {"local", "exhaustive"}
        "local" draws S from the pair's neighbours. "exhaustive" tries all sets, takes time of
        order n⁴, and returns some of the edges that "local" does.
    fit_parameters : bool
        Whether to fit ``model_`` on the graph.
    time_budget : float
        An exhaustive search that is estimated to take more seconds than this is refused.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.
    threshold_ : float
        The threshold in nats. From ``alpha``, it is that of a typical pair with no missing cell.
    candidates_ : ndarray of shape (c, 2)
        The sorted pairs of indices that pass given the empty set.
    statistics_ : ndarray of shape (c,)
        Each candidate's least conditional information in nats, over the sets tried.
    edge_statistics_ : ndarray of shape (k,)
        The same for ``edges_``.
    separating_sets_ : dict
        For each candidate that is no edge, the set that separated it, by name. Built on first use.

    References
    ----------
    Anandkumar, Tan and Willsky, "High dimensional structure learning of Ising models on sparse
    random graphs", Algorithm 3.

    Examples
    --------
    >>> import isingrs as ir
    >>> chain = ir.IsingModel([(0, 1), (1, 2)], [0.5, -0.5], [0, 0, 0])
    >>> fit = ir.CMIT().fit(chain.sample(2000, seed=0))
    >>> fit.edges_.tolist(), fit.separating_sets_
    ([[0, 1], [1, 2]], {(0, 2): (1,)})
    """

    max_set_size: int | None = None
    alpha: float = 0.01
    threshold: float | None = None
    search: str = "local"
    fit_parameters: bool = True
    _: KW_ONLY
    time_budget: float = 3600.0

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        size = 3 if self.max_set_size is None else self.max_set_size
        size = check_integer("max_set_size", size, 0, _core.MAX_SET_SIZE)
        alpha = check_number("alpha", self.alpha, 0, 1, strict=True)
        is_local = check_choice("search", self.search, ("local", "exhaustive")) == "local"
        fit_parameters = check_flag("fit_parameters", self.fit_parameters)
        if (budget := self.time_budget) != math.inf:
            budget = check_number("time_budget", budget, 0)
        if self.threshold is None:
            statistic = critical_statistic(alpha, samples.shape[1])
            cut, self.threshold_ = Cut(statistic), statistic / (2 * effective_rows(samples))
        else:
            self.threshold_ = check_number("threshold", self.threshold, 0)
            cut = Cut(information=self.threshold_)

        tests = _core.cmit(
            runner,
            samples,
            cut,
            size,
            neighbourhood_alpha=alpha if is_local and self.max_set_size is None else None,
            fit_parameters=fit_parameters,
            max_seconds=None if is_local else budget,
        )
        self.candidates_, self.statistics_ = tests["candidates"], tests["information"]
        self._separators = tests["separators"]
        is_edge = self._separators[:, 0] < 0
        self.edges_, self.edge_statistics_ = self.candidates_[is_edge], self.statistics_[is_edge]
        if fit_parameters:
            self._set_fit(tests["fit"])

    @cached_property
    def separating_sets_(self) -> dict[tuple[Hashable, Hashable], tuple[Hashable, ...]]:
        check_is_fitted(self, "edges_")
        labels = self._variables.labels
        neighbours: dict[int, list[int]] = defaultdict(list)
        for i, j in self.edges_.tolist():
            neighbours[i].append(j)
            neighbours[j].append(i)
        sets = {}
        for (i, j), members in zip(
            self.candidates_.tolist(), self._separators.tolist(), strict=True
        ):
            if members[0] >= 0:
                # One of the pair's own ends stands for its whole neighbourhood.
                members = neighbours[members[0]] if members[0] in (i, j) else members
                sets[labels[i], labels[j]] = tuple(labels[k] for k in members if k >= 0)
        return sets
