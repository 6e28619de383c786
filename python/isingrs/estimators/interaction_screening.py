"""RISE, logRISE and RPLE."""

from dataclasses import KW_ONLY, dataclass

from isingrs import _core
from isingrs._utils.arguments import check_choice, check_number
from isingrs.data.samples import PackedSamples
from isingrs.estimators.nodewise import NodewiseEstimator

_STRENGTHS = {"log": 0.8, "exp": 0.4, "logistic": 0.2}


@dataclass(eq=False, repr=False)
class InteractionScreening(NodewiseEstimator):
    """The convex estimators of Vuffray, Lokhov, Misra and Chertkov.

    Each variable minimises a loss of ``a = x_i (h_i + Σ J_ij x_j)`` plus ``λ Σ |J_ij|``, and the
    two estimates of each coupling are averaged.

    Parameters
    ----------
    loss : {"log", "exp", "logistic"}
        The log of the mean of e^(-a) (logRISE), that mean itself (RISE), or the mean of
        log(1 + e^(-2a)) (RPLE).
    strength : float, optional
        The c in ``λ = c √(ln(n² / 0.05) / m)``. By default 0.8, 0.4 and 0.2 for the three losses.
    threshold : float
        Couplings of at most this size are dropped. The penalty leaves many tiny ones, so to
        recover a graph, set this to half of the weakest coupling that you expect.
    levels, missing_values, binarize, row_dependence, n_jobs, progress
        As in `IsingEstimator`.

    Attributes
    ----------
    edges_, graph_, model_
        As in `IsingEstimator`.

    References
    ----------
    Vuffray, Misra, Lokhov and Chertkov (2016), "Interaction screening: efficient and
    sample-optimal learning of Ising models", NIPS 29. Lokhov, Vuffray, Misra and Chertkov (2018),
    "Optimal structure and parameter learning of Ising models", Science Advances 4, e1700791.

    Examples
    --------
    >>> import isingrs as ir
    >>> chain = ir.IsingModel([(0, 1), (1, 2)], [0.5, -0.5], [0, 0, 0])
    >>> fit = ir.InteractionScreening(threshold=0.1).fit(chain.sample(20_000, seed=0))
    >>> fit.edges_.tolist(), fit.model_.couplings.round(1)
    ([[0, 1], [1, 2]], array([ 0.5, -0.5]))
    """

    loss: str = "log"
    strength: float | None = None
    _: KW_ONLY
    threshold: float = 0.0

    def _fit(self, samples: PackedSamples, runner: _core.Runner) -> None:
        loss = check_choice("loss", self.loss, _STRENGTHS)
        strength = _STRENGTHS[loss] if self.strength is None else self.strength
        strength = check_number("strength", strength, 0, 1e100)
        threshold = check_number("threshold", self.threshold, 0)
        self._set_regressions(
            _core.interaction_screening(runner, samples, loss, strength, threshold)
        )
