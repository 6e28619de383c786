"""Applies ``missing_values`` and ``binarize`` to groups of columns, before they are packed."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs._tuning import FULL_ANSWER
from isingrs.data.reading.advice import CODES, SCALE, ColumnError, stray_numbers
from isingrs.data.reading.sources import Group, LabelColumn, SparseColumns, column_spans
from isingrs.variables import Variables, listing
from isingrs.variables.levels import Level, level_key, read_level


class Cleaner:
    """Also keeps what it takes to tell a stray code from an answer, once all chunks are seen."""

    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        thresholds, count = variables.binarize, variables.count
        thresholds = thresholds if isinstance(thresholds, tuple) else (thresholds,) * count
        is_idle = variables.binarize is None and variables.missing_values is None
        codes = variables.missing_values or (None,) * count
        self._settings = [] if is_idle else list(zip(codes, thresholds, strict=True))
        # The values of the columns whose extremes could be codes, and the highest of the others.
        self._values: dict[int, Counter[Any]] = defaultdict(Counter)
        self._highest = np.full(variables.count, -math.inf)

    def clean(self, group: Group, first: int) -> Iterator[Group]:
        """The same columns, which start at the table's ``first``, in parts."""
        if not self._settings:
            yield group
            return
        start = 0
        for (codes, threshold), run in groupby(self._settings[first : first + _width(group)]):
            stop = start + len(list(run))
            for offset, part in _parts(group, start, stop):
                part = _without(part, codes) if codes else part
                if threshold is not None:
                    part = _as_numbers(part) if isinstance(part, LabelColumn) else part
                    if codes != () and not isinstance(part, SparseColumns):
                        self._watch(part, first + offset)
                    part = _binarized(part, threshold)
                yield part
            start = stop

    def _watch(self, cells: NDArray[Any], first: int) -> None:
        extremes = np.array([cells.min(axis=0), cells.max(axis=0)], float)
        if np.isnan(extremes).any():
            extremes = np.array([np.fmin.reduce(cells), np.fmax.reduce(cells)], float)
        highest, is_suspect = extremes[1], np.isin(extremes, list(CODES)).any(axis=0)
        for column in np.flatnonzero(is_suspect).tolist():
            values, counts = np.unique(cells[:, column], return_counts=True)
            seen = values == values
            self._values[first + column].update(
                dict(zip(values[seen].tolist(), counts[seen], strict=True))
            )
        own = self._highest[first : first + len(highest)]
        np.fmax(own, highest, out=own, where=~is_suspect)

    def refuse_stray_codes(self) -> None:
        """Counts have long tails, which end anywhere. So a code must lie beyond an answer that many
        gave and that other columns do not run on from, or else beyond those of all columns."""
        strays = {k: stray_numbers(sorted(own), gap=3) for k, own in self._values.items()}
        tops = {k: max(self._values[k].keys() - set(own)) for k, own in strays.items()}
        ends = {*np.unique(self._highest).tolist(), *tops.values()}
        for column, codes in strays.items():
            is_full = self._values[column][tops[column]] >= FULL_ANSWER
            is_scale = is_full and not {tops[column] + 1, tops[column] + 2} <= ends
            top = max(tops[column], self._highest[column]) if is_scale else max(ends)
            if codes and (codes[0] < 0 or codes[-1] >= top + 3) and top < max(codes[-1], SCALE):
                found = {int(code) for own in strays.values() for code in own}
                every = [*(self._variables.codes(column) or ()), *sorted(found)]
                raise ValueError(
                    f"column {self._variables.labels[column]!r} has answers up to {tops[column]:g} "
                    f"and also {listing(list(map(int, codes)))}, which binarize= would read as "
                    f"answers. If they mean no answer, pass missing_values={every}; if they are "
                    "answers, give that column missing_values=[]"
                )


def _width(group: Group) -> int:
    if isinstance(group, LabelColumn):
        return 1
    return len(group.starts) - 1 if isinstance(group, SparseColumns) else group.shape[1]


def _parts(group: Group, start: int, stop: int) -> Iterator[tuple[int, Group]]:
    """Some of its columns, in parts that are small enough to copy, each with its first column."""
    if isinstance(group, LabelColumn):
        yield 0, group
    elif isinstance(group, SparseColumns):
        starts = group.starts[start : stop + 1]
        rows, cells = group.rows[starts[0] : starts[-1]], group.cells[starts[0] : starts[-1]]
        yield start, SparseColumns(starts - starts[0], rows, cells, group.background)
    else:
        yield from ((span.start, group[:, span]) for span in column_spans(len(group), start, stop))


def _without(group: Group, codes: tuple[Level, ...]) -> Group:
    if isinstance(group, LabelColumn):
        keys = set(map(level_key, codes))
        labels = [None if level_key(own) in keys else own for own in read_labels(group)]
        return LabelColumn(labels, group.codes, group.declared)
    numbers = [code for code in codes if isinstance(code, int | float)]
    if isinstance(group, SparseColumns):
        background = math.nan if group.background in numbers else group.background
        cells = np.where(np.isin(group.cells, numbers), np.nan, group.cells)
        return group._replace(cells=cells, background=background)
    is_code = np.zeros(group.shape, bool)
    for code in numbers:
        is_code |= group == code
    return np.where(is_code, np.float32("nan"), group) if is_code.any() else group


def _as_numbers(column: LabelColumn) -> NDArray[np.float64]:
    read = read_labels(column)
    if text := [level for level in read if isinstance(level, str)]:
        raise ColumnError(
            0,
            f"has text ({listing(text)}), which binarize= cannot compare. Give binarize= as a "
            "mapping from the columns that need it, or name the text in missing_values=",
        )
    return np.array(read, dtype=float)[column.codes].reshape(-1, 1)


def _binarized(group: NDArray[Any] | SparseColumns, threshold: float) -> Group:
    if isinstance(group, SparseColumns):
        if (found := np.flatnonzero(np.isinf(group.cells))).size:
            raise infinite(int(np.searchsorted(group.starts, found[0], "right")) - 1)
        cells, [background] = (
            np.where(np.isnan(own), np.nan, own > threshold)
            for own in (group.cells, np.array([group.background]))
        )
        return group._replace(cells=cells, background=float(background))
    above = group > threshold
    if group.dtype.kind == "f" and not np.isfinite(group).all():
        if (found := np.flatnonzero(np.isinf(group).any(axis=0))).size:
            raise infinite(int(found[0]))
        return np.where(np.isnan(group), np.float32("nan"), above)
    return above


def read_labels(column: LabelColumn) -> list[Level]:
    try:
        read = [read_level(label) for label in column.labels]
    except TypeError as error:
        raise ColumnError(0, f"cannot be read: {error}", TypeError) from None
    if math.inf in read or -math.inf in read:
        raise infinite(0)
    return read


def infinite(column: int) -> ColumnError:
    return ColumnError(column, "has an infinite value; write NaN for a missing cell")
