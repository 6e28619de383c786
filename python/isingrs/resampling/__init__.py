"""Uncertainty and comparison, by fitting an estimator again on resampled data."""

from isingrs.resampling.groups import GroupComparison, compare_groups
from isingrs.resampling.intervals import Bootstrap, Intervals
from isingrs.resampling.resample import bootstrap
from isingrs.resampling.stability import Stability, case_dropping

__all__ = [
    "Bootstrap",
    "GroupComparison",
    "Intervals",
    "Stability",
    "bootstrap",
    "case_dropping",
    "compare_groups",
]
