"""Reads what describes a table's rows: arrays, frames, or columns of the table itself."""

import sys
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isingrs.data.reading.covariates import Heading, read_covariates
from isingrs.data.reading.sources import is_a, label_column
from isingrs.variables.covariates import CovariateTable
from isingrs.variables.levels import read_level

#: For each keyword that was given, its columns.
Descriptors: TypeAlias = dict[str, list[NDArray[Any]]]


class DescribedTable:
    """A table less the columns that describe its rows, which are known once it has been read."""

    def __init__(self, X: Any, given: Mapping[str, Any]) -> None:
        self._given = {
            keyword: own.tolist() if is_a(own, "pandas", "Index") else own
            for keyword, own in given.items()
            if own is not None and not (keyword == "covariates" and _has_no_columns(own))
        }
        #: Those of the covariates.
        self._headings: list[Heading] = []
        #: The names of the columns that each keyword took.
        self.names: dict[str, list[Hashable]] = {}
        self._parts: dict[str, list[list[NDArray[Any]]]] = {}
        if not self._given:
            self.table = X
        else:
            self.table = map(self._split, X) if isinstance(X, Iterator) else self._split(X)
        self._index = X.index if is_a(X, "pandas", "DataFrame") else None

    def descriptors(self, rows: int) -> Descriptors:
        """All but the covariates."""
        return {key: self._columns(key, rows) for key in self._given if key != "covariates"}

    def covariates(self, rows: int) -> CovariateTable | None:
        given = self._given.get("covariates")
        if given is None or isinstance(given, CovariateTable):
            return given
        if "covariates" in self.names:
            return read_covariates(self._columns("covariates", rows), self._headings)
        if isinstance(given, Mapping):
            parts = [self._arrays(f"covariate {key!r}", own, rows) for key, own in given.items()]
            if any(len(own) > 1 for own in parts):
                raise ValueError("a mapping of covariates must have one column for each name")
            return read_covariates(
                [own[0] for own in parts], [*map(_heading, *zip(*given.items(), strict=True))]
            )
        columns, (frame, names) = self._columns("covariates", rows), with_column_names(given)
        if names:
            return read_covariates(columns, [_heading(name, frame[name]) for name in names])
        heading = _heading(getattr(given, "name", None) or None, given)
        return read_covariates(columns, [heading] * len(columns))

    def _columns(self, keyword: str, rows: int) -> list[NDArray[Any]]:
        if keyword in self.names:
            return [np.concatenate(own) for own in zip(*self._parts[keyword], strict=True)]
        return self._arrays(keyword, self._given[keyword], rows)

    def _split(self, chunk: Any) -> Any:
        chunk, columns = with_column_names(chunk)
        for keyword, own in self._given.items():
            names = own if isinstance(own, list) else [own]
            is_listed = 0 < len(names) <= len(columns)
            are_columns = is_listed and all(isinstance(n, Hashable) and n in columns for n in names)
            # A list as long as the table has a value for each row, unless it is of text names.
            is_per_row = isinstance(own, list) and len(own) == len(chunk)
            if are_columns and (not is_per_row or isinstance(names[0], str)):
                self.names[keyword] = names
                if keyword == "covariates":
                    self._headings = [_heading(name, chunk[name]) for name in names]
                self._parts.setdefault(keyword, []).append([_cells(chunk, name) for name in names])
            elif isinstance(own, str | int) or (
                is_listed and not is_per_row and isinstance(names[0], str)
            ):
                absent = next(name for name in names if name not in columns)
                cause = "is not a column of the table" if columns else "needs a table with names"
                raise ValueError(f"{keyword}={absent!r} {cause}; pass a name or one value per row")
        return without_columns(chunk, [name for names in self.names.values() for name in names])

    def _arrays(self, keyword: str, values: Any, rows: int) -> list[NDArray[Any]]:
        is_indexed = is_a(values, "pandas", "Series") or is_a(values, "pandas", "DataFrame")
        frame, names = with_column_names(values)
        if names:
            columns = [_cells(frame, name) for name in names]
        else:
            # A list could mix numbers and text, which NumPy would make all text.
            is_mixed = isinstance(values, list | tuple) and np.asarray(values).dtype.kind == "U"
            array: Any = np.ma.asarray(values, dtype=object if is_mixed else None)
            array = array.astype(object).filled(np.nan) if np.ma.is_masked(array) else array.data
            columns = list(array.T) if array.ndim == 2 and array.size else [array]
        if columns[0].shape != (rows,):
            raise ValueError(f"{keyword} must have shape ({rows},), not {np.shape(values)}")
        if is_indexed and self._index is not None and not values.index.equals(self._index):
            raise ValueError(
                f"{keyword} has another index than the table, so its rows may be other rows. "
                "Align it with .loc[table.index], or pass .to_numpy() if the order is right"
            )
        return columns


