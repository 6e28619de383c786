"""Learn, sample and query Ising models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from isingrs import graphs
from isingrs._core import ConvergenceError, __version__
from isingrs.formats import FileFormatError, read_uai_evidence, write_uai_evidence
from isingrs.metrics import GraphComparison, compare_graphs
from isingrs.model import IsingModel
from isingrs.model.answers import ApproximationWarning, Inference, MarginalBounds, MostProbable
from isingrs.model.report import SamplingReport, SamplingRun
from isingrs.samples import PackedSamples

if TYPE_CHECKING:
    from isingrs import cluster as cluster
    from isingrs import experiments as experiments
    from isingrs import plot as plot
    from isingrs import theory as theory
    from isingrs.estimators.base import ConstantColumnWarning
    from isingrs.estimators.chow_liu import ChowLiu
    from isingrs.estimators.cmit import CMIT
    from isingrs.estimators.correlation_threshold import CorrelationThreshold
    from isingrs.estimators.extended_chow_liu import ExtendedChowLiu
    from isingrs.estimators.interaction_screening import InteractionScreening
    from isingrs.estimators.maximum_likelihood import MaximumLikelihood
    from isingrs.estimators.nodewise_lasso import NodewiseLasso
    from isingrs.estimators.pseudo_likelihood import PseudoLikelihood
    from isingrs.estimators.sparse_ising import SparseIsing
    from isingrs.fit_check import FitCheck, check_fit
    from isingrs.resampling import (
        Bootstrap,
        GroupComparison,
        Stability,
        bootstrap,
        case_dropping,
        compare_groups,
    )

# These import scikit-learn, SciPy or matplotlib, which take a second, so they load on first use.
_LAZY_MODULES = ("cluster", "experiments", "plot", "theory")
_LAZY_NAMES = {
    "Bootstrap": "resampling",
    "CMIT": "estimators.cmit",
    "ChowLiu": "estimators.chow_liu",
    "ConstantColumnWarning": "estimators.base",
    "CorrelationThreshold": "estimators.correlation_threshold",
    "ExtendedChowLiu": "estimators.extended_chow_liu",
    "FitCheck": "fit_check",
    "GroupComparison": "resampling",
    "InteractionScreening": "estimators.interaction_screening",
    "MaximumLikelihood": "estimators.maximum_likelihood",
    "NodewiseLasso": "estimators.nodewise_lasso",
    "PseudoLikelihood": "estimators.pseudo_likelihood",
    "SparseIsing": "estimators.sparse_ising",
    "Stability": "resampling",
    "bootstrap": "resampling",
    "case_dropping": "resampling",
    "check_fit": "fit_check",
    "compare_groups": "resampling",
}

# Without the modules that need an extra, so that `import *` always works.
__all__ = [
    "CMIT",
    "ApproximationWarning",
    "Bootstrap",
    "ChowLiu",
    "ConstantColumnWarning",
    "ConvergenceError",
    "CorrelationThreshold",
    "ExtendedChowLiu",
    "FileFormatError",
    "FitCheck",
    "GraphComparison",
    "GroupComparison",
    "Inference",
    "InteractionScreening",
    "IsingModel",
    "MarginalBounds",
    "MaximumLikelihood",
    "MostProbable",
    "NodewiseLasso",
    "PackedSamples",
    "PseudoLikelihood",
    "SamplingReport",
    "SamplingRun",
    "SparseIsing",
    "Stability",
    "__version__",
    "bootstrap",
    "case_dropping",
    "check_fit",
    "compare_graphs",
    "compare_groups",
    "experiments",
    "graphs",
    "read_uai_evidence",
    "theory",
    "write_uai_evidence",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _LAZY_MODULES:
            return import_module(f"isingrs.{name}")
        if name in _LAZY_NAMES:
            return getattr(import_module(f"isingrs.{_LAZY_NAMES[name]}"), name)
        raise AttributeError(f"module 'isingrs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list({*__all__, *_LAZY_MODULES})
