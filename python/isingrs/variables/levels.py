"""Which of a column's two values is -1 and which is +1."""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from isingrs.variables.words import leaning, order_of, spelling

Level: TypeAlias = bool | int | float | str | None
#: The values read as -1 and as +1; None stands for one that is not known.
Levels: TypeAlias = tuple[Level, Level]

SPINS: Levels = (-1, 1)

_MISSING_TEXT = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "."})
_BOOLEAN_TEXT = {"false": False, "true": True}


def read_level(cell: Any) -> Level:
    """The value that a cell stands for, or None if it is missing."""
    if isinstance(cell, np.generic):
        # The 0.1 of single precision is that of double precision too.
        cell = float(str(cell)) if isinstance(cell, np.floating) else cell.item()
    if isinstance(cell, int):
        return cell
    if isinstance(cell, bytes):
        cell = cell.decode()
    if isinstance(cell, str):
        return _read_text(cell.strip())
    if isinstance(cell, (float, Real, Decimal)):
        number = float(cell)
        return None if math.isnan(number) else int(number) if number.is_integer() else number
    pandas = sys.modules.get("pandas")
    if cell is None or cell is np.ma.masked or cell is getattr(pandas, "NA", None):
        return None
    if isinstance(cell, getattr(pandas, "Interval", ())):
        return str(cell)
    raise TypeError(f"the argument must be a string, a boolean or a number, not {cell!r}")


def _read_text(text: str) -> Level:
    folded = text.casefold()
    if folded in _MISSING_TEXT:
        return None
    if folded in _BOOLEAN_TEXT:
        return _BOOLEAN_TEXT[folded]
    try:
        return read_level(float(text))
    except ValueError:
        return text


def level_key(level: Level) -> Level:
    """Equal for two spellings of one level."""
    return spelling(level) if isinstance(level, str) else level


def order_levels(levels: Iterable[Level], declared: Sequence[Level] = ()) -> list[Level]:
    """Two go by their meaning (no before yes) if that is known. Otherwise they go by a declared
    order, by what one of them suggests, and then by value or alphabet."""
    position = {level_key(level): k for k, level in enumerate(declared)}

    def rank(level: Level) -> tuple[int, int, bool, Any]:
        place = position.get(level_key(level), 0)
        if isinstance(level, str):
            return place, leaning(level) if len(listed) == 2 else 0, True, level.casefold()
        return place, 0, False, level

    listed = list(levels)
    listed.sort(key=rank)
    return listed[::-1] if len(listed) == 2 and _order(*listed) < 0 else listed


def _order(first: Level, second: Level) -> int:
    """+1 or -1 if the meaning of text puts them in this order or the other, and else 0."""
    if not (isinstance(first, str) or isinstance(second, str)):
        return 0
    words: dict[Level, str] = {0: "no", 1: "yes"}
    return order_of(words.get(first, str(first)), words.get(second, str(second)))


def is_known_order(levels: Levels) -> bool:
    """Whether it is more than a guess. That of numbers is."""
    return None in levels or not any(isinstance(own, str) for own in levels) or _order(*levels) > 0


def complete_levels(found: Sequence[Levels]) -> list[Levels]:
    """Give each constant column, found as ``(value, value)``, its place in the table's coding."""
    constants: set[Level] = {low for low, high in set(found) if low == high and low is not None}
    if not constants:
        return list(found)
    codings = [pair for pair, _ in Counter(found).most_common() if pair[0] != pair[1]]
    if not codings and len(distinct := {level_key(c): c for c in constants}) == 2:
        low, high = order_levels(distinct.values())
        codings = [(low, high)]
    coding_of = {level_key(level): pair for pair in reversed(codings) for level in pair}
    completed: dict[Levels, Levels] = {
        (c, c): coding_of.get(level_key(c)) or _lone_coding(c) for c in constants
    }
    return [completed.get(pair, pair) for pair in found]


def _lone_coding(value: Level) -> Levels:
    is_low = leaning(value) < 0 if isinstance(value, str) else value is not None and value <= 0
    return (value, None) if is_low else (None, value)


def spin_of(value: Level, levels: Levels) -> int | None:
    """-1 or +1 for one of ``levels``; a new value takes the place of an unknown level."""
    keys = [level_key(level) for level in levels]
    for candidate in (level_key(value), None):
        if candidate in keys:
            return 2 * keys.index(candidate) - 1
    return None
