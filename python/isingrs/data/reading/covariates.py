"""Reads covariates: which are numbers and which are categories."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from isingrs._tuning import FEW_CATEGORIES
from isingrs.data.reading.sources import label_column
from isingrs.variables import Variables, listing
from isingrs.variables.covariates import CovariateCoding, CovariateTable
from isingrs.variables.levels import Level, order_levels, read_level

_NUMBER_WITH_COMMAS = re.compile(r"[-+]?[\d.]+(,\d+)+(\.\d+)?")


class Heading(NamedTuple):
    """A column's name if it has one, and its categories if its type declares any."""

    name: Hashable = None
    declared: Sequence[Any] | None = None


def read_covariates(columns: list[NDArray[Any]], headings: list[Heading]) -> CovariateTable:
    given = [heading.name for heading in headings]
    named = Variables.named(len(given), None if None in given else given)
    cells, categories = np.empty((len(columns[0]), len(columns))), []
    for index, (name, column) in enumerate(zip(named.labels, columns, strict=True)):
        try:
            cells[:, index], own = _read(column, headings[index].declared)
        except (TypeError, ValueError) as error:
            raise type(error)(f"covariate {name!r} cannot be read: {error}") from None
        categories.append(own)
        if (unusable := ~np.isfinite(cells[:, index])).any():
            row = unusable.argmax()
            problem = "is missing" if np.isnan(cells[row, index]) else "is infinite"
            raise ValueError(
                f"covariate {name!r} {problem} in row {row}, and unusable in {unusable.sum():,} "
                "row(s) in all. Drop those rows, fill them in, or give them a category of their own"
            )
    coding = CovariateCoding(tuple(named.labels), tuple(categories), named.names is not None)
    return CovariateTable(coding, cells)


def _read(
    cells: NDArray[Any], declared: Sequence[Any] | None
) -> tuple[NDArray[Any], tuple[Level, ...] | None]:
    """Numbers, or positions among categories; NaN in a gap."""
    if declared is None and cells.dtype.kind in "biuf":
        return cells, None
    if declared is None and cells.dtype.kind in "mM":
        since = cells - np.datetime64(0, "D") if cells.dtype.kind == "M" else cells
        return since / np.timedelta64(1, "D"), None
    column = label_column(list(cells) if cells.dtype.kind in "mM" else cells.tolist())
    read = [read_level(label) for label in column.labels]
    words = [level for level in read if isinstance(level, str)]
    if declared is None:
        if not words:
            return np.array([np.nan if own is None else own for own in read])[column.codes], None
        _refuse_numbers(words, len(read) - len(words))
    levels = _spelled_alike(list(map(_category, column.labels, read, [declared] * len(read))))
    order = {_category(own, read_level(own), declared): k for k, own in enumerate(declared or ())}
    listed = sorted((own for own in set(levels) if own is not None), key=repr)
    known = tuple(sorted(order_levels(listed), key=lambda own: order.get(own, 0)))
    position = {level: index for index, level in enumerate(known)}
    return np.array([position.get(own, np.nan) for own in levels])[column.codes], known


def _category(label: Any, read: Level, declared: Sequence[Any] | None) -> Level:
    """Among categories, "1.10" is not "1.1", and a declared "NA" is a place."""
    is_text = isinstance(label, str) and (read is not None or declared is not None)
    if not is_text:
        return read
    text: str = unicodedata.normalize("NFKC", label).strip()
    return (text.removesuffix(".") if text[:-1].isalpha() else text) or None


def _refuse_numbers(words: list[str], numbers: int) -> None:
    """Numbers that one cell keeps from being read as such would each become a category."""
    if len(words) + numbers <= FEW_CATEGORIES:
        return
    if all(map(_NUMBER_WITH_COMMAS.fullmatch, words)):
        raise ValueError(f"it has numbers with commas, such as {words[0]!r}; convert them")
    if 4 * len(words) <= numbers:
        raise ValueError(
            f"it has numbers and also {listing(words)}. Replace that text, or make the column a "
            "pandas Categorical"
        )


def _spelled_alike(levels: list[Level]) -> list[Level]:
    """One spelling for "male", "Male" and "MALE", but not for the genotypes "aa" and "AA"."""
    spellings: dict[str, list[str]] = {}
    for level in levels:
        if isinstance(level, str):
            spellings.setdefault(level.casefold(), []).append(level)
    usual: dict[Level, Level] = {
        own: max(group)
        for word, group in spellings.items()
        if word.isalpha()
        and len(set(word)) > 1
        and set(group) <= {word, word.upper(), word.title()}
        for own in group
    }
    return [usual.get(level, level) for level in levels]
