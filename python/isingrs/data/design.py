"""The weights and groups of a table's rows."""

import math
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs._tuning import MEAN_COUNT
from isingrs.data.reading.descriptors import Descriptors, numbered, read_labels, read_weights


@dataclass(frozen=True, eq=False)
class RowDesign:
    """As users gave them. ``sample_weight`` has an integer type if it holds counts."""

    sample_weight: NDArray[Any] | None = None
    survey_weight: NDArray[np.float64] | None = None
    groups: NDArray[np.uint32] | None = None

    def with_descriptors(self, given: Descriptors) -> Self:
        """New weights multiply the old, and new groups replace them."""
        own = self.arrays()
        for keyword in ("sample_weight", "survey_weight"):
            if keyword in given:
                own[keyword] = read_weights(keyword, given[keyword]) * own.get(keyword, 1)
        if "sample_weight" in given:
            own["sample_weight"] = _counts_or_fractions(own["sample_weight"])
        if "groups" in given:
            own["groups"] = read_labels("groups", given["groups"])
        return type(self)(**own)

    def arrays(self) -> dict[str, NDArray[Any]]:
        parts = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {name: array for name, array in parts if array is not None}

    def keywords(self) -> tuple[str, ...]:
        """Those that say something."""
        own = self.arrays().items()
        return tuple(name for name, array in own if name == "groups" or (array != 1).any())

    def take(self, rows: NDArray[np.integer]) -> Self:
        own = {name: array[rows] for name, array in self.arrays().items()}
        if "groups" in own:
            own["groups"] = numbered(own["groups"]).astype(np.uint32)
        return type(self)(**own)

    @property
    def has_real_weights(self) -> bool:
        has_fractions = self.sample_weight is not None and self.sample_weight.dtype.kind == "f"
        return has_fractions or self.survey_weight is not None

    def weigh(self, samples: _core.Samples, runner: _core.Runner) -> _core.Samples:
        """The table with these weights in place of its own."""
        if not self.has_real_weights:
            counts = None if self.sample_weight is None else self.sample_weight.view(np.uint64)
            return samples.with_weights(runner, counts)
        weights = np.ones(samples.shape[0]) if self.sample_weight is None else self.sample_weight
        if self.survey_weight is not None:
            # They sum to Kish's effective size, (Σw)² / Σw², over the rows that have a cell.
            relative = self.survey_weight / (self.survey_weight.max() or 1)
            weights = weights * relative
            used = weights * samples.occupied_rows()
            weights *= used.sum() / (used @ relative) if used.any() else 1
        return with_real_weights(samples, weights, runner)


def with_real_weights(
    samples: _core.Samples, weights: NDArray[np.float64], runner: _core.Runner
) -> _core.Samples:
    """As whole counts of a unit, which popcounts can add up. Multiples of the least stay exact."""
    positive = weights[weights > 0]
    if not len(positive):
        raise ValueError("the weights are all zero")
    least, mean = max(positive.min(), 1e-300), positive.mean()
    unit = least * 2.0 ** round(math.log2(mean / least / MEAN_COUNT))
    counts = np.rint(weights / unit).astype(np.uint64)
    divisor = np.gcd.reduce(counts)
    unit *= int(divisor)
    return samples.with_weights(runner, counts // divisor, 1.0 if math.isclose(unit, 1) else unit)


def _counts_or_fractions(weights: NDArray[np.float64]) -> NDArray[Any]:
    is_fraction = weights != np.floor(weights)
    if not is_fraction.any():
        return np.minimum(weights, 2.0**53).astype(np.int64)
    if weights.max() > 1:
        row = int(is_fraction.argmax())
        raise ValueError(
            "sample_weight must hold integer counts, equal to repeating rows, or fractions that "
            f"are all at most 1; row {row} has {weights[row]}. For how many people each row stands "
            "for, use survey_weight"
        )
    return weights
