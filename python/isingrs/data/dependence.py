"""How a table's rows depend on each other, which the tests and standard errors allow for."""

import copy

import numpy as np
from numpy.typing import NDArray

from isingrs._utils.arguments import check_choice
from isingrs._utils.runner import running
from isingrs._utils.warning import warn
from isingrs.data.rows import expanded
from isingrs.data.samples import PackedSamples


class RepeatedRowsWarning(UserWarning):
    """Rows, or their counts, are repeated more often than independent draws would be."""


def assessed(samples: PackedSamples, search: str) -> PackedSamples:
    """The table with its design effect, unless it has been assessed already."""
    check_choice("row_dependence", search, ("auto", "time", "none"))
    if samples._is_assessed:
        return samples
    found = copy.copy(expanded(samples) if search == "time" else samples)
    with running(samples._n_jobs, False) as runner:
        found._native, found._block_length = found._native.assess(runner, found.groups, search)
    found._is_assessed = True
    if len(found) < len(samples) and search == "auto":
        _warn(f"{len(samples) - len(found):,} rows are copies of others and were left out")
    elif repeats(found) > 1:
        what = "rows are repeated" if samples.sample_weight is None else "the counts are"
        _warn(
            f"{what} far beyond what independent rows would give, so tests take them for "
            f"{effective_rows(found):,.0f} rows. If they tell how many people a row stands for, "
            "pass them as survey_weight"
        )
    return found


def _warn(finding: str) -> None:
    advice = "A bad join does that too. Pass row_dependence='none' if the rows are independent"
    warn(f"{finding}. {advice}", RepeatedRowsWarning)


def repeats(samples: PackedSamples) -> float:
    """How many times the typical row of an assessed table is there."""
    effect = samples._native.effect()
    return 1.0 if effect is None else effect[0]


def has_effect(samples: PackedSamples) -> bool:
    return samples._native.effect() is not None


def with_effect_of(samples: PackedSamples, other: PackedSamples) -> PackedSamples:
    native = samples._native.with_effect(other._native.effect())
    return PackedSamples._wrap(native, samples._variables)


def effects_on(samples: PackedSamples, tuples: NDArray[np.integer]) -> NDArray[np.float64]:
    """The design effect of the central moment of each row of variables."""
    return samples._native.effects_on(tuples.astype(np.uint32))


def block_length(series: PackedSamples) -> int:
    """The best run of rows to resample, if they are taken to be in time order."""
    with running(series._n_jobs, False) as runner:
        return series._native.assess(runner, None, "time")[1] or 1


def effective_rows(samples: PackedSamples) -> float:
    """The independent rows that would test a typical pair as well."""
    return samples._size() / samples._native.typical_effect()


def tempered(samples: PackedSamples) -> PackedSamples:
    """With its weights lowered to its effective rows, in place of its design effect."""
    native, found = samples._native, copy.copy(samples)
    unit = native.unit / native.typical_effect()
    with running(samples._n_jobs, False) as runner:
        found._native = native.with_effect(None).with_weights(runner, native.weights(), unit)
    return found
