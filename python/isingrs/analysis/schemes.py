"""Ways to redraw a table from its own rows. Most only change the weights of its distinct ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs._tuning import FEW_COPIES, MOST_REDRAWS
from isingrs.analysis.refit import Replicate
from isingrs.data import rows
from isingrs.data.samples import PackedSamples

_MAX_SUBSET_TOTAL = 10**9


class Urn:
    """The rows of a table that is held as distinct patterns and their counts."""

    def __init__(self, counts: NDArray[np.int64]) -> None:
        self.counts, self.total = counts, int(counts.sum())
        is_flat = self.total <= FEW_COPIES * len(counts)
        self._rows = np.arange(len(counts), dtype=np.uint32).repeat(counts) if is_flat else None

    def draw(self, size: int, replicate: Replicate, *, replace: bool = False) -> NDArray[np.int64]:
        """How often each pattern is among ``size`` rows. A replicate may draw once."""
        if self._rows is not None:
            stream = replicate.seed, replicate.index
            return _core.draw_counts(self._rows, len(self.counts), size, replace, *stream)
        if replace:
            return replicate.rng.multinomial(size, self.counts / self.total)
        if self.total >= _MAX_SUBSET_TOTAL:
            raise ValueError(
                f"the weights sum to {self.total:,}; the limit here is {_MAX_SUBSET_TOTAL:,}"
            )
        return replicate.rng.multivariate_hypergeometric(self.counts, size)


def draw_rows(table: PackedSamples, urn: Urn, halves: bool, replicate: Replicate) -> PackedSamples:
    """Rows drawn with replacement, or with ``halves`` half of them without.

    A half's estimate scatters about the whole's as the whole's does about the truth. And since no
    row repeats, tests within a half keep their null distribution.
    """
    size = max(2, urn.total // 2) if halves else urn.total
    return rows.repeated(table, urn.draw(size, replicate, replace=not halves), replicate.n_jobs)


@dataclass(frozen=True)
class Blocks:
    """Runs of consecutive rows, which may wrap around the end.

    They are drawn with replacement, or with ``halves`` are half of a partition into runs.
    """

    samples: PackedSamples
    length: int
    halves: bool

    def __call__(self, replicate: Replicate) -> PackedSamples:
        rng, total = replicate.rng, len(self.samples)
        size = max(2, total // 2) if self.halves else total
        runs = -(-size // self.length)
        for _ in range(MOST_REDRAWS):
            if self.halves:
                slots = rng.choice(total // self.length, runs, replace=False)
                starts = rng.integers(total) + self.length * slots
            else:
                starts = rng.integers(total, size=runs)
            times = np.add.outer(starts, np.arange(self.length)).ravel()[:size]
            counts = np.bincount(times % total, minlength=total)
            # Empty rows keep their place in time, so a draw can consist of them.
            if (table := rows.picked(self.samples, counts, replicate.n_jobs)) is not None:
                return table
        raise ValueError("too few rows hold data for resamples of their runs to have two")


class PooledRows:
    """The distinct rows of both groups. A group is a set of weights on them."""

    def __init__(self, first: PackedSamples, second: PackedSamples, paired: bool) -> None:
        weights = rows.row_counts(first), rows.row_counts(second)
        if paired and not np.array_equal(*weights):
            raise ValueError("the two rows of each pair must have the same weight")
        pooled = rows.stacked(first, second)
        counts = np.concatenate(weights) * rows.has_cells(pooled)
        if not counts.any():
            raise ValueError("the tables hold no data: all their cells are missing")
        self._distinct, used = rows.distinct_rows(pooled.take(counts > 0))
        patterns = np.zeros(len(pooled), dtype=np.intp)
        patterns[counts > 0] = used
        size, split = len(self._distinct), len(first)
        self._pooled = Urn(rows.pattern_counts(patterns, counts, size))
        self._first = rows.pattern_counts(patterns[:split], counts[:split], size)
        self.n_constant = len(self._distinct._constant_columns())
        self._pairs = None
        if paired:
            # A subject who was seen once stays in that group, which keeps the groups' sizes.
            both = np.minimum(counts[:split], counts[split:])
            codes = (patterns[:split] * size + patterns[split:])[both > 0]
            codes, kinds = np.unique(codes, return_inverse=True)
            copies = rows.pattern_counts(kinds, both[both > 0], len(codes))
            self._pairs = (*np.divmod(codes, size), copies)

    def permute(self, replicate: Replicate) -> list[PackedSamples]:
        if self._pairs is None:
            first = self._pooled.draw(int(self._first.sum()), replicate)
        else:
            leaving, joining, copies = self._pairs
            swaps, size = replicate.rng.binomial(copies, 0.5), len(self._first)
            gained, lost = (rows.pattern_counts(side, swaps, size) for side in (joining, leaving))
            first = self._first + gained - lost
        parts = first, self._pooled.counts - first
        return [rows.repeated(self._distinct, part, replicate.n_jobs) for part in parts]
