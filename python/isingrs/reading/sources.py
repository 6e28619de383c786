"""Walks a table as chunks of rows, each as groups of columns, copying little at a time."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

# The cells converted at once, where a conversion is needed.
_GROUP_CELLS = 1 << 21
# Taller arrays are cut, so that converting even one column takes little memory.
_CHUNK_ROWS = 1 << 22


@dataclass(frozen=True)
class LabelColumn:
    """A column of arbitrary cells, as indices into ``labels``."""

    labels: Sequence[Any]
    codes: NDArray[np.integer]
    #: The categories in rising order, if the column declares an order.
    declared: Sequence[Any] = ()


class SparseColumns(NamedTuple):
    starts: NDArray[np.int64]
    rows: NDArray[np.int64]
    cells: NDArray[np.float64]
    background: float


#: Dense numbers come as two-dimensional arrays that the packer reads directly, NaN for missing.
Group: TypeAlias = NDArray[Any] | SparseColumns | LabelColumn


@dataclass(frozen=True)
class Chunk:
    shape: tuple[int, ...]
    names: Sequence[Hashable] | None
    groups: Iterable[Group]


def row_chunks(X: Any) -> Iterator[Chunk]:
    sparse, dask = sys.modules.get("scipy.sparse"), sys.modules.get("dask.array")
    if isinstance(X, Iterator):
        yield from chain.from_iterable(map(row_chunks, X))
    elif sparse is not None and sparse.issparse(X):
        yield Chunk(X.shape, None, _sparse_groups(X))
    elif dask is not None and isinstance(X, dask.Array):
        yield from _dask_chunks(X)
    elif (frame := _as_frame(X)) is not None:
        yield Chunk(frame.shape, frame.columns, _frame_groups(frame))
    else:
        array = X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
        if array.ndim == 0:
            raise ValueError(f"expected a two-dimensional table, not a {type(X).__name__}")
        for first in range(0, len(array) or 1, _CHUNK_ROWS):
            rows = array[first : first + _CHUNK_ROWS]
            yield Chunk(rows.shape, None, _array_groups(rows))


def _as_frame(X: Any) -> Any:
    if isinstance(X, np.ndarray | list | tuple):
        return None
    import narwhals.stable.v2 as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return frame.collect()
    return frame if isinstance(frame, nw.DataFrame) else None


def column_spans(rows: int, start: int, stop: int) -> Iterator[slice]:
    width = max(1, _GROUP_CELLS // rows)
    return (slice(first, min(first + width, stop)) for first in range(start, stop, width))


def _array_groups(array: NDArray[Any]) -> Iterator[Group]:
    dtype = array.dtype
    _refuse_complex(dtype)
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
            # Dates in nanoseconds would become plain integers.
            cells = cells.astype("M8[us]") if dtype.kind == "M" else cells
            yield from (_label_column(column.tolist()) for column in cells.T)


def _refuse_complex(dtype: np.dtype[Any]) -> None:
    if dtype.kind == "c":
        raise ValueError("Complex data not supported: each column must have two real values")


def _label_column(cells: list[Any], declared: Sequence[Any] = ()) -> LabelColumn:
    try:
        labels = list(dict.fromkeys(cells))
    except TypeError:
        # A cell that cannot be hashed is no level either, and reading it says so.
        return LabelColumn(cells, np.arange(len(cells)))
    code = {label: index for index, label in enumerate(labels)}
    codes = np.fromiter(map(code.__getitem__, cells), np.int32, len(cells))
    return LabelColumn(labels, codes, declared)


def _sparse_groups(matrix: Any) -> Iterator[Group]:
    _refuse_complex(matrix.dtype)
    matrix = matrix.tocsc()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    count = matrix.shape[1]
    for span in column_spans(1 + matrix.nnz // count, 0, count):
        starts = matrix.indptr[span.start : span.stop + 1].astype(np.int64)
        stored = slice(starts[0], starts[-1])
        rows, cells = matrix.indices[stored].astype(np.int64), matrix.data[stored].astype(float)
        yield SparseColumns(starts - starts[0], rows, cells, 0.0)


def _dask_chunks(array: Any) -> Iterator[Chunk]:
    """Each block is computed once, when its turn comes."""
    if np.isnan(array.size):
        array = array.copy().compute_chunk_sizes()
    if array.ndim != 2:
        yield Chunk(array.shape, None, ())
    for height, blocks in zip(array.chunks[0], array.to_delayed(), strict=True):
        groups = (group for block in blocks for group in _block_groups(block.compute()))
        yield Chunk((height, array.shape[1]), None, groups)


def _block_groups(block: Any) -> Iterator[Group]:
    return _sparse_groups(block) if hasattr(block, "tocsc") else _array_groups(block)


def _frame_groups(frame: Any) -> Iterator[Group]:
    import narwhals.stable.v2 as nw

    start = 0
    for dtype, run in groupby(frame.schema.values()):
        stop = start + len(list(run))
        if dtype.is_integer() or dtype.is_float() or dtype == nw.Boolean:
            for span in column_spans(len(frame), start, stop):
                yield from _numeric_groups(frame[:, span])
        else:
            for column in range(start, stop):
                yield from _series_groups(frame[:, column])
        start = stop


def _numeric_groups(frame: Any) -> Iterator[Group]:
    import narwhals.stable.v2 as nw

    native = frame.to_native()
    if not frame.implementation.is_pandas_like():
        has_gaps = frame[:, 0].dtype == nw.Boolean and any(frame.null_count().row(0))
        array = (frame.select(nw.all().cast(nw.Float32)) if has_gaps else frame).to_numpy()
    elif all(isinstance(dtype, np.dtype) for dtype in set(native.dtypes)):
        array = native.to_numpy()
    else:
        # Left to itself, pandas would turn nullable columns into Python objects.
        array = native.to_numpy(float, na_value=np.nan)
    return _array_groups(array)


def _series_groups(series: Any) -> Iterator[Group]:
    import narwhals.stable.v2 as nw

    if series.dtype not in (nw.Categorical, nw.Enum, nw.String):
        yield from _array_groups(series.to_numpy().reshape(-1, 1))
        return
    is_ordered = nw.is_ordered_categorical(series)
    declared = series.cat.get_categories().to_list() if is_ordered else ()
    labels = series.drop_nulls().unique().to_list()
    if len(labels) > 8:
        yield _label_column(series.to_list(), declared)
        return
    codes = np.zeros(len(series), np.int8)
    for code, label in enumerate(labels, 1):
        codes += np.int8(code) * (series == label).fill_null(False).to_numpy().astype(bool)
    yield LabelColumn([None, *labels], codes, declared)
