"""Packs a table chunk by chunk, finds each column's two values, and gives all chunks one coding."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs.data.reading.sources import (
    Chunk,
    Group,
    LabelColumn,
    SparseColumns,
    column_spans,
    row_chunks,
)
from isingrs.variables import Variables, listing
from isingrs.variables.levels import (
    Level,
    Levels,
    complete_levels,
    level_key,
    order_levels,
    read_level,
)

_BINARIZED: Levels = (0, 1)


def pack_table(
    X: Any, binarize: float | None, runner: _core.Runner
) -> tuple[_core.Samples, Variables]:
    variables: Variables | None = None
    shape: tuple[int, ...] = (0, 0)
    packers: list[_core.Packer] = []
    # For each chunk, the values packed as -1 and +1. A constant is packed as +1 and found twice.
    found: list[list[Levels]] = []
    for chunk in row_chunks(X):
        if len(shape := chunk.shape) != 2:
            raise ValueError(
                "expected a two-dimensional table with one row per sample, not an array of shape "
                f"{shape}. Reshape your data: write a single row as [row]"
            )
        own = Variables(shape[1], Variables.named(shape[1], chunk.names).names, None, binarize)
        if (variables := variables or own) is not own and variables != own:
            raise ValueError(f"chunk {len(packers)} has other columns than the first")
        if 0 not in shape:
            packers.append(_core.Packer(*shape))
            found.append(_pack_chunk(chunk, packers[-1], variables, runner))
    if variables is None or not packers:
        raise ValueError(
            f"the table is empty: found 0 {'feature' if shape[0] else 'sample'}(s) "
            f"(shape={shape}) while a minimum of 1 is required."
        )
    if binarize is None:
        levels = complete_levels(_merged(found, variables))
    else:
        levels = [_BINARIZED] * variables.count
    parts = [(packer, _inverted(own, levels)) for packer, own in zip(packers, found, strict=True)]
    variables = Variables(variables.count, variables.names, tuple(levels), binarize)
    return _core.Packer.finish(runner, parts), variables


def _pack_chunk(
    chunk: Chunk, packer: _core.Packer, variables: Variables, runner: _core.Runner
) -> list[Levels]:
    """Returns each column's lowest and highest value."""
    found: list[Levels] = []
    threshold = variables.binarize
    try:
        for group in chunk.groups:
            for part in [group] if threshold is None else _binarized(group, threshold):
                if isinstance(part, LabelColumn):
                    found.append(_put_labels(packer, runner, len(found), part))
                else:
                    found += _put_numbers(packer, runner, len(found), part)
    except ColumnError as error:
        raise error.named(variables.labels[len(found) + error.column]) from None
    return found


def _merged(found: list[list[Levels]], variables: Variables) -> list[Levels]:
    if found.count(found[0]) == len(found):
        return found[0]
    merged: list[Levels] = []
    for name, pairs in zip(variables.labels, zip(*found, strict=True), strict=True):
        distinct = dict.fromkeys(pairs)
        values = {level_key(v): v for pair in distinct for v in pair if v is not None}
        # A chunk that has both values knows their declared order.
        levels = order_levels(values.values(), next((p for p in distinct if p[0] != p[1]), ()))
        if len(levels) > 2:
            raise too_many_values(0, levels, len(levels)).named(name)
        merged.append((levels[0], levels[-1]) if levels else (None, None))
    return merged


def _inverted(found: Sequence[Levels], levels: Sequence[Levels]) -> list[int]:
    """The columns whose value that was packed as +1 is the lower level."""
    if found == levels:
        return []
    return [
        column
        for column, (own, coding) in enumerate(zip(found, levels, strict=True))
        if own != coding and level_key(own[1]) == level_key(coding[0])
    ]


class ColumnError(Exception):
    """A problem in one column of a group, raised before the column's name is at hand."""

    def __init__(self, column: int, problem: str, kind: type[Exception] = ValueError) -> None:
        self.column, self.problem, self.kind = column, problem, kind

    def named(self, name: Hashable) -> Exception:
        return self.kind(f"column {name!r} {self.problem}")


