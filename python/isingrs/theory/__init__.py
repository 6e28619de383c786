"""The bounds and thresholds of the two papers, as numbers for a given model or graph.

The first paper is Anandkumar, Tan and Willsky, "High Dimensional Structure Learning of Ising
Models on Sparse Random Graphs". The second is Heinemann and Globerson, "Inferning with High Girth
Graphical Models", numbered as in its supplement.
"""

from isingrs.theory.assumptions import GirthAssumptions, girth_assumptions
from isingrs.theory.counting import sample_lower_bound
from isingrs.theory.cycles import ShortCycles, girth, short_cycles
from isingrs.theory.decay import CorrelationDecay, correlation_decay
from isingrs.theory.diagnosis import Diagnosis, Finding, diagnose
from isingrs.theory.gap import CorrelationGap, correlation_gap
from isingrs.theory.network import AssumptionError, SearchLimitError
from isingrs.theory.propagation import PropagationBounds, propagation_bounds
from isingrs.theory.walks import (
    CorrelationBounds,
    approximate_separator,
    correlation_bounds,
    information_bound,
)

__all__ = [
    "AssumptionError",
    "CorrelationBounds",
    "CorrelationDecay",
    "CorrelationGap",
    "Diagnosis",
    "Finding",
    "GirthAssumptions",
    "PropagationBounds",
    "SearchLimitError",
    "ShortCycles",
    "approximate_separator",
    "correlation_bounds",
    "correlation_decay",
    "correlation_gap",
    "diagnose",
    "girth",
    "girth_assumptions",
    "information_bound",
    "propagation_bounds",
    "sample_lower_bound",
    "short_cycles",
]
