"""Finds each column's two levels and packs it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs.levels import Level, Levels, complete_levels, level_key, order_levels, read_level
from isingrs.reading.sources import Group, LabelColumn, column_spans, open_source
from isingrs.variables import Variables, listing

_BINARIZED: Levels = (0, 1)


class _ColumnError(Exception):
    """A problem in one column of a group, raised before the column's name is at hand."""

    def __init__(self, column: int, problem: str, kind: type[Exception] = ValueError) -> None:
        self.column, self.problem, self.kind = column, problem, kind


def pack_table(
    X: Any, binarize: float | None, runner: _core.Runner
) -> tuple[_core.Samples, Variables]:
    source = open_source(X)
    rows, count = _check_shape(source.shape, X)
    variables = Variables.named(count, source.names)
    packer = _core.Packer(rows, count)
    # The values that were packed as -1 and +1; a constant is packed as +1 and found twice.
    found: list[Levels] = []
    try:
        for group in source.groups:
            if binarize is not None:
                for part in _binarized(group, binarize):
                    found += _put_numbers(packer, runner, len(found), part)
            elif isinstance(group, LabelColumn):
                found.append(_put_labels(packer, runner, len(found), group))
            else:
                found += _put_numbers(packer, runner, len(found), group)
    except _ColumnError as error:
        name = variables.labels[len(found) + error.column]
        raise error.kind(f"column {name!r} {error.problem}") from None

    levels = complete_levels(found) if binarize is None else [_BINARIZED] * count
    flipped = []
    for column, ((low, high), coding) in enumerate(zip(found, levels, strict=True)):
        if low == high and level_key(high) == level_key(coding[0]):
            flipped.append(column)
    variables = replace(variables, levels=tuple(levels), binarize=binarize)
    return packer.finish(runner, flipped), variables


def _check_shape(shape: tuple[int, ...], X: Any) -> tuple[int, int]:
    if len(shape) != 2:
        given = f"an array of shape {shape}" if shape else f"a {type(X).__name__}"
        raise ValueError(
            f"expected a two-dimensional table with one row per sample, not {given}. "
            "Reshape your data: write a single row as [row]"
        )
    for size, unit in zip(shape, ("sample", "feature"), strict=True):
        if size == 0:
            raise ValueError(
                f"the table is empty: found 0 {unit}(s) (shape={shape}) "
                "while a minimum of 1 is required."
            )
    return shape[0], shape[1]


def _put_numbers(
    packer: _core.Packer, runner: _core.Runner, first: int, table: NDArray[Any]
) -> list[Levels]:
    dtype = table.dtype
    outcome = packer.put(runner, first, table.view(np.uint8) if dtype.kind == "b" else table)
    if isinstance(outcome, int):
        values = np.unique(table[:, outcome])
        values = values[values == values]
        _refuse_infinite(values.reshape(-1, 1), outcome)
        raise _too_many_values(outcome, [read_level(value) for value in values[:9]], len(values))
    ends = np.stack(outcome).view(dtype)
    _refuse_infinite(ends)
    shared: dict[tuple[Any, ...], Levels] = {}
    return [
        shared.get(pair) or shared.setdefault(pair, (read_level(pair[0]), read_level(pair[1])))
        for pair in zip(*ends.tolist(), strict=True)
    ]


def _put_labels(
    packer: _core.Packer, runner: _core.Runner, first: int, column: LabelColumn
) -> Levels:
    read = _read_labels(column)
    spellings = sorted((level for level in read if level is not None), key=str, reverse=True)
    distinct = {level_key(level): level for level in spellings}
    levels = order_levels(distinct.values(), [read_level(label) for label in column.declared])
    if len(levels) > 2:
        raise _too_many_values(0, levels, len(levels))
    number = {level_key(level): index for index, level in enumerate(levels)}
    numbers = np.array([number.get(level_key(level), np.nan) for level in read], np.float32)
    packer.put(runner, first, numbers[column.codes].reshape(-1, 1))
    return (levels[0], levels[-1]) if levels else (None, None)


def _read_labels(column: LabelColumn) -> list[Level]:
    try:
        read = [read_level(label) for label in column.labels]
    except TypeError as error:
        raise _ColumnError(0, f"cannot be read: {error}", TypeError) from None
    if math.inf in read or -math.inf in read:
        raise _infinite(0)
    return read


def _binarized(group: Group, threshold: float) -> Iterator[NDArray[Any]]:
    if isinstance(group, LabelColumn):
        read = _read_labels(group)
        if text := [level for level in read if isinstance(level, str)]:
            raise _ColumnError(0, f"has text ({listing(text)}), which binarize= cannot compare")
        group = np.array(read, dtype=float)[group.codes].reshape(-1, 1)
    for span in column_spans(len(group), 0, group.shape[1]):
        cells = group[:, span]
        above = cells > threshold
        if cells.dtype.kind == "f" and not np.isfinite(cells).all():
            _refuse_infinite(cells)
            above = np.where(np.isnan(cells), np.float32("nan"), above)
        yield above


def _refuse_infinite(cells: NDArray[Any], first: int = 0) -> None:
    if cells.dtype.kind == "f" and (infinite := np.isinf(cells).any(axis=0)).any():
        raise _infinite(first + int(infinite.argmax()))


def _infinite(column: int) -> _ColumnError:
    return _ColumnError(column, "has an infinite value; write NaN for a missing cell")


def _too_many_values(column: int, first_values: list[Level], count: int) -> _ColumnError:
    shown = ", ".join(map(repr, first_values[:6])) + (", ..." if count > 6 else "")
    return _ColumnError(
        column,
        f"has {count} distinct values ({shown}), but a variable can have only two. "
        "Pass binarize= to cut numbers at a threshold, write NaN for missing cells, "
        "or drop the column",
    )
