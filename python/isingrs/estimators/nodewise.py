"""What the estimators that fit one regression for each variable share."""

from typing import Any

from isingrs.data.dependence import has_effect, tempered
from isingrs.data.samples import PackedSamples
from isingrs.estimators.base import IsingEstimator


class NodewiseEstimator(IsingEstimator):
    """Keeps a published method's numbers, whatever joint law they make."""

    def _assess(self, samples: PackedSamples) -> PackedSamples:
        """The penalties follow the effective rows only where the user has stated a design."""
        samples = super()._assess(samples)
        is_stated = samples._design.groups is not None or self.row_dependence == "time"
        return tempered(samples) if is_stated and has_effect(samples) else samples

    def _set_regressions(self, fit: dict[str, Any]) -> None:
        self._set_model(fit, "nodewise")
        self._require(fit["converged"], "a variable's regression did not converge")

    def _resembles_data(self) -> bool:
        return False
