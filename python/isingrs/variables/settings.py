"""How users say that columns are to be read: one setting for all, or a mapping by column."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from isingrs._utils.arguments import check_number
from isingrs.variables.levels import Level, Levels, level_key, read_level
from isingrs.variables.names import Variables


class Settings(NamedTuple):
    """As users gave them."""

    levels: Any = None
    missing_values: Any = None
    binarize: Any = None

    def on(self, bare: Variables) -> Variables:
        """The variables with these settings. A column without given levels has ``(None, None)``."""
        levels = _by_column(self.levels, bare, _read_levels)
        thresholds = _by_column(self.binarize, bare, lambda own: check_number("binarize", own))
        codes = _by_column(self.missing_values, bare, _read_codes)
        for index, (pair, threshold) in enumerate(
            zip(levels or (), thresholds or (), strict=False)
        ):
            if pair is not None and threshold is not None:
                raise ValueError(f"column {bare.labels[index]!r} has both levels= and binarize=")
        return replace(
            bare,
            levels=levels and tuple(pair or (None, None) for pair in levels),
            binarize=thresholds[0] if thresholds and len(set(thresholds)) == 1 else thresholds,
            missing_values=codes,
        )


def _by_column(setting: Any, bare: Variables, read: Callable[[Any], Any]) -> tuple[Any, ...] | None:
    if setting is None:
        return None
    if not isinstance(setting, Mapping) and not hasattr(setting, "to_dict"):
        return (read(setting),) * bare.count
    own = {bare.index(name): read(value) for name, value in setting.items() if value is not None}
    return tuple(map(own.get, range(bare.count))) if own else None


def _read_levels(given: Any) -> Levels:
    is_listed = isinstance(given, Iterable) and not isinstance(given, str | set | frozenset)
    levels = [read_level(value) for value in given] if is_listed else []
    if len(levels) != 2 or None in levels or level_key(levels[0]) == level_key(levels[1]):
        raise ValueError(
            f"levels must be two different answers, the lower first, such as ('never', 'ever'), "
            f"not {given!r}"
        )
    return levels[0], levels[1]


def _read_codes(given: Any) -> tuple[Level, ...]:
    listed = (
        given if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]
    )
    return tuple(code for code in dict.fromkeys(map(read_level, listed)) if code is not None)
