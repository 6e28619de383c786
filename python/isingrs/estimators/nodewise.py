"""What the estimators that fit one regression for each variable share."""

from typing import Any

from isingrs.estimators.base import IsingEstimator


class NodewiseEstimator(IsingEstimator):
    """Keeps a published method's numbers, whatever joint law they make."""

    def _set_regressions(self, fit: dict[str, Any]) -> None:
        self._set_model(fit, "nodewise")
        self._require(fit["converged"], "a variable's regression did not converge")

    def _resembles_data(self) -> bool:
        return False
