"""Figures, drawn with matplotlib. Each function takes an optional Axes and returns it."""