def with_column_names(table: Any) -> tuple[Any, list[Hashable]]:
    """The table, collected if it is lazy, and its names if it is a data frame."""
    if is_a(table, "pandas", "DataFrame"):
        return table, table.columns.tolist()
    if is_a(table, "pyarrow", "RecordBatch"):
        table = sys.modules["pyarrow"].Table.from_batches([table])
    if not hasattr(table, "collect") and not hasattr(table, "columns"):
        return table, []
    import narwhals.stable.v2 as nw

    frame = nw.from_native(table, pass_through=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return (
        (frame.to_native(), list(frame.columns)) if isinstance(frame, nw.DataFrame) else (table, [])
    )


def without_columns(frame: Any, names: list[Any]) -> Any:
    if not names:
        return frame
    if is_a(frame, "pandas", "DataFrame"):
        return frame.drop(columns=names)
    import narwhals.stable.v2 as nw

    return nw.from_native(frame).drop(list(dict.fromkeys(names))).to_native()


def _has_no_columns(values: Any) -> bool:
    if isinstance(values, list | tuple | Mapping):
        return not values
    return getattr(values, "shape", ())[-1:] == (0,)


def _heading(name: Hashable, column: Any) -> Heading:
    """Only the type tells that integers are categories."""
    declared = getattr(getattr(column, "dtype", None), "categories", None)
    return Heading(name, list(declared) if np.iterable(declared) else None)


def _cells(frame: Any, name: Any) -> NDArray[Any]:
    return np.asarray(frame[name])


def read_weights(keyword: str, columns: list[NDArray[Any]]) -> NDArray[np.float64]:
    rule = f"{keyword} must hold one finite, non-negative number for each row"
    if len(columns) != 1:
        raise ValueError(f"{rule}, not {len(columns)} columns")
    [cells] = columns
    if cells.dtype.kind == "O":
        read = [read_level(cell) for cell in cells]
        cells = np.array([np.nan if level is None else level for level in read])
    if cells.dtype.kind not in "biuf":
        raise ValueError(f"{rule}, not values of type {columns[0].dtype}")
    weights = cells.astype(np.float64)
    if (unusable := ~np.isfinite(weights) | (weights < 0)).any():
        raise ValueError(f"{rule}; row {unusable.argmax()} has {cells[unusable.argmax()]}")
    if not weights.any():
        raise ValueError(f"the {keyword.replace('_', ' ')}s are all zero")
    return weights


def read_labels(keyword: str, columns: list[NDArray[Any]]) -> NDArray[np.uint32]:
    """Numbers the combinations of labels in the order of their first rows."""
    codes = np.zeros(len(columns[0]), np.int64)
    for cells in columns:
        if cells.dtype.kind == "O":
            column = label_column(cells.tolist())
            missing = np.array([_is_missing(label) for label in column.labels])[column.codes]
            cells = column.codes
        else:
            missing = cells == "" if cells.dtype.kind == "U" else cells != cells
        if missing.any():
            raise ValueError(f"{keyword} is missing in row {missing.argmax()}; every row needs one")
        codes = numbered(codes * len(cells) + numbered(cells))
    return codes.astype(np.uint32)


def numbered(labels: NDArray[Any]) -> NDArray[np.int64]:
    """The distinct values as 0, 1, ..., in the order of their first appearance."""
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[codes]


def _is_missing(label: Any) -> bool:
    # pandas' NA cannot say whether it equals itself.
    return label is None or type(label).__name__ == "NAType" or bool(label != label)
