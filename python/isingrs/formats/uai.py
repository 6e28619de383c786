"""Models and evidence in the text formats of the UAI inference competitions. State 0 is -1."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from isingrs._tuning import FACTORS_AT_ONCE
from isingrs._utils.arguments import check_integer
from isingrs.formats.files import Parameters, PathLike, reading, replacing
from isingrs.variables import Variables
from isingrs.variables.edges import node_sums

# The signs of (x_i x_j, x_i, x_j, 1) along a pair's table, in which the last variable runs fastest.
_SIGNS = np.array([[1, -1, -1, 1], [-1, -1, 1, 1], [-1, 1, -1, 1], [1, 1, 1, 1]]).T
# Beyond this, an exponential is infinite or has lost digits.
_MAX_LOG = 700
# A field this strong leaves the other state a probability below 1e-21.
_CERTAIN = 25


def read_text(path: Path) -> str:
    """The file without the comments that some programs write."""
    return re.sub(r"(?m)#.*|^[ \t]*c\b.*", "", path.read_text("utf-8-sig"))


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
    logs, sides = _log_tables(tables, (scopes >= 0).sum(axis=1))
    couplings, *pulls, constants = (logs @ _SIGNS / 4).T
    # A variable that a factor lacks is -1, and has no pull.
    fields = np.bincount(scopes.T.ravel() + 1, np.concatenate(pulls), count + 1)[1:]
    is_pair = scopes[:, 0] >= 0
    low, high = np.sort(scopes[is_pair], axis=1).T
    _, first, pair = np.unique(low * count + high, return_index=True, return_inverse=True)
    order = np.argsort(first)
    edges = np.stack([low, high], axis=1)[first[order]]
    merged = np.bincount(pair, couplings[is_pair])[order]
    model = Parameters(edges, merged.astype(float), fields.astype(float), float(constants.sum()))
    return _with_fixed(model, scopes[sides != 0, 1], sides[sides != 0])


def _with_fixed(
    model: Parameters, variables: NDArray[np.int64], spins: NDArray[np.int64]
) -> Parameters:
    """With fields that hold these variables at these spins, whatever their neighbours do."""
    edges, couplings, fields, offset = model
    fixed = np.zeros(len(fields))
    fixed[variables] = spins
    for variable in variables[fixed[variables] != spins][:1]:
        raise ValueError(f"its tables give both states of variable {variable} the weight 0")
    pulls = fixed * (_CERTAIN + abs(fields) + node_sums(edges, abs(couplings), len(fields)))
    return Parameters(edges, couplings, fields + pulls, offset - float(abs(pulls).sum()))


def _preamble(numbers: NDArray[np.float64]) -> tuple[int, NDArray[np.int64], NDArray[np.float64]]:
    """The number of variables, each factor's scope padded in front with -1, and what follows."""

    def whole(position: int, what: str) -> int:
        if position >= len(numbers):
            raise ValueError(f"it is truncated: it ends before {what}")
        if not (numbers[position].is_integer() and numbers[position] >= 0):
            raise ValueError(f"{what} must be a whole number, not {numbers[position]:g}")
        return int(numbers[position])

    count = whole(0, "the number of variables")
    if not count:
        raise ValueError("it has no variables")
    for variable in np.flatnonzero(numbers[1 : count + 1] != 2)[:1]:
        states = whole(1 + variable, "a number of states")
        raise ValueError(f"it is not binary: variable {variable} has {states} states")
    # Where each scope's size stands, and then where the tables start.
    starts, values, steps = [count + 2], numbers.data, {0.0: 1, 1.0: 2, 2.0: 3}
    for factor in range(whole(count + 1, "the number of factors")):
        if (position := starts[-1]) >= len(values) or values[position] not in steps:
            size = whole(position, "the size of a scope")
            raise ValueError(f"it is not pairwise: factor {factor} has {size} variables")
        starts.append(position + steps[values[position]])
    whole(starts[-1] - 1, "a variable of a scope")
    bounds = np.array(starts)
    places = bounds[1:, None] - [2, 1]
    is_used = places > bounds[:-1, None]
    scopes = np.where(is_used, numbers[places], -1)
    is_known = (scopes >= 0) & (scopes < count) & (scopes == np.floor(scopes))
    for factor, end in np.argwhere(is_used & ~is_known)[:1]:
        variable = whole(places[factor, end], "a variable of a scope")
        raise ValueError(f"factor {factor} has variable {variable}, of only {count}")
    for factor in np.flatnonzero(is_used[:, 0] & (scopes[:, 0] == scopes[:, 1]))[:1]:
        raise ValueError(f"factor {factor} has variable {scopes[factor, 0]:.0f} twice")
    return count, scopes.astype(np.int64), numbers[starts[-1] :]


