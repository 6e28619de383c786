"""The file of packed samples: a JSON header, then the bits as they lie in memory, then a CRC."""

import struct
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs import _core
from isingrs._tuning import BYTES_AT_ONCE
from isingrs._utils.arguments import check_flag, check_integer
from isingrs.formats.files import DAMAGE, PathLike, reading, replacing, too_new
from isingrs.formats.names import from_json, least_version, read_coding, read_variables, to_json
from isingrs.variables import Variables
from isingrs.variables.covariates import CovariateTable

VERSION = 2

_MAGIC = b"\x89ISINGRS-SAMPLES"
# The magic bytes, the version, and the lengths of the header and of the whole file.
_START = struct.Struct(f"<{len(_MAGIC)}sQQQ")
_CHECKSUM = struct.Struct("<I")
_BLOCK_BYTES = 64
# What describes the rows, in the order of the file: its flag in the header, keyword and type.
# Version 1 has only the first, and is written for a table that needs no more.
_ARRAYS = (
    ("weights", "sample_weight", "<u8"),
    ("fractions", "sample_weight", "<f8"),
    ("survey_weights", "survey_weight", "<f8"),
    ("groups", "groups", "<u8"),
)
_Arrays = Mapping[str, NDArray[Any]]


def write(
    path: PathLike,
    samples: _core.Samples,
    variables: Variables,
    arrays: _Arrays,
    covariates: CovariateTable | None,
) -> None:
    checksum = 0
    with replacing(path) as file:
        for piece in _pieces(samples, variables, arrays, covariates):
            file.write(piece)
            checksum = zlib.crc32(piece, checksum)
        file.write(_CHECKSUM.pack(checksum))


def _pieces(
    samples: _core.Samples, variables: Variables, arrays: _Arrays, covariates: CovariateTable | None
) -> Iterator[bytes | memoryview]:
    rows, columns = samples.shape
    stored = {
        flag: arrays[keyword].astype(dtype)
        for flag, keyword, dtype in _ARRAYS
        if keyword in arrays and (arrays[keyword].dtype.kind == "f") == ("f" in dtype)
    }
    version = VERSION if stored.keys() - {"weights"} or covariates else least_version(variables)
    flags = {"mask": samples.has_missing} | {flag: flag in stored for flag, *_ in _known(version)}
    facts: dict[str, Any] = {"rows": rows, "columns": columns, **flags}
    if covariates:
        facts["covariates"] = asdict(covariates.coding)
        stored |= {str(k): own.astype("<f8") for k, own in enumerate(covariates.cells.T)}
    header = to_json(facts, variables, version)
    header += " " * (-(_START.size + len(header)) % _BLOCK_BYTES)
    size = _offsets(len(header), rows, columns, flags["mask"], len(stored))[-1] + _CHECKSUM.size
    yield _START.pack(_MAGIC, version, len(header), size) + header.encode()
    step = max(1, BYTES_AT_ONCE // _column_bytes(rows))
    for mask in [False, True] if samples.has_missing else [False]:
        for start in range(0, columns, step):
            yield samples.words(start, start + step, mask=mask).data
    yield from (array.data for array in stored.values())


def _known(version: int) -> tuple[tuple[str, str, str], ...]:
    return _ARRAYS if version > 1 else _ARRAYS[:1]


def read(
    path: PathLike, mmap: bool, runner: _core.Runner
) -> tuple[_core.Samples, Variables, dict[str, Any]]:
    """The table without weights, and what describes its rows, by keyword."""
    with reading(path) as source:
        version, text, size = _verified_header(source)
        try:
            header = from_json(text)
            rows, columns = (check_integer(key, header[key], 1) for key in ("rows", "columns"))
            has_mask = check_flag("mask", header["mask"])
            stored = [own for flag, *own in _known(version) if check_flag(flag, header[flag])]
            coding = read_coding(header["covariates"]) if "covariates" in header else None
            count = len(stored) + len(coding.names if coding else ())
            values, mask, first, end = _offsets(len(text), rows, columns, has_mask, count)
            if end + _CHECKSUM.size != size:
                raise ValueError("its shape does not match its length")
            variables = read_variables(header, columns, version)
        except DAMAGE as error:
            raise ValueError(f"its header is corrupt ({error})") from error
        seen = mask if has_mask else None
        samples = _core.Samples.open(runner, source, rows, columns, values, seen, mmap)
        arrays: dict[str, Any] = {
            keyword: np.fromfile(source, dtype, rows, offset=first + 8 * rows * k)
            for k, (keyword, dtype) in enumerate(stored)
        }
        if coding:
            cells = np.fromfile(
                source, "<f8", rows * len(coding.names), offset=end - 8 * rows * len(coding.names)
            )
            arrays["covariates"] = CovariateTable.checked(coding, cells.reshape(-1, rows).T)
        return samples, variables, arrays


def _verified_header(source: Path) -> tuple[int, bytes, int]:
    """The version, the header and the file's length, once that and the checksum are right."""
    with source.open("rb") as file:
        start = file.read(_START.size)
        if not _MAGIC.startswith(start[: len(_MAGIC)]):
            raise ValueError("it is not a file of packed samples; read tables with pandas or NumPy")
        if len(start) < _START.size:
            raise ValueError("it is truncated")
        _, version, header_size, size = _START.unpack(start)
        if version > VERSION:
            raise too_new(version, VERSION)
        if (found := source.stat().st_size) != size or header_size > size:
            cause = "truncated" if found < size else "corrupt"
            raise ValueError(f"it is {cause}: it has {found:,} bytes and should have {size:,}")
        checksum, end = zlib.crc32(start), size - _CHECKSUM.size
        for position in range(_START.size, end, BYTES_AT_ONCE):
            checksum = zlib.crc32(file.read(min(BYTES_AT_ONCE, end - position)), checksum)
        if file.read() != _CHECKSUM.pack(checksum):
            raise ValueError("it is corrupt: its checksum is wrong")
        file.seek(_START.size)
        return version, file.read(header_size), size


def _column_bytes(rows: int) -> int:
    return -(-rows // (8 * _BLOCK_BYTES)) * _BLOCK_BYTES


def _offsets(
    header_size: int, rows: int, columns: int, has_mask: bool, arrays: int
) -> tuple[int, int, int, int]:
    """Where the values, the mask, the arrays and the checksum start."""
    values, matrix = _START.size + header_size, columns * _column_bytes(rows)
    first = values + matrix * (1 + has_mask)
    return values, values + matrix, first, first + 8 * rows * arrays
