"""Figures, drawn with matplotlib. Each function takes an optional Axes and returns it."""

from isingrs.plot.graphs import network, recovery
from isingrs.plot.matrix import couplings
from isingrs.plot.placement import layout
from isingrs.plot.results import fit_check, intervals, stability

__all__ = ["couplings", "fit_check", "intervals", "layout", "network", "recovery", "stability"]
