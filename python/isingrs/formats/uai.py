"""Models in the text format of the UAI inference competitions. State 0 is -1."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from isingrs.formats.files import PathLike, replacing
from isingrs.formats.parameters import Parameters

# The signs of (x_i x_j, x_i, x_j, 1) along a pair's table, in which the last variable runs fastest.
_SIGNS = np.array([[1, -1, -1, 1], [-1, -1, 1, 1], [-1, 1, -1, 1], [1, 1, 1, 1]]).T
# Beyond this, an exponential is infinite or has lost digits.
_MAX_LOG = 700
_FACTORS_AT_ONCE = 1 << 16


def read_text(path: Path) -> str:
    """The file without the comments that some programs write."""
    return re.sub("#.*", "", path.read_text("utf-8-sig"))


def read(path: Path) -> Parameters:
    words = read_text(path).split()
    if not words or words[0].upper() not in ("MARKOV", "BAYES"):
        found = f"it starts with {words[0][:20]!r}" if words else "it is empty"
        raise ValueError(f"a UAI model starts with MARKOV or BAYES, but {found}")
    try:
        numbers = np.array(words[1:], dtype=float)
    except ValueError as error:
        raise ValueError(f"it has a word that is not a number ({str(error)[:80]})") from error
    count, scopes, tables = _preamble(numbers)
    logs = _log_tables(tables, (scopes >= 0).sum(axis=1))
    couplings, *pulls, constants = (logs @ _SIGNS / 4).T
    # A variable that a factor lacks is -1, and has no pull.
    fields = np.bincount(scopes.T.ravel() + 1, np.concatenate(pulls), count + 1)[1:]
    is_pair = scopes[:, 0] >= 0
    low, high = np.sort(scopes[is_pair], axis=1).T
    _, first, pair = np.unique(low * count + high, return_index=True, return_inverse=True)
    order = np.argsort(first)
    edges = np.stack([low, high], axis=1)[first[order]]
    merged = np.bincount(pair, couplings[is_pair])[order]
    return Parameters(edges, merged.astype(float), fields.astype(float), float(constants.sum()))


def _preamble(numbers: NDArray[np.float64]) -> tuple[int, NDArray[np.int64], NDArray[np.float64]]:
    """The number of variables, each factor's scope padded in front with -1, and what follows."""
    stream: Iterator[float] = iter(numbers.data)

    def whole(what: str) -> int:
        number = next(stream, None)
        if number is None:
            raise ValueError(f"it is truncated: it ends before {what}")
        if not (number.is_integer() and number >= 0):
            raise ValueError(f"{what} must be a whole number, not {number:g}")
        return int(number)

    count = whole("the number of variables")
    if not count:
        raise ValueError("it has no variables")
    for variable in range(count):
        if (states := whole("a number of states")) != 2:
            raise ValueError(f"it is not binary: variable {variable} has {states} states")
    scopes: list[int] = []
    position = count + 2
    for factor in range(whole("the number of factors")):
        if (size := whole("the size of a scope")) > 2:
            raise ValueError(f"it is not pairwise: factor {factor} has {size} variables")
        first = whole("a variable of a scope") if size == 2 else -1
        last = whole("a variable of a scope") if size else -1
        if first >= count or last >= count:
            raise ValueError(f"factor {factor} has variable {max(first, last)}, of only {count}")
        if size == 2 and first == last:
            raise ValueError(f"factor {factor} has variable {first} twice")
        scopes += first, last
        position += size + 1
    return count, np.array(scopes, dtype=np.int64).reshape(-1, 2), numbers[position:]


def _log_tables(tables: NDArray[np.float64], sizes: NDArray[np.int64]) -> NDArray[np.float64]:
    """Four log-weights per factor; a smaller table is repeated."""
    lengths = 1 << sizes
    starts, expected = np.cumsum(lengths + 1) - lengths - 1, (lengths + 1).sum()
    present = starts < len(tables)
    for factor in np.flatnonzero(tables[starts[present]] != lengths[present])[:1]:
        raise ValueError(
            f"the table of factor {factor} should start with its length, {lengths[factor]}, "
            f"not with {tables[starts[factor]]:g}"
        )
    if len(tables) < expected:
        raise ValueError(f"it is truncated: its tables lack {expected - len(tables)} numbers")
    if len(tables) > expected:
        raise ValueError(f"it has {len(tables) - expected} numbers after its last table")
    weights = tables[starts[:, None] + 1 + np.arange(4) % lengths[:, None]]
    for factor, entry in np.argwhere(~(np.isfinite(weights) & (weights > 0)))[:1]:
        raise ValueError(
            f"factor {factor} has the entry {weights[factor, entry]:g}, but an Ising model gives "
            "every state a positive, finite weight"
        )
    return np.log(weights)


def write(path: PathLike, parameters: Parameters) -> None:
    edges, couplings, fields, offset = parameters
    count = len(fields)
    singles = np.outer(fields, [-1, 1]) + offset / count
    if max(np.abs(singles).max(), np.abs(couplings).max(initial=0)) > _MAX_LOG:
        raise ValueError(f"a UAI file holds e^J and e^h, so it cannot hold sizes above {_MAX_LOG}")
    sections = [
        ("1 {0}\n", np.arange(count)[:, None]),
        ("2 {0} {1}\n", edges),
        ("\n2\n{0} {1}\n", np.exp(singles)),
        ("\n4\n{0} {1} {1} {0}\n", np.exp(np.outer(couplings, [1, -1]))),
    ]
    with replacing(path) as file:
        file.write(f"MARKOV\n{count}\n{' '.join('2' * count)}\n{count + len(edges)}\n".encode())
        for pattern, rows in sections:
            for start in range(0, len(rows), _FACTORS_AT_ONCE):
                columns = rows[start : start + _FACTORS_AT_ONCE].T.tolist()
                words = (map(repr, column) for column in columns)
                file.write("".join(map(pattern.format, *words)).encode())
