"""The names and levels of variables, shared by samples and models."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from isingrs.variables.levels import SPINS, Level, Levels, level_key, read_level, spin_of


class UnknownVariableError(KeyError, IndexError, ValueError):
    """No variable has that name or index. Catch it as any of its three bases."""

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True)
class Variables:
    """How many variables there are, what they are called, and how their values are written.

    ``levels`` is None for plain spins. ``binarize`` and ``missing_values`` are what data was read
    with: one threshold or one for each variable, and each variable's codes. ``guessed`` lists the
    variables whose levels are in no known order.
    """

    count: int
    names: tuple[Hashable, ...] | None = None
    levels: tuple[Levels, ...] | None = None
    binarize: float | tuple[float | None, ...] | None = None
    missing_values: tuple[tuple[Level, ...] | None, ...] | None = None
    guessed: tuple[int, ...] = ()
    #: Whether the columns had labels, even if just 0, 1, 2, ...
    is_labelled: bool = field(default=False, compare=False)

    @classmethod
    def named(cls, count: int, names: Iterable[Hashable] | None) -> Self:
        """Check the names. 0, 1, 2, ... are indices, so they count as no names."""
        if names is None:
            return cls(count)
        names = tuple(names)
        kinds = set(map(type, names))
        if any(issubclass(kind, np.generic) for kind in kinds):
            names = tuple(name.item() if isinstance(name, np.generic) else name for name in names)
        if any(issubclass(kind, float | np.floating) for kind in kinds):
            # A NaN equals only itself.
            names = tuple(math.nan if isinstance(n, float) and math.isnan(n) else n for n in names)
        if len(names) != count:
            raise ValueError(f"there are {len(names)} names for {count} variables")
        if len(set(names)) < count:
            repeated = [name for name, uses in Counter(names).items() if uses > 1]
            raise ValueError(f"names must be unique; duplicate names: {listing(repeated)}")
        is_default = all(issubclass(kind, Real) for kind in kinds) and names == tuple(range(count))
        return cls(count, None if is_default else names, is_labelled=True)

    @property
    def labels(self) -> Sequence[Hashable]:
        """The names, or the indices where there are none."""
        return range(self.count) if self.names is None else self.names

    def describe(self, indices: Iterable[int]) -> str:
        return listing([self.labels[index] for index in indices])

    def values_in(self, mapping: Mapping[Any, Any], fault: str) -> list[Any]:
        """Each variable's entry. ``fault`` starts the message about those that have none."""
        if absent := [label for label in self.labels if label not in mapping]:
            raise ValueError(f"{fault} for {listing(absent)}")
        return [mapping[label] for label in self.labels]

    def threshold(self, index: int) -> float | None:
        return self.binarize[index] if isinstance(self.binarize, tuple) else self.binarize

    def codes(self, index: int) -> tuple[Level, ...] | None:
        """What means no answer in a column; None if the user has not said."""
        return self.missing_values[index] if self.missing_values else None

    def has_levels(self, index: int) -> bool:
        return self.levels is not None and self.levels[index] != (None, None)

    def is_settled(self, index: int) -> bool:
        """Whether these settings say which values of a column are answers."""
        return self.has_levels(index) or self.codes(index) == ()

    def upper_levels(self) -> list[str] | None:
        """What each variable's +1 stands for; None where all are a plain 1, true or yes."""
        if self.levels is None:
            return None
        uppers = {pair[1] for pair in set(self.levels)}
        if self.binarize is None and set(map(level_key, uppers)) <= {1, None}:
            return None
        return [
            f"> {threshold:g}"
            if (threshold := self.threshold(index)) is not None
            else str(high)
            if high is not None
            else f"not {low}"
            for index, (low, high) in enumerate(self.levels)
        ]

    def select(self, indices: Sequence[int]) -> Self:
        def picked(values: Any) -> Any:
            return tuple(values[k] for k in indices) if isinstance(values, tuple) else values

        parts = {
            own: picked(getattr(self, own))
            for own in ("names", "levels", "binarize", "missing_values")
        }
        guessed = set(self.guessed)
        kept = tuple(place for place, index in enumerate(indices) if index in guessed)
        return replace(self, count=len(indices), guessed=kept, **parts)

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {name: index for index, name in enumerate(self.names or ())}

    @cached_property
    def accepts_indices(self) -> bool:
        return not any(isinstance(name, Integral) for name in self.names or ())

    def index(self, variable: Any) -> int:
        """The position of a variable given by name, or by index unless names are integers."""
        if self.is_name(variable):
            return self._positions[variable]
        if isinstance(variable, Integral) and self.accepts_indices:
            if 0 <= int(variable) < self.count:
                return int(variable)
            raise UnknownVariableError(
                f"variable index {variable} is out of range for {self.count} variables"
            )
        known = listing(self.labels)
        raise UnknownVariableError(f"there is no variable {variable!r}; the variables are {known}")

    def is_name(self, variable: Any) -> bool:
        return isinstance(variable, Hashable) and variable in self._positions

    def indices(self, variables: Any) -> NDArray[np.int64]:
        """The positions of one variable or of nested sequences of them, in the same shape."""
        if isinstance(variables, np.ndarray):
            if variables.dtype.kind not in "iu" or not self.accepts_indices:
                return self.indices(variables.tolist())
            if variables.size:
                self.index(variables.min())
                self.index(variables.max())
            return variables.astype(np.int64, copy=False)
        return np.array(self._nested_indices(variables), dtype=np.int64)

    def _nested_indices(self, item: Any) -> Any:
        if isinstance(item, int | str) or not isinstance(item, Iterable) or self.is_name(item):
            return self.index(item)
        return [self._nested_indices(part) for part in item]

    def evidence(self, evidence: Mapping[Any, Any] | None) -> NDArray[np.int8]:
        """One entry per variable: -1 or +1 where it is fixed, 0 where it is free.

        A value is a spin, a boolean, 0 for -1, or one of the variable's levels. A missing value
        leaves the variable free.
        """
        spins = np.zeros(self.count, dtype=np.int8)
        if evidence is None:
            return spins
        if not hasattr(evidence, "items"):
            raise TypeError("evidence must map variables to values, such as {3: +1}")
        for variable, value in evidence.items():
            index = self.index(variable)
            spin = self._spin(index, value)
            if spins[index] and spins[index] != spin:
                raise ValueError(f"the evidence gives two values for {self.labels[index]!r}")
            spins[index] = spin
        return spins

    def _spin(self, index: int, value: Any) -> int:
        level, levels = read_level(value), self.levels[index] if self.levels else SPINS
        if level is None or level_key(level) in map(level_key, self.codes(index) or ()):
            return 0
        if isinstance(level, bool):
            if index in self.guessed:
                raise ValueError(
                    f"the evidence {value!r} for variable {self.labels[index]!r} could mean either "
                    f"of its levels, {levels}; write the level itself, or fit with levels="
                )
            return 1 if level else -1
        as_level = spin_of(level, levels) if None not in levels or level in levels else None
        as_spin = {-1: -1, 0: -1, 1: 1}.get(level) if isinstance(level, int) else None
        if level != 0 and as_level and as_spin and as_level != as_spin:
            problem = f"is ambiguous, since its levels are {levels}"
        elif spin := as_level or as_spin:
            return spin
        else:
            problem = f"is neither a spin nor one of its levels, {levels}"
        raise ValueError(
            f"the evidence {value!r} for variable {self.labels[index]!r} {problem}; "
            "write a level, or True for the upper one and False for the lower"
        )


def listing(items: Sequence[Any], most: int = 8) -> str:
    """The first few items, for a message."""
    shown = ", ".join(map(repr, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"
