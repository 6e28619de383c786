"""Walks arrays, sparse matrices and data frames as groups of columns, copying little at a time."""

import sys
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The cells converted at once, where a conversion is needed.
_GROUP_CELLS = 1 << 21


@dataclass(frozen=True)
class LabelColumn:
    """A column of arbitrary cells, as indices into ``labels``."""

    labels: Sequence[Any]
    codes: NDArray[np.integer]
    #: The categories in rising order, if the column declares an order.
    declared: Sequence[Any] = ()


#: Numbers come as two-dimensional arrays that the packer reads directly, with NaN for missing.
Group: TypeAlias = NDArray[Any] | LabelColumn


@dataclass(frozen=True)
class Source:
    shape: tuple[int, ...]
    names: Sequence[Hashable] | None
    groups: Iterator[Group]


def open_source(X: Any) -> Source:
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(X):
        return Source(X.shape, None, _sparse_groups(X))
    if not isinstance(X, np.ndarray | list | tuple):
        import narwhals.stable.v2 as nw

        frame = nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, nw.DataFrame):
            return Source(frame.shape, frame.columns, _frame_groups(frame))
    array = X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    return Source(array.shape, None, array_groups(array))


def column_spans(rows: int, start: int, stop: int) -> Iterator[slice]:
    width = max(1, _GROUP_CELLS // rows)
    return (slice(first, min(first + width, stop)) for first in range(start, stop, width))


def array_groups(array: NDArray[Any]) -> Iterator[Group]:
    dtype = array.dtype
    if dtype.kind == "c":
        raise ValueError("Complex data not supported: each column must have two real values")
    has_native_type = dtype.kind in "biu" or dtype in (np.float32, np.float64)
    if has_native_type and dtype.isnative and array.flags.aligned and not np.ma.is_masked(array):
        yield np.asarray(array)
        return
    for span in column_spans(len(array), 0, array.shape[1]):
        cells = array[:, span]
        if dtype.kind in "biuf":
            wide_enough = np.float32 if dtype.itemsize <= 2 else np.float64
            yield np.ma.filled(cells.astype(wide_enough), np.nan)
        else:
            yield from (_label_column(column.tolist()) for column in cells.T)


def _label_column(cells: list[Any]) -> LabelColumn:
    try:
        labels = list(dict.fromkeys(cells))
    except TypeError:
        # A cell that cannot be hashed is no level either, and reading it says so.
        return LabelColumn(cells, np.arange(len(cells)))
    code = {label: index for index, label in enumerate(labels)}
    return LabelColumn(labels, np.fromiter(map(code.__getitem__, cells), np.int32, len(cells)))


def _sparse_groups(matrix: Any) -> Iterator[Group]:
    matrix = matrix.tocsc()
    for span in column_spans(matrix.shape[0], 0, matrix.shape[1]):
        yield from array_groups(matrix[:, span].toarray())


def _frame_groups(frame: Any) -> Iterator[Group]:
    import narwhals.stable.v2 as nw

    start = 0
    for dtype, run in groupby(frame.schema.values()):
        stop = start + len(list(run))
        if dtype.is_integer() or dtype.is_float() or dtype == nw.Boolean:
            for span in column_spans(len(frame), start, stop):
                yield from array_groups(frame[:, span].to_numpy())
        else:
            for column in range(start, stop):
                yield from _series_groups(frame[:, column])
        start = stop


def _series_groups(series: Any) -> Iterator[Group]:
    import narwhals.stable.v2 as nw

    is_categorical = series.dtype in (nw.Categorical, nw.Enum)
    if not is_categorical:
        yield from array_groups(series.to_numpy().reshape(-1, 1))
        return
    column = _label_column(series.to_list())
    is_ordered = nw.is_ordered_categorical(series)
    declared = series.cat.get_categories().to_list() if is_ordered else ()
    yield LabelColumn(column.labels, column.codes, declared)
