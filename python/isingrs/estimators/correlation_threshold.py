"""Correlation thresholding."""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs._utils.arguments import check_flag, check_number, check_range
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator
from isingrs.estimators.cuts import Cut, critical_statistic, separating_correlation


@dataclass(eq=False, repr=False)
class CorrelationThreshold(IsingEstimator):
    """Keep the pairs whose absolute Pearson correlation exceeds a threshold.

    It finds the graph only where couplings are weak and alike, so that every edge is more
    correlated than every two-step pair.

    Parameters
    ----------
    threshold : float, optional
        The correlation to exceed.
    coupling_range : (float, float), optional
        The least and greatest size of a coupling, from which the threshold follows. With neither
        argument, the range is estimated from the edges of the Chow-Liu forest.
    fit_parameters : bool
        Whether to fit ``model_`` on the graph.
    alpha : float
        With an estimated range, pairs must also be significant, with this chance of any edge
        between independent variables.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.
    threshold_ : float
        The correlation that was used; 1 if it was estimated and no pair is significant.

    References
    ----------
    Anandkumar, Tan and Willsky, "High dimensional structure learning of Ising models on sparse
    random graphs", Algorithm 1.

    Examples
    --------
    >>> import isingrs as ir
    >>> chain = ir.IsingModel([(0, 1), (1, 2)], [0.3, -0.3], [0, 0, 0])
    >>> ir.CorrelationThreshold().fit(chain.sample(5000, seed=0)).edges_.tolist()
    [[0, 1], [1, 2]]
    """

    threshold: float | None = None
    coupling_range: tuple[float, float] | None = None
    fit_parameters: bool = True
    _: KW_ONLY
    alpha: float = 0.01

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        alpha = check_number("alpha", self.alpha, 0, 1, strict=True)
        fit_parameters = check_flag("fit_parameters", self.fit_parameters)
        if self.threshold is not None and self.coupling_range is not None:
            raise ValueError("give threshold or coupling_range, not both")
        statistic = kept = None
        if self.threshold is not None:
            self.threshold_ = check_number("threshold", self.threshold, 0, 1)
        elif self.coupling_range is not None:
            self.threshold_ = _threshold_of_range(self.coupling_range)
        else:
            statistic = critical_statistic(alpha, samples.shape[1])
            found = _core.correlated_forest(runner, samples, Cut(statistic))
            self.threshold_ = _threshold_of_edges(found["forest_correlations"])
            kept = found["all_pairs"]
        if kept is None:
            cut = Cut(statistic, correlation=self.threshold_)
            self.edges_ = _core.dependent_pairs(runner, samples, cut)
        else:
            pairs, correlations = kept
            self.edges_ = pairs[correlations > self.threshold_]
        if fit_parameters:
            self._set_fit(_core.fit_on_graph(runner, samples, self.edges_))


def _threshold_of_range(coupling_range: tuple[float, float]) -> float:
    weakest, strongest = map(math.tanh, check_range("coupling_range", coupling_range, 0))
    if (threshold := separating_correlation(weakest, strongest)) is None:
        raise ValueError(
            f"no threshold suits coupling_range={coupling_range}: two strong edges in a row give "
            f"a correlation of {strongest**2:.3f}, and a weak edge only {weakest:.3f}. Use CMIT"
        )
    return threshold


def _threshold_of_edges(correlations: NDArray[np.float64]) -> float:
    """From falling correlations. The extreme ones are set aside in pairs until a gap opens."""
    # A correlation of exactly 1 would leave no gap below itself.
    falling = np.minimum(correlations, 1 - 1e-9).tolist()
    for weakest, strongest in zip(reversed(falling), falling, strict=True):
        if threshold := separating_correlation(weakest, strongest):
            return threshold
    return 1.0