def _put_numbers(
    packer: _core.Packer, runner: _core.Runner, first: int, table: NDArray[Any] | SparseColumns
) -> list[Levels]:
    if isinstance(table, SparseColumns):
        dtype, outcome = table.cells.dtype, packer.put_sparse(runner, first, table)
    else:
        dtype = table.dtype
        outcome = packer.put(runner, first, table.view(np.uint8) if dtype.kind == "b" else table)
    if isinstance(outcome, int):
        values = np.unique(_column_cells(table, outcome))
        values = values[values == values]
        if np.isinf(values).any():
            raise _infinite(outcome)
        raise too_many_values(outcome, [read_level(value) for value in values[:9]], len(values))
    pairs = list(zip(outcome[0].view(dtype).tolist(), outcome[1].view(dtype).tolist(), strict=True))
    levels: dict[tuple[Any, Any], Levels] = {}
    for pair in dict.fromkeys(pairs):
        if math.inf in map(abs, pair):
            raise _infinite(pairs.index(pair))
        levels[pair] = read_level(pair[0]), read_level(pair[1])
    return list(map(levels.__getitem__, pairs))


def _column_cells(table: NDArray[Any] | SparseColumns, column: int) -> NDArray[Any]:
    if not isinstance(table, SparseColumns):
        return table[:, column]
    return np.append(table.cells[table.starts[column] : table.starts[column + 1]], table.background)


def _put_labels(
    packer: _core.Packer, runner: _core.Runner, first: int, column: LabelColumn
) -> Levels:
    read = _read_labels(column)
    spellings = sorted((level for level in read if level is not None), key=str, reverse=True)
    distinct = {level_key(level): level for level in spellings}
    levels = order_levels(distinct.values(), [read_level(label) for label in column.declared])
    if len(levels) > 2:
        raise too_many_values(0, levels, len(levels))
    number = {level_key(level): index for index, level in enumerate(levels)}
    numbers = np.array([number.get(level_key(level), np.nan) for level in read], np.float32)
    packer.put(runner, first, numbers[column.codes].reshape(-1, 1))
    return (levels[0], levels[-1]) if levels else (None, None)


def _read_labels(column: LabelColumn) -> list[Level]:
    try:
        read = [read_level(label) for label in column.labels]
    except TypeError as error:
        raise ColumnError(0, f"cannot be read: {error}", TypeError) from None
    if math.inf in read or -math.inf in read:
        raise _infinite(0)
    return read


def _binarized(group: Group, threshold: float) -> Iterator[Group]:
    if isinstance(group, SparseColumns):
        if (infinite := np.flatnonzero(np.isinf(group.cells))).size:
            raise _infinite(int(np.searchsorted(group.starts, infinite[0], "right")) - 1)
        cells = np.where(np.isnan(group.cells), np.nan, group.cells > threshold)
        yield group._replace(cells=cells, background=float(group.background > threshold))
        return
    if isinstance(group, LabelColumn):
        read = _read_labels(group)
        if text := [level for level in read if isinstance(level, str)]:
            raise ColumnError(0, f"has text ({listing(text)}), which binarize= cannot compare")
        group = np.array(read, dtype=float)[group.codes].reshape(-1, 1)
    for span in column_spans(len(group), 0, group.shape[1]):
        cells = group[:, span]
        above = cells > threshold
        if cells.dtype.kind == "f" and not np.isfinite(cells).all():
            if (infinite := np.flatnonzero(np.isinf(cells).any(axis=0))).size:
                raise _infinite(int(infinite[0]))
            above = np.where(np.isnan(cells), np.float32("nan"), above)
        yield above


def _infinite(column: int) -> ColumnError:
    return ColumnError(column, "has an infinite value; write NaN for a missing cell")


def too_many_values(column: int, first_values: list[Level], count: int) -> ColumnError:
    shown = ", ".join(map(repr, first_values[:6])) + (", ..." if count > 6 else "")
    return ColumnError(
        column,
        f"has {count} distinct values ({shown}), but a variable can have only two. "
        "Pass binarize= to cut numbers at a threshold, write NaN for missing cells, "
        "or drop the column",
    )
