"""Resampling whole groups, for tables whose rows are not independent and equally weighted."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from isingrs._tuning import MOST_REDRAWS
from isingrs.analysis.refit import Replicate
from isingrs.data import rows
from isingrs.data.dependence import has_effect, repeats, with_effect_of
from isingrs.data.reading.descriptors import numbered
from isingrs.data.samples import PackedSamples


@dataclass(frozen=True)
class Clusters:
    """A table in parts that are independent of each other. ``codes`` gives each row's part, and
    ``sizes`` the parts in each stratum, which are numbered one stratum after another."""

    samples: PackedSamples
    codes: NDArray[np.int64]
    sizes: NDArray[np.int64]

    @staticmethod
    def are_needed(samples: PackedSamples) -> bool:
        """Whether an assessed table is more than a histogram of independent rows."""
        is_weighted = not rows.has_counts(samples) or has_effect(samples)
        return is_weighted or samples.groups is not None or samples._block_length is not None

    @classmethod
    def of(cls, samples: PackedSamples, strata: NDArray[np.uint32] | None = None) -> Self:
        """Its groups, or else its runs in time, its repeated rows, or its single rows."""
        codes: NDArray[np.integer]
        if samples.groups is not None:
            codes = samples.groups
        elif samples._block_length is not None:
            codes = np.arange(len(samples)) // samples._block_length
        elif repeats(samples) > 1:
            is_listed = samples.sample_weight is None
            codes = rows.distinct_rows(samples)[1] if is_listed else np.arange(len(samples))
        else:
            strata = None if strata is None else strata.repeat(rows.stated_counts(samples))
            samples = rows.expanded(samples)
            codes = np.arange(len(samples))
        layers = np.zeros(len(codes), np.int64) if strata is None else strata.astype(np.int64)
        # Surveys number their units anew in each stratum.
        keys, codes = np.unique(layers * len(codes) + numbered(codes), return_inverse=True)
        sizes = np.bincount(keys // len(codes))
        if sizes.min() < 2:
            problem = "has only one group, so its variance is unknown"
            if strata is None:
                raise ValueError(f"the table {problem}")
            row = np.argmax(sizes[layers] < 2)
            raise ValueError(f"the stratum of row {row} {problem}; merge it with a stratum like it")
        return cls(samples, codes, sizes)

    def resample(self, halves: bool, replicate: Replicate) -> PackedSamples:
        """In each stratum, one part fewer than it has, with replacement (Rao and Wu, 1988); or with
        ``halves``, half of them without."""
        if halves:
            return self.subset(0.5, replicate)
        drawn, scale = self.sizes - 1, self.sizes / (self.sizes - 1)
        for _ in range(MOST_REDRAWS):
            parts = self._starts.repeat(drawn) + replicate.rng.integers(self.sizes.repeat(drawn))
            times = np.bincount(parts, minlength=self.sizes.sum())
            if len(self.sizes) == 1:
                table = self._table(times, replicate)
            else:
                table = self._reweighted(times * scale.repeat(self.sizes), replicate)
            if table is not None:
                return table
        raise _too_few()

    def subset(self, share: float, replicate: Replicate) -> PackedSamples:
        """About this share of the parts of each stratum."""
        rng, layers = replicate.rng, np.arange(len(self.sizes)).repeat(self.sizes)
        for _ in range(MOST_REDRAWS):
            kept = np.maximum(np.floor(share * self.sizes + rng.random(len(self.sizes))), 1)
            ranks = np.argsort(layers + rng.random(len(layers))) - self._starts[layers]
            if (table := self._table(ranks < kept[layers], replicate)) is not None:
                return table
        raise _too_few()

    @property
    def _starts(self) -> NDArray[np.int64]:
        return self.sizes.cumsum() - self.sizes

    def _table(self, times: NDArray[np.generic], replicate: Replicate) -> PackedSamples | None:
        return rows.picked(self.samples, times[self.codes].astype(np.intp), replicate.n_jobs)

    def _reweighted(
        self, factors: NDArray[np.float64], replicate: Replicate
    ) -> PackedSamples | None:
        table = self._table(factors > 0, replicate)
        if table is None:
            return None
        weights = rows.row_weights(self.samples) * factors[self.codes]
        return rows.reweighted(table, weights[weights > 0], replicate.n_jobs)


def _too_few() -> ValueError:
    return ValueError("too few groups hold data for resamples of them to have two rows")


class PooledClusters:
    """The parts of two tables, which a permutation deals out anew, or swaps within pairs."""

    def __init__(self, first: PackedSamples, second: PackedSamples, paired: bool) -> None:
        upper, lower = Clusters.of(first), Clusters.of(second)
        self._sides, self._paired = (upper.samples, lower.samples), paired
        self._counts = int(upper.sizes[0]), int(lower.sizes[0])
        if paired:
            # Both rows of a pair go by the coarser of their two partitions.
            coarser = min(upper, lower, key=lambda own: own.sizes[0])
            given = [own.groups for own in (first, second) if own.groups is not None]
            are_alike = all(np.array_equal(own, given[0]) for own in given)
            if len(upper.codes) != len(lower.codes) or not are_alike:
                raise ValueError("the two rows of each pair must have the same group and count")
            upper = lower = coarser
            self._counts = (int(coarser.sizes[0]),) * 2
        self._codes = np.concatenate([upper.codes, self._counts[0] + lower.codes])
        weights = np.concatenate([rows.row_weights(side) for side in self._sides])
        self._pooled = rows.reweighted(rows.stacked(*self._sides), weights, first._n_jobs)
        self.n_constant = len(self._pooled._constant_columns())

    def permute(self, replicate: Replicate) -> list[PackedSamples]:
        for _ in range(MOST_REDRAWS):
            if self._paired:
                stays = replicate.rng.random(self._counts[0]) < 0.5
                is_first = np.concatenate([stays, ~stays])[self._codes]
            else:
                is_first = (replicate.rng.permutation(sum(self._counts)) < self._counts[0])[
                    self._codes
                ]
            masks = is_first, ~is_first
            drawn = (
                rows.picked(self._pooled, own.astype(np.intp), replicate.n_jobs) for own in masks
            )
            if len(tables := [table for table in drawn if table is not None]) == 2:
                return list(map(with_effect_of, tables, self._sides))
        raise _too_few()
