"""Packs a table chunk by chunk, finds each column's two values, and gives all chunks one coding."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs.data.reading.advice import ColumnError, TooManyValues, wrong_separator
from isingrs.data.reading.cleaning import Cleaner, infinite, read_labels
from isingrs.data.reading.sources import Chunk, LabelColumn, SparseColumns, row_chunks
from isingrs.variables import Variables, listing
from isingrs.variables.levels import Levels, complete_levels, level_key, order_levels, read_level

_BINARIZED: Levels = (0, 1)
# So many of a column's values are looked at, to say why they are too many.
_SHOWN = 20


class PackedTable:
    """``settle`` gives the table's bare variables their settings, which are then ``given``.
    ``variables`` has the levels that were found, and ``declared`` the columns that ordered them."""

    def __init__(
        self, X: Any, settle: Callable[[Variables], Variables], runner: _core.Runner
    ) -> None:
        self._runner = runner
        self.declared: set[int] = set()
        bare: Variables | None = None
        shape: tuple[int, ...] = (0, 0)
        packers: list[_core.Packer] = []
        # For each chunk, the values packed as -1 and +1. A constant is +1, and found twice.
        found: list[list[Levels]] = []
        for chunk in row_chunks(X):
            if len(shape := chunk.shape) != 2:
                raise ValueError(
                    "expected a two-dimensional table with one row per sample, not an array of "
                    f"shape {shape}. Reshape your data: write a single row as [row]"
                )
            own = Variables.named(shape[1], chunk.names)
            if (bare := bare or own) is not own and bare != own:
                raise ValueError(f"chunk {len(packers)} has other columns than the first")
            if 0 not in shape:
                if not packers:
                    self.given = settle(bare)
                    self._cleaner = Cleaner(self.given)
                packers.append(_core.Packer(*shape))
                found.append(self._pack(chunk, packers[-1]))
        if not packers:
            raise ValueError(
                f"the table is empty: found 0 {'feature' if shape[0] else 'sample'}(s) "
                f"(shape={shape}) while a minimum of 1 is required."
            )
        self._cleaner.refuse_stray_codes()
        levels = self._levels(_merged(found, self.given))
        parts = [
            (packer, _inverted(own, levels)) for packer, own in zip(packers, found, strict=True)
        ]
        self.variables = replace(self.given, levels=tuple(levels))
        self.native = _core.Packer.finish(runner, parts)

    def _pack(self, chunk: Chunk, packer: _core.Packer) -> list[Levels]:
        """Returns each column's lowest and highest value."""
        found: list[Levels] = []
        try:
            for group in chunk.groups:
                for part in self._cleaner.clean(group, len(found)):
                    if isinstance(part, LabelColumn):
                        found.append(self._put_labels(packer, len(found), part))
                    else:
                        found += _put_numbers(
                            packer, self._runner, len(found), part, chunk.shape[0]
                        )
        except ColumnError as error:
            raise error.named(self.given, len(found)) from None
        return found

    def _put_labels(self, packer: _core.Packer, first: int, column: LabelColumn) -> Levels:
        read = read_labels(column)
        # Of several spellings, the fullest stands for all.
        spellings = sorted((own for own in read if own is not None), key=str, reverse=True)
        spellings.sort(key=lambda own: len(str(own)))
        distinct = {level_key(level): level for level in spellings}
        levels = order_levels(distinct.values(), [read_level(own) for own in column.declared])
        if len(levels) > 2:
            is_alone = np.count_nonzero(column.codes == column.codes[0]) == 1
            heading = read[column.codes[0]] if is_alone else None
            raise TooManyValues(0, levels[:_SHOWN], len(levels), len(column.codes), heading)
        if self.given.count == 1 and levels and (advice := wrong_separator(levels)):
            raise ColumnError(0, f"has the values {listing(levels)}. {advice}")
        if len(column.declared):
            self.declared.add(first)
        number = {level_key(level): index for index, level in enumerate(levels)}
        numbers = np.array([number.get(level_key(level), np.nan) for level in read], np.float32)
        packer.put(self._runner, first, numbers[column.codes].reshape(-1, 1))
        return (levels[0], levels[-1]) if levels else (None, None)

    def _levels(self, found: list[Levels]) -> list[Levels]:
        """Those that were given or that a threshold makes, and else those that were found."""
        given = self.given
        if given.levels is None and given.binarize is None:
            return complete_levels(found)
        if isinstance(given.binarize, float):
            return [_BINARIZED] * given.count
        stated: dict[int, Levels] = {}
        for index, pair in enumerate(found):
            if given.threshold(index) is not None:
                stated[index] = _BINARIZED
            elif given.levels and given.has_levels(index):
                stated[index] = given.levels[index]
                keys = {None, *map(level_key, stated[index])}
                if others := [own for own in dict.fromkeys(pair) if level_key(own) not in keys]:
                    raise ValueError(
                        f"column {given.labels[index]!r} has {listing(others)}, but its levels are "
                        f"{stated[index]}. Give levels= by column, or use missing_values="
                    )
        rest = iter(complete_levels([own for k, own in enumerate(found) if k not in stated]))
        return [stated.get(index) or next(rest) for index in range(given.count)]


def _merged(found: list[list[Levels]], variables: Variables) -> list[Levels]:
    if found.count(found[0]) == len(found):
        return found[0]
    merged: list[Levels] = []
    for index, pairs in enumerate(zip(*found, strict=True)):
        distinct = dict.fromkeys(pairs)
        values = {level_key(v): v for pair in distinct for v in pair if v is not None}
        # A chunk that has both values knows their declared order.
        levels = order_levels(values.values(), next((p for p in distinct if p[0] != p[1]), ()))
        if len(levels) > 2:
            raise TooManyValues(0, levels[:_SHOWN], len(levels), 0).named(variables, index)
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


def _put_numbers(
    packer: _core.Packer,
    runner: _core.Runner,
    first: int,
    table: NDArray[Any] | SparseColumns,
    rows: int,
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
            raise infinite(outcome)
        raise TooManyValues(outcome, list(map(read_level, values[:_SHOWN])), len(values), rows)
    pairs = list(zip(outcome[0].view(dtype).tolist(), outcome[1].view(dtype).tolist(), strict=True))
    levels: dict[tuple[Any, Any], Levels] = {}
    for pair in dict.fromkeys(pairs):
        if math.inf in map(abs, pair):
            raise infinite(pairs.index(pair))
        levels[pair] = read_level(dtype.type(pair[0])), read_level(dtype.type(pair[1]))
    return list(map(levels.__getitem__, pairs))


def _column_cells(table: NDArray[Any] | SparseColumns, column: int) -> NDArray[Any]:
    if not isinstance(table, SparseColumns):
        return table[:, column]
    return np.append(table.cells[table.starts[column] : table.starts[column + 1]], table.background)
