"""Checks of the arguments that users pass."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Seed: TypeAlias = "int | np.random.Generator | np.random.RandomState | None"


def check_integer(name: str, value: Any, low: int, high: float = 2**53) -> int:
    """Return ``value`` as an int if it is a whole number from ``low`` to ``high``."""
    if not (_is_number(value) and low <= value <= high and value == int(value)):
        limits = f"at least {low}" if high == 2**53 else f"from {low} to {high}"
        raise ValueError(f"{name} must be an integer {limits}, not {value!r}")
    return int(value)


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, strict: bool = False
) -> float:
    """Return ``value`` as a float if it is finite and within the limits, or strictly within."""
    finite = _is_number(value) and math.isfinite(value)
    if not (finite and (low < value < high if strict else low <= value <= high)):
        above, below = ("above", "below") if strict else ("at least", "at most")
        limits = [f" {w} {x:g}" for w, x in ((above, low), (below, high)) if math.isfinite(x)]
        raise ValueError(f"{name} must be a finite number{' and'.join(limits)}, not {value!r}")
    return float(value)


def check_ridge(value: Any) -> float | None:
    """An ``l2`` as a number, or None for "auto"."""
    if isinstance(value, str):
        check_choice("l2, unless a number,", value, ("auto",))
        return None
    return check_number("l2", value, 0, 1e100)


def check_range(name: str, value: Any, low: float = -math.inf) -> tuple[float, float]:
    """Return ``value`` as a pair of finite numbers, at least ``low``, the lower first."""
    if np.ndim(value) != 1 or len(value) != 2:
        raise ValueError(f"{name} must be a pair (low, high), not {value!r}")
    first = check_number(f"the lower end of {name}", value[0], low)
    return first, check_number(f"the upper end of {name}", value[1], first)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not (isinstance(value, str) and value in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def generator(seed: Seed) -> "np.random.Generator":
    if isinstance(seed, np.random.RandomState):
        return np.random.default_rng(seed.randint(2**31, size=4))
    if not (seed is None or isinstance(seed, np.random.Generator | np.random.SeedSequence)):
        seed = check_integer("the seed", seed, 0, 2**128)
    return np.random.default_rng(seed)


def native_seed(seed: Seed) -> int:
    """The 64 bits that seed native code. A generator is advanced."""
    if isinstance(seed, Integral) and 0 <= int(seed) < 2**64:
        return int(seed)
    return int(generator(seed).integers(2**64, dtype=np.uint64))


def _is_number(value: Any) -> bool:
    # The abstract class is slow to test, so the usual types come first.
    return isinstance(value, (int, float, Real)) and not isinstance(value, bool)
