"""The node-wise lasso of R's IsingFit."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from isingrs import _core
from isingrs._utils.arguments import check_choice, check_integer, check_number
from isingrs.data.rows import has_cells, row_counts, row_ones
from isingrs.data.samples import PackedSamples
from isingrs.estimators.adjusted import AdjustedEstimator
from isingrs.estimators.nodewise import NodewiseEstimator


@dataclass(eq=False, repr=False)
class NodewiseLasso(NodewiseEstimator, AdjustedEstimator):
    """Regress each variable on all others with a lasso, chosen by the extended BIC.

    This is the method of the R package IsingFit, and ``model_.to_binary()`` gives its weights and
    thresholds. The lasso shrinks couplings; refit them with ``PseudoLikelihood(fit.graph_)``. As
    in IsingFit, a column whose rarer value occurs once gets no edges.

    Parameters
    ----------
    gamma : float
        The criterion is ``-2 log L + k log m + 2 gamma k log(n - 1)`` for k neighbours.
    rule : {"and", "or"}
        Whether both ends must select an edge, or either. Its coupling is the mean of the two.
    min_sum : int, optional
        The least number of +1 that a row needed to be in the table, as where only people with four
        symptoms were enrolled. Each variable is then regressed on the rows that reach it anyway.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.
    covariate_effects_, covariate_standard_errors_ : ndarray of shape (n_variables, n_coded)
        The slopes of the fields on ``covariate_names_``, if `fit` had covariates.

    References
    ----------
    van Borkulo et al. (2014), "A new method for constructing networks from binary data",
    Scientific Reports 4, 5918.

    Examples
    --------
    >>> import isingrs as ir
    >>> chain = ir.IsingModel([(0, 1), (1, 2)], [0.5, -0.5], [0, 0, 0])
    >>> ir.NodewiseLasso().fit(chain.sample(2000, seed=0)).edges_.tolist()
    [[0, 1], [1, 2]]
    """

    gamma: float = 0.25
    rule: str = "and"
    _: KW_ONLY
    min_sum: int | None = None

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        gamma = check_number("gamma", self.gamma, 0, 1e6)
        both_ends = check_choice("rule", self.rule, ("and", "or")) == "and"
        if (least := self.min_sum) is not None:
            least = check_integer("min_sum", least, 0, samples.shape[1] - 1)
            is_short = (row_ones(samples) < least) & (row_counts(samples) > 0) & has_cells(samples)
            # A row with gaps may have reached the sum in them.
            if is_short.any() and np.ptp(samples._column_counts()[1]) == 0:
                raise ValueError(f"min_sum is {least}, but row {is_short.argmax()} has fewer +1")
        found = _core.nodewise_lasso(runner, samples, gamma, both_ends, least)
        self._set_regressions(found)
        self._set_adjustment(found["adjustment"], samples)
