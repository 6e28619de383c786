"""Walks a table as chunks of rows, each as groups of columns, copying little at a time."""

import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isingrs._tuning import CELLS_AT_ONCE, CHUNK_ROWS, FEW_LABELS, FILL_BYTES, FILL_BYTES_PER_ENTRY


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


def column_spans(rows: int, start: int, stop: int) -> Iterator[slice]:
    width = max(1, CELLS_AT_ONCE // rows)
    return (slice(first, min(first + width, stop)) for first in range(start, stop, width))


def array_groups(array: NDArray[Any]) -> Iterator[Group]:
    dtype = array.dtype
    _refuse_complex(dtype)
    has_native_type = dtype.kind in "biu" or dtype.char in "fd"
    is_masked = type(array) is not np.ndarray and np.ma.is_masked(array)
    if has_native_type and dtype.isnative and array.flags.aligned and not is_masked:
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
            yield from (label_column(column.tolist()) for column in cells.T)


def _refuse_complex(dtype: np.dtype[Any]) -> None:
    if dtype.kind == "c":
        raise ValueError("Complex data not supported: each column must have two real values")


def label_column(cells: list[Any], declared: Sequence[Any] = ()) -> LabelColumn:
    try:
        labels = list(dict.fromkeys(cells))
    except TypeError:
        # A cell that cannot be hashed is no level either, and reading it says so.
        return LabelColumn(cells, np.arange(len(cells)))
    code = {label: index for index, label in enumerate(labels)}
    codes = np.fromiter(map(code.__getitem__, cells), np.int32, len(cells))
    return LabelColumn(labels, codes, declared)


def sparse_groups(matrix: Any) -> Iterator[Group]:
    _refuse_complex(matrix.dtype)
    filled = (FILL_BYTES + FILL_BYTES_PER_ENTRY * matrix.nnz) // matrix.dtype.itemsize
    if matrix.shape[0] * matrix.shape[1] <= min(CELLS_AT_ONCE, filled):
        yield from array_groups(matrix.toarray())
        return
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


class Chunk(NamedTuple):
    shape: tuple[int, ...]
    names: Sequence[Hashable] | None
    groups: Iterable[Group]


def row_chunks(X: Any) -> Iterable[Chunk]:
    if isinstance(X, (np.ndarray, list, tuple)):
        return _array_chunks(X)
    if isinstance(X, Iterator):
        return chain.from_iterable(map(row_chunks, X))
    if is_a(X, "pandas", "DataFrame"):
        return [Chunk(X.shape, X.columns.tolist(), _pandas_groups(X))]
    if is_a(X, "polars", "DataFrame"):
        return [Chunk(X.shape, X.columns, _polars_groups(X, sys.modules["polars"]))]
    if is_a(X, "scipy.sparse", "sparray") or is_a(X, "scipy.sparse", "spmatrix"):
        return [Chunk(X.shape, None, sparse_groups(X))]
    if is_a(X, "dask.array", "Array"):
        return _dask_chunks(X)
    if is_a(X, "pyarrow", "Table") or is_a(X, "pyarrow", "RecordBatch"):
        return [Chunk(X.shape, X.schema.names, chain.from_iterable(map(_arrow_groups, X.columns)))]
    if is_a(X, "pyarrow", "RecordBatchReader"):
        return row_chunks(iter(X))
    import narwhals.stable.v2 as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return row_chunks(frame.collect().to_native())
    if isinstance(frame, nw.DataFrame):
        return row_chunks(frame.to_arrow())
    return _array_chunks(X)


def is_a(value: Any, module: str, kind: str) -> bool:
    """As ``isinstance``, without importing a library that the user has not."""
    return isinstance(value, getattr(sys.modules.get(module), kind, ()))


def _array_chunks(X: Any) -> Iterator[Chunk]:
    has_masks = isinstance(X, list | tuple) and any(isinstance(row, np.ma.MaskedArray) for row in X)
    array = (
        np.ma.array(X) if has_masks else X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    )
    if array.ndim == 0:
        raise ValueError(f"expected a two-dimensional table, not a {type(X).__name__}")
    for first in range(0, len(array) or 1, CHUNK_ROWS):
        rows = array[first : first + CHUNK_ROWS]
        yield Chunk(rows.shape, None, array_groups(rows))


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
    return sparse_groups(block) if hasattr(block, "tocsc") else array_groups(block)


def _parts(frame: Any, by_position: Any, dtypes: list[Any]) -> Iterator[tuple[Any, Any]]:
    """Runs of columns of one type, each small enough to copy, with that type."""
    start = 0
    for dtype, run in groupby(dtypes):
        stop = start + len(list(run))
        for span in column_spans(len(frame), start, stop):
            yield frame if span == slice(0, len(dtypes)) else by_position[:, span], dtype
        start = stop


def _pandas_groups(frame: Any) -> Iterator[Group]:
    # A call for each column takes tens of microseconds, so numbers come many columns at a time.
    for part, dtype in _parts(frame, frame.iloc, frame.dtypes.tolist()):
        if dtype.kind not in "biuf":
            yield from chain.from_iterable(_pandas_column(series) for _, series in part.items())
        elif isinstance(dtype, np.dtype):
            yield from array_groups(part.to_numpy())
        else:
            # Left to itself, pandas would turn nullable columns into Python objects.
            yield from array_groups(part.to_numpy(float, na_value=np.nan))


def _pandas_column(series: Any) -> Iterator[Group]:
    if is_a(series.dtype, "pandas", "ArrowDtype"):
        yield from _arrow_groups(
            sys.modules["pyarrow"].chunked_array(series.array.__arrow_array__())
        )
    elif series.dtype == "category":
        used = series.cat.remove_unused_categories().cat
        labels = used.categories.tolist()
        yield LabelColumn(
            [None, *labels],
            used.codes.to_numpy().astype(np.intp) + 1,
            labels if used.ordered else (),
        )
    elif is_a(series.dtype, "pandas", "StringDtype"):
        codes, labels = series.factorize()
        yield LabelColumn([None, *labels.tolist()], codes + 1)
    else:
        yield from array_groups(series.to_numpy().reshape(-1, 1))


def _arrow_groups(column: Any) -> Iterator[Group]:
    arrow, declared = sys.modules["pyarrow"], []
    column = arrow.chunked_array([column]) if isinstance(column, arrow.Array) else column
    if arrow.types.is_dictionary(column.type):
        if column.type.ordered:
            declared = [own for part in column.chunks for own in part.dictionary.to_pylist()]
        parts = (_plain(part.dictionary, arrow).take(part.indices) for part in column.chunks)
        column = arrow.chunked_array(list(parts))
    column = _plain(column, arrow)
    if arrow.types.is_integer(column.type) or arrow.types.is_floating(column.type):
        yield from array_groups(column.to_numpy().reshape(-1, 1))
    elif column.type in (arrow.large_string(), arrow.bool_()):
        encoded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        labels = encoded.dictionary.to_pylist()
        yield LabelColumn(labels, encoded.indices.to_numpy(), list(dict.fromkeys(declared)))
    else:
        yield label_column(column.to_pylist(), declared)


def _plain(column: Any, arrow: Any) -> Any:
    """With text in the one layout that all of Arrow's functions take."""
    is_text = str(column.type) in ("string", "string_view")
    return column.cast(arrow.large_string()) if is_text else column


def _polars_groups(frame: Any, polars: Any) -> Iterator[Group]:
    # Selecting columns by name would read some names as patterns.
    frame = frame.clone()
    frame.columns = list(map(str, range(frame.width)))
    for part, dtype in _parts(frame, frame, frame.dtypes):
        if dtype == polars.Boolean and any(part.null_count().row(0)):
            yield from array_groups(part.cast(polars.Float32).to_numpy())
        elif str(dtype).endswith("Int128"):
            yield from array_groups(part.cast(polars.Float64).to_numpy())
        elif dtype.is_integer() or dtype.is_float() or dtype == polars.Boolean:
            yield from array_groups(part.to_numpy())
        elif dtype in (polars.String, polars.Categorical, polars.Enum):
            # Only an Enum has an order of its own. That of a Categorical is by first appearance.
            declared = dtype.categories.to_list() if dtype == polars.Enum else ()
            yield from (_polars_text(own, declared) for own in part.cast(polars.String))
        else:
            yield from (label_column(series.to_list()) for series in part)


def _polars_text(series: Any, declared: Sequence[Any]) -> LabelColumn:
    labels = series.drop_nulls().unique().to_list()
    if len(labels) > FEW_LABELS:
        return label_column(series.to_list(), declared)
    codes = np.zeros(len(series), np.int8)
    for code, label in enumerate(labels, 1):
        codes += np.int8(code) * (series == label).fill_null(False).to_numpy().astype(bool)
    return LabelColumn([None, *labels], codes, declared)