def _log_tables(
    tables: NDArray[np.float64], sizes: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Four log-weights per factor; a smaller table is repeated. A zero in the table of one variable
    takes the other entry's weight, and the second result has the spin that is left, or else 0."""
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
    sides = (sizes == 1) * ((weights[:, 0] == 0).astype(np.int64) - (weights[:, 1] == 0))
    weights[sides != 0] = weights[sides != 0, :2].sum(axis=1, keepdims=True)
    for factor, entry in np.argwhere(~(np.isfinite(weights) & (weights > 0)))[:1]:
        raise ValueError(
            f"factor {factor} has the entry {weights[factor, entry]:g}, but an Ising model gives "
            "every state a positive, finite weight"
        )
    return np.log(weights), sides


def write(path: PathLike, parameters: Parameters) -> None:
    edges, couplings, fields, offset = parameters
    count = len(fields)
    singles = np.outer(fields, [-1, 1]) + offset / count
    if max(np.abs(singles).max(), np.abs(couplings).max(initial=0)) > _MAX_LOG:
        raise ValueError(f"a UAI file holds e^J and e^h, so it cannot hold sizes above {_MAX_LOG}")
    pairs = np.exp(np.outer(couplings, [1, -1]))
    # Each section's pattern, its numbers, and the order in which the pattern takes their columns.
    sections = [
        ("1 %s\n", np.arange(count)[:, None], [0]),
        ("2 %s %s\n", edges, [0, 1]),
        ("\n2\n%s %s\n", np.exp(singles), [0, 1]),
        ("\n4\n%s %s %s %s\n", pairs, [0, 1, 1, 0]),
    ]
    with replacing(path) as file:
        file.write(f"MARKOV\n{count}\n{' '.join('2' * count)}\n{count + len(edges)}\n".encode())
        for pattern, rows, order in sections:
            for start in range(0, len(rows), FACTORS_AT_ONCE):
                part = rows[start : start + FACTORS_AT_ONCE]
                words = np.fromiter(map(repr, part.ravel().tolist()), object).reshape(part.shape)
                file.write((pattern * len(part) % tuple(words[:, order].flat)).encode())


class _HasVariables(Protocol):
    _variables: Variables


def read_uai_evidence(path: PathLike, *, sample: int | None = None) -> dict[int, int]:
    """Evidence as a mapping from indices to spins, ready for ``infer``.

    The file has a count and then pairs of a variable and its state. It may start with a number
    of such samples; if there are several, ``sample`` says which to read, from 0.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "rain.uai.evid")
    >>> _ = path.write_text("2 0 1 3 0")
    >>> read_uai_evidence(path)
    {0: 1, 3: -1}
    """
    with reading(path) as source:
        samples = _samples([line.split() for line in read_text(source).splitlines()])
        if sample is None and len(samples) > 1:
            raise ValueError(f"it has {len(samples)} samples of evidence; pick one with sample=")
        numbers = samples[check_integer("sample", sample or 0, 0, len(samples) - 1)]
        evidence: dict[int, int] = {}
        for variable, state in zip(numbers[::2], numbers[1::2], strict=True):
            if state > 1:
                raise ValueError(f"it is not binary: variable {variable} is in state {state}")
            if evidence.setdefault(variable, 2 * state - 1) != 2 * state - 1:
                raise ValueError(f"it gives two states for variable {variable}")
    return evidence


def _samples(lines: list[list[str]]) -> list[list[int]]:
    """The variables and states of each sample, in turn."""
    words = [word for line in lines for word in line]
    if not words:
        raise ValueError("it is empty; a file without evidence holds a 0")
    if others := [word for word in words if not word.isdecimal()]:
        raise ValueError(f"it has {others[0][:20]!r} where a whole number should be")
    count, *numbers = map(int, words)
    samples, position = [], 0
    while position < len(numbers):
        end = position + 1 + 2 * numbers[position]
        samples.append(numbers[position + 1 : end])
        position = end
    is_several = count > 0 and (len(samples), position) == (count, len(numbers))
    # Where the numbers fit both layouts, one sample to a line decides.
    by_lines = [len(line) for line in lines if line] == [1, *(len(s) + 1 for s in samples)]
    if len(numbers) == 2 * count and not (is_several and by_lines):
        return [numbers]
    if is_several:
        return samples
    raise ValueError(
        f"it is truncated or corrupt: the {len(numbers)} numbers after its first are neither "
        f"{count} pairs nor {count} samples"
    )


def write_uai_evidence(
    path: PathLike, evidence: Mapping[Any, Any], model: _HasVariables | None = None
) -> None:
    """Write evidence for a UAI model. Give the ``model`` if the evidence uses names or levels.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = pathlib.Path(folder.name, "rain.uai.evid")
    >>> write_uai_evidence(path, {0: +1, 3: -1})
    >>> path.read_text()
    '2 0 1 3 0\\n'
    """
    if model is None:
        what = "without the model, a variable"
        indices = [check_integer(what, variable, 0) for variable in evidence]
        variables = Variables(len(indices), tuple(evidence))
    else:
        variables = model._variables
        indices = list(range(variables.count))
    spins = zip(indices, variables.evidence(evidence).tolist(), strict=True)
    pairs = [f" {index} {int(spin > 0)}" for index, spin in spins if spin]
    with replacing(path) as file:
        file.write(f"{len(pairs)}{''.join(pairs)}\n".encode())
