"""The package's own model file: a zip archive of one JSON header and three NumPy arrays."""

import io
import tokenize
import zipfile
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs._utils.arguments import check_number
from isingrs.formats.files import DAMAGE, Parameters, PathLike, replacing, too_new
from isingrs.formats.names import from_json, least_version, read_variables, to_json
from isingrs.variables import Variables

VERSION = 2

_FORMAT = "isingrs model"
_HEADER = "model.json"
# NumPy parses an array's header as Python.
_DAMAGE = (zipfile.BadZipFile, zlib.error, SyntaxError, tokenize.TokenError, *DAMAGE)
_ARRAYS = {"edges.npy": "<u4", "couplings.npy": "<f8", "fields.npy": "<f8"}


def write(path: PathLike, parameters: Parameters, variables: Variables) -> None:
    version = least_version(variables)
    text = to_json(
        {"format": _FORMAT, "version": version, "offset": parameters.offset}, variables, version
    )
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        # A bare ZipInfo has a fixed date, so that one model always gives the same bytes.
        archive.writestr(zipfile.ZipInfo(_HEADER), text)
        for (name, dtype), array in zip(_ARRAYS.items(), parameters[:3], strict=True):
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array, dtype), (1, 0))


def read(content: bytes) -> tuple[Parameters, Variables]:
    if not content.startswith(b"PK"):
        cause = "is not an isingrs model file (UAI files go to from_uai)" if content else "is empty"
        raise ValueError(f"it {cause}")
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        header = from_json(archive.read(_HEADER)) if _HEADER in archive.namelist() else {}
        is_model = header.get("format") == _FORMAT
        if is_model and header["version"] <= VERSION:
            edges, couplings, fields = (_array(archive.read(n), t) for n, t in _ARRAYS.items())
            if (edges.shape[1:], couplings.ndim, fields.ndim) != ((2,), 1, 1) or not fields.size:
                raise ValueError("its arrays have the wrong shapes")
            offset = check_number("the offset", header["offset"])
            parameters = Parameters(edges.astype(np.int64), couplings, fields, offset)
            return parameters, read_variables(header, len(fields), header["version"])
    except _DAMAGE as error:
        raise ValueError(f"it is truncated or corrupt ({error})") from error
    if not is_model:
        raise ValueError("it is a zip archive, but not an isingrs model file")
    raise too_new(header["version"], VERSION)


def _array(content: bytes, dtype: str) -> NDArray[Any]:
    """Unlike `numpy.load`, this allocates nothing on the word of the array's header."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_column, found = np.lib.format.read_array_header_1_0(stream)
    if found != np.dtype(dtype):
        raise ValueError(f"an array has the type {found}")
    values = np.frombuffer(content, dtype, offset=stream.tell())
    return values.reshape(shape, order="F" if by_column else "C")
