"""Learn, sample and query Ising models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from isingrs import graphs
from isingrs._core import ConvergenceError, __version__
from isingrs.metrics import GraphComparison, compare_graphs
from isingrs.model import IsingModel
from isingrs.samples import PackedSamples

if TYPE_CHECKING:
    from isingrs.estimators.base import ConstantColumnWarning
    from isingrs.estimators.chow_liu import ChowLiu
    from isingrs.estimators.cmit import CMIT
    from isingrs.estimators.correlation_threshold import CorrelationThreshold

# These import scikit-learn, which takes a second, so they load on first use.
_LAZY = {
    "CMIT": "estimators.cmit",
    "ChowLiu": "estimators.chow_liu",
    "ConstantColumnWarning": "estimators.base",
    "CorrelationThreshold": "estimators.correlation_threshold",
    "ExtendedChowLiu": "estimators.extended_chow_liu",
    "InteractionScreening": "estimators.interaction_screening",
    "MaximumLikelihood": "estimators.maximum_likelihood",
    "NodewiseLasso": "estimators.nodewise_lasso",
    "PseudoLikelihood": "estimators.pseudo_likelihood",
    "SparseIsing": "estimators.sparse_ising",
}

__all__ = [
    "CMIT",
    "ChowLiu",
    "ConstantColumnWarning",
    "ConvergenceError",
    "CorrelationThreshold",
    "GraphComparison",
    "IsingModel",
    "PackedSamples",
    "__version__",
    "compare_graphs",
    "graphs",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module 'isingrs' has no attribute {name!r}")
        return getattr(import_module(f"isingrs.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
