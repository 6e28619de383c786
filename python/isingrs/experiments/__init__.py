"""Simulation studies: how well estimators recover a known model, and from how many samples."""

from isingrs.experiments.curves import RecoveryCurves, recovery_curves
from isingrs.experiments.planning import RequiredSamples, required_samples

__all__ = ["RecoveryCurves", "RequiredSamples", "recovery_curves", "required_samples"]
