"""Names and levels as JSON that keeps their types."""

import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np

from isingrs._utils.arguments import check_flag, check_integer, check_number
from isingrs.variables import Variables
from isingrs.variables.covariates import CovariateCoding

_LEVEL_TYPES = {bool, int, float, str, type(None)}


def tuples(value: Any) -> Any:
    """``value`` with every list made a tuple."""
    return tuple(map(tuples, value)) if type(value) is list else value


# The tag, the type, how it is written and how it is read. A datetime is a date, so it comes first.
_TAGGED: tuple[tuple[str, type, Callable[[Any], Any], Callable[[Any], Any]], ...] = (
    ("bytes", bytes, bytes.hex, bytes.fromhex),
    ("frozenset", frozenset, lambda x: sorted(x, key=repr), lambda x: frozenset(tuples(x))),
    ("complex", complex, lambda x: [x.real, x.imag], lambda x: complex(*x)),
    ("decimal", Decimal, str, Decimal),
    ("fraction", Fraction, lambda x: x.as_integer_ratio(), lambda x: Fraction(*x)),
    ("uuid", UUID, str, UUID),
    ("datetime", datetime, datetime.isoformat, datetime.fromisoformat),
    ("date", date, date.isoformat, date.fromisoformat),
    ("time", time, time.isoformat, time.fromisoformat),
    (
        "timedelta",
        timedelta,
        lambda x: [x.days, x.seconds, x.microseconds],
        lambda x: timedelta(*x),
    ),
)
_READERS = {tag: read for tag, _, _, read in _TAGGED}


def least_version(variables: Variables) -> int:
    """Of either file. Version 2 has thresholds by column, missing values and guessed orders."""
    is_plain = not (variables.missing_values or variables.guessed)
    return 1 if is_plain and not isinstance(variables.binarize, tuple) else 2


def to_json(header: dict[str, Any], variables: Variables, version: int) -> str:
    keys = ["names", "levels", "binarize"] + ["missing_values", "guessed"] * (version > 1)
    own = {key: getattr(variables, key) for key in keys}
    return json.dumps(header | own, default=_tag, separators=(",", ":"))


def from_json(text: str | bytes) -> Any:
    return json.loads(text, object_hook=_untag)


def read_variables(header: dict[str, Any], count: int, version: int) -> Variables:
    named, levels = Variables.named(count, tuples(header["names"])), header["levels"]
    if levels is not None:
        levels = tuple((low, high) for low, high in levels)
        if len(levels) != count or {type(x) for pair in levels for x in pair} - _LEVEL_TYPES:
            raise ValueError("the levels are not one pair per variable")
        for index, pair in enumerate(levels):
            low, high = (own.casefold() if isinstance(own, str) else own for own in pair)
            if low == high and low is not None:
                raise ValueError(f"the two levels of variable {named.labels[index]!r} are equal")
    binarize, codes = (
        tuples(header["binarize"]),
        tuples(header["missing_values"]) if version > 1 else None,
    )
    if any(isinstance(own, tuple) and len(own) != count for own in (binarize, codes)):
        raise ValueError("the thresholds or missing values are not one for each variable")
    if isinstance(binarize, tuple):
        binarize = tuple(map(_threshold, binarize))
    else:
        binarize = _threshold(binarize)
    if codes is not None and not all(own is None or _are_levels(own) for own in codes):
        raise ValueError("the missing values are not lists of values")
    guessed = header["guessed"] if version > 1 else ()
    guessed = tuple(check_integer("a guessed variable", k, 0, count - 1) for k in guessed)
    return Variables(count, named.names, levels, binarize, codes, guessed)


def read_coding(header: dict[str, Any]) -> CovariateCoding:
    categories = tuples(header["categories"])
    names = tuple(Variables.named(len(categories), tuples(header["names"])).labels)
    if not categories or not all(own is None or (own and _are_levels(own)) for own in categories):
        raise ValueError("the categories of its covariates are not lists of values")
    return CovariateCoding(names, categories, check_flag("is_named", header["is_named"]))


def _threshold(value: Any) -> float | None:
    return None if value is None else check_number("binarize", value)


def _are_levels(values: Any) -> bool:
    return isinstance(values, tuple) and set(map(type, values)) <= _LEVEL_TYPES


def _tag(value: Any) -> Any:
    if isinstance(value, np.generic) and not isinstance(value.item(), np.generic):
        return value.item()
    for tag, kind, write, read in _TAGGED:
        if isinstance(value, kind) and read(write(value)) == value:
            return {tag: write(value)}
    raise TypeError(
        f"the name {value!r}, of type {type(value).__name__}, cannot be saved exactly; rebuild the "
        "model with names that are text, numbers, dates or tuples of those"
    )


def _untag(members: dict[str, Any]) -> Any:
    if len(members) == 1 and (tag := next(iter(members))) in _READERS:
        return _READERS[tag](members[tag])
    return members
