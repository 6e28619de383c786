"""Work on the rows of packed samples, without ever unpacking a whole table."""

from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs._tuning import CELLS_AT_ONCE
from isingrs._utils.runner import running
from isingrs.data.design import with_real_weights
from isingrs.data.samples import PackedSamples
from isingrs.variables.covariates import Coded


def row_counts(samples: PackedSamples) -> NDArray[np.int64]:
    """How many of the native table's units each row counts for."""
    weights = samples._native.weights()
    return np.ones(len(samples), dtype=np.int64) if weights is None else weights.view(np.int64)


def row_weights(samples: PackedSamples) -> NDArray[np.float64]:
    """How many rows each row counts for."""
    return row_counts(samples).astype(float) * samples._native.unit


def has_counts(samples: PackedSamples) -> bool:
    """Whether each row counts a whole number of times."""
    return samples._native.unit == 1


def has_cells(samples: PackedSamples) -> NDArray[np.bool_]:
    """Which rows are not empty."""
    return samples._native.occupied_rows()


def has_covariates(samples: PackedSamples) -> bool:
    return samples._native.has_covariates


def covariates_of(samples: PackedSamples) -> Coded:
    """Of a table that has some."""
    return cast(Coded, samples._native.covariates())


def spaced_rows(samples: PackedSamples, most: int) -> PackedSamples:
    """Rows in which each has its share: all of an unweighted table that has ``most`` or fewer."""
    counts = row_counts(samples) * has_cells(samples)
    return at_shares(samples, counts, min(most, int(counts.sum())))


def at_shares(samples: PackedSamples, counts: NDArray[np.int64], rows: int) -> PackedSamples:
    """So many unweighted rows, in which each of the table's has the share of its count."""
    places = (np.arange(rows) + 0.5) * (counts.sum() / rows)
    with running(samples._n_jobs, False) as runner:
        native = samples._native.select_rows(
            runner, counts.cumsum().searchsorted(places).astype(np.uintp)
        )
        return PackedSamples._wrap(native.with_weights(runner, None), samples._variables)


def reweighted(
    samples: PackedSamples, weights: NDArray[np.float64], n_jobs: int | None
) -> PackedSamples:
    """With these real weights in place of its own."""
    with running(n_jobs, False) as runner:
        native = with_real_weights(samples._native, weights, runner)
    return PackedSamples._wrap(native, samples._variables)


def stated_counts(samples: PackedSamples) -> NDArray[np.int64]:
    """How many rows each row was said to be, beside any real weights."""
    counts = samples.sample_weight
    return np.ones(len(samples), np.int64) if counts is None or counts.dtype.kind == "f" else counts


def expanded(samples: PackedSamples) -> PackedSamples:
    """With counts written out as rows, which keep their groups and survey weights."""
    if ((counts := stated_counts(samples)) == 1).all():
        return samples
    listed = samples.take(np.arange(len(samples)).repeat(counts))
    listed._design = replace(listed._design, sample_weight=None)
    with running(samples._n_jobs, False) as runner:
        listed._native = listed._design.weigh(listed._native, runner)
    return listed


def picked(
    samples: PackedSamples, times: NDArray[np.intp], n_jobs: int | None
) -> PackedSamples | None:
    """Each row so many ``times``, with its weight; None if that is too little to fit."""
    rows = np.arange(len(samples), dtype=np.uintp).repeat(times * (row_counts(samples) > 0))
    if not len(rows):
        return None
    with running(n_jobs, False) as runner:
        table = PackedSamples._wrap(samples._native.select_rows(runner, rows), samples._variables)
    return table if table._size() >= 2 else None


def repeated(
    samples: PackedSamples, counts: NDArray[np.int64], n_jobs: int | None
) -> PackedSamples:
    """Each row ``counts`` times, whatever its weight."""
    with running(n_jobs, False) as runner:
        return PackedSamples._wrap(samples._native.repeated(runner, counts), samples._variables)


def stacked(upper: PackedSamples, lower: PackedSamples) -> PackedSamples:
    """The rows of two tables in the same coding, unweighted."""
    with running(upper._n_jobs, False) as runner:
        return PackedSamples._wrap(upper._native.stacked(runner, lower._native), upper._variables)


def distinct_rows(samples: PackedSamples) -> tuple[PackedSamples, NDArray[np.intp]]:
    """Each pattern once, unweighted and in dictionary order, and each row's pattern."""
    with running(samples._n_jobs, False) as runner:
        distinct, patterns = samples._native.distinct_rows(runner)
    return PackedSamples._wrap(distinct, samples._variables), patterns


def pattern_counts(
    patterns: NDArray[np.intp], counts: NDArray[np.int64], size: int
) -> NDArray[np.int64]:
    """The total weight of each of ``size`` patterns."""
    return np.bincount(patterns, counts, size).astype(np.int64)


def row_ones(samples: PackedSamples) -> NDArray[np.int32]:
    """How many cells of each row are +1."""
    words, step = _words(samples, mask=False), max(1, CELLS_AT_ONCE // (64 * samples.shape[1]))
    bands = (_bits(words[:, start : start + step]) for start in range(0, words.shape[1], step))
    return np.concatenate([band.sum(axis=0, dtype=np.int32) for band in bands])[: len(samples)]


def column_spins(samples: PackedSamples, columns: list[int]) -> NDArray[np.int8]:
    """Some columns, unpacked."""
    with running(samples._n_jobs, False) as runner:
        native = samples._native.select_columns(runner, columns)
    return PackedSamples._wrap(native, samples._variables.select(columns)).to_numpy()


def histogram(samples: PackedSamples) -> tuple[PackedSamples, NDArray[np.int64]]:
    """The distinct rows that hold data, and their counts.

    The same for every order of the rows, and for weights as for repeated rows.
    """
    distinct, patterns = distinct_rows(samples)
    counts = pattern_counts(patterns, row_counts(samples), len(distinct)) * has_cells(distinct)
    if not counts.any():
        raise ValueError("the table holds no data: all its cells are missing")
    return distinct.take(counts > 0), counts[counts > 0]


def with_gaps_of(samples: PackedSamples, template: PackedSamples) -> PackedSamples:
    """A complete table, less the cells that are missing in ``template``, which has some."""
    values, seen = _words(samples, mask=False), _words(template, mask=True)
    with running(samples._n_jobs, False) as runner:
        native = _core.Samples(runner, len(samples), values, seen)
    return PackedSamples._wrap(
        native.with_covariates(samples._native.covariates()), samples._variables
    )


def _words(samples: PackedSamples, *, mask: bool) -> NDArray[np.uint64]:
    return samples._native.words(0, samples.shape[1], mask)


def _bits(words: NDArray[np.uint64]) -> NDArray[np.uint8]:
    return np.unpackbits(words.astype("<u8").view(np.uint8), axis=-1, bitorder="little")
