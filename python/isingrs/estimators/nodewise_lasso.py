"""The node-wise lasso of R's IsingFit."""

from dataclasses import dataclass

from isingrs import _core
from isingrs._utils.arguments import check_choice, check_number
from isingrs.data.samples import PackedSamples
from isingrs.estimators.nodewise import NodewiseEstimator


@dataclass(eq=False, repr=False)
class NodewiseLasso(NodewiseEstimator):
    """Regress each variable on all others with a lasso, chosen by the extended BIC.

    This is the method of the R package IsingFit, and ``model_.to_binary()`` gives its weights and
    thresholds. The lasso shrinks couplings; refit them with ``PseudoLikelihood(fit.graph_)``.

    Parameters
    ----------
    gamma : float
        The criterion is ``-2 log L + k log m + 2 gamma k log(n - 1)`` for k neighbours.
    rule : {"and", "or"}
        Whether both ends must select an edge, or either. Its coupling is the mean of the two.
    binarize, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.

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

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        gamma = check_number("gamma", self.gamma, 0, 1e6)
        both_ends = check_choice("rule", self.rule, ("and", "or")) == "and"
        self._set_regressions(_core.nodewise_lasso(runner, samples, gamma, both_ends=both_ends))
