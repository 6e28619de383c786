"""Reads new data with the names and levels that a model was fitted on."""

from dataclasses import replace

import numpy as np

from isingrs import _core
from isingrs.variables import Variables, listing
from isingrs.variables.levels import SPINS, Level, Levels, spin_of


def settings_of(fitted: Variables, reader: str, bare: Variables) -> Variables:
    """The variables of new data, each with the threshold and codes that it was fitted with."""
    order = _column_order(bare, fitted, reader)
    own = fitted if order is None else fitted.select(np.argsort(order).tolist())
    return replace(bare, binarize=own.binarize, missing_values=own.missing_values)


def recode(
    samples: _core.Samples, own: Variables, fitted: Variables, reader: str, runner: _core.Runner
) -> tuple[_core.Samples, Variables]:
    """Put the columns in the fitted order and coding. ``reader`` names the model in errors."""
    if (order := _column_order(own, fitted, reader)) is not None:
        samples, own = samples.select_columns(runner, order), own.select(order)
    if own.levels is None or fitted.levels is None or own.levels == fitted.levels:
        return samples, replace(fitted, levels=own.levels or fitted.levels)

    ones, observed = samples.with_weights(runner, None).column_counts()
    has_low, has_high = (observed > ones).tolist(), (ones > 0).tolist()
    # Each column's values, with the spin that each was packed as.
    packed = [
        {level: spin for level, spin, occurs in zip(pair, (-1, 1), present, strict=True) if occurs}
        for pair, *present in zip(own.levels, has_low, has_high, strict=True)
    ]
    signs = [_sign(values, levels) for values, levels in zip(packed, fitted.levels, strict=True)]
    if None in signs:
        column = signs.index(None)
        # A model's own samples are spins, whatever its levels are.
        signs = [_sign(values, SPINS) for values in packed]
        if None in signs:
            raise ValueError(
                f"column {fitted.labels[column]!r} has the values {listing([*packed[column]])}, "
                f"but {reader} was fitted on the levels {fitted.levels[column]}"
            )
    return samples.flipped([column for column, sign in enumerate(signs) if sign == -1]), fitted


def _column_order(own: Variables, fitted: Variables, reader: str) -> list[int] | None:
    """For each fitted variable, its column; None if they go by position.

    The default labels 0, 1, 2, ... are labels too, except beside names that share none with them.
    """
    if own.names != fitted.names and (own.names or own.is_labelled):
        places, wanted = {name: k for k, name in enumerate(own.labels)}, set(fitted.labels)
        if (own.names and fitted.names) or not wanted.isdisjoint(places):
            absent = [name for name in fitted.labels if name not in places]
            unknown = [name for name in own.labels if name not in wanted]
            problems = [("lacks the fitted", absent), ("has the unknown", unknown)]
            if details := [f"{text} columns {listing(names)}" for text, names in problems if names]:
                raise ValueError(f"the table {' and '.join(details)}")
            return [places[name] for name in fitted.labels]
    if own.count != fitted.count:
        raise ValueError(
            f"X has {own.count} features, but {reader} is expecting {fitted.count} features "
            "as input"
        )
    return None


def _sign(packed: dict[Level, int], levels: Levels) -> int | None:
    """+1 if a column was packed as ``levels`` say, -1 if the other way, None if neither."""
    if levels == (None, None):
        return 1
    signs = {(spin_of(value, levels) or 0) * spin for value, spin in packed.items()} or {1}
    return signs.pop() if signs in ({1}, {-1}) else None
