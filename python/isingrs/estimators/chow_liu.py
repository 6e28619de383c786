"""The best forest."""

import math
from dataclasses import dataclass

from isingrs import _core
from isingrs._utils.arguments import check_choice, check_number
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator
from isingrs.estimators.cuts import Cut, critical_statistic

MAX_SMOOTHING = 1e15


@dataclass(eq=False, repr=False)
class ChowLiu(IsingEstimator):
    """The maximum-likelihood forest among the pairs that are significantly dependent.

    Parameters
    ----------
    alpha : float
        The chance of any edge between independent variables.
    threshold : float, optional
        Keep edges whose weight exceeds this, in place of the test. 0 keeps the whole tree.
    weight : {"mutual_information", "correlation"}
        What pairs are ranked by: information in nats, or the absolute Pearson correlation.
    smoothing : float
        The pseudo-count added to each cell of a pair's table for ``model_``.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.

    References
    ----------
    Chow and Liu (1968), "Approximating discrete probability distributions with dependence trees",
    IEEE Transactions on Information Theory 14, 462-467.

    Examples
    --------
    >>> import isingrs as ir
    >>> chain = ir.IsingModel([(0, 1), (1, 2)], [0.5, -0.5], [0, 0, 0])
    >>> ir.ChowLiu().fit(chain.sample(2000, seed=0)).edges_.tolist()
    [[0, 1], [1, 2]]
    """

    alpha: float = 0.01
    threshold: float | None = None
    weight: str = "mutual_information"
    smoothing: float = 1.0

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        weight = check_choice("weight", self.weight, ("mutual_information", "correlation"))
        smoothing = check_number("smoothing", self.smoothing, 0, MAX_SMOOTHING)
        n, by_correlation = samples.shape[1], weight == "correlation"
        cut = greedy_cut(self.alpha, self.threshold, n, by_correlation=by_correlation)
        [edges] = _core.greedy_edges(runner, samples, cut, [n + 1], by_correlation)
        self._set_fit(_core.canonical_fit(runner, samples, edges, smoothing, math.inf))


def greedy_cut(alpha: float, threshold: float | None, n: int, *, by_correlation: bool) -> Cut:
    alpha = check_number("alpha", alpha, 0, 1, strict=True)
    if threshold is None:
        return Cut(statistic=critical_statistic(alpha, n))
    # Zero is no limit at all, so that exactly independent pairs can complete the tree.
    least = check_number("threshold", threshold, 0) or None
    return Cut(correlation=least) if by_correlation else Cut(information=least)
