"""The names and categories of covariates, and their coding as numbers."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isingrs._tuning import FEW_CATEGORIES
from isingrs.variables.levels import Level
from isingrs.variables.names import listing

#: As the core takes them: real columns, each row's level of a further covariate, and their number.
Coded: TypeAlias = tuple[NDArray[np.float64], NDArray[np.uint32], int]

MAX_COLUMNS = 200
MAX_CATEGORIES = 100_000


@dataclass(frozen=True)
class CovariateCoding:
    """``categories`` is None for a real covariate. Otherwise each but the first has an indicator.

    The covariate with the most categories, if they are many, goes to the core as its levels.
    """

    names: tuple[Hashable, ...] = ()
    categories: tuple[tuple[Level, ...] | None, ...] = ()
    #: Whether users gave the names, which are else positions.
    is_named: bool = False

    def __post_init__(self) -> None:
        sizes = [len(own or ()) for own in self.categories]
        if max(sizes, default=0) > MAX_CATEGORIES:
            raise ValueError(
                f"covariate {self.names[sizes.index(max(sizes))]!r} has {max(sizes):,} "
                f"categories; the limit is {MAX_CATEGORIES:,}"
            )
        if (count := int((~self.is_level).sum())) > MAX_COLUMNS:
            raise ValueError(
                f"the covariates need {count:,} columns, beside the one with the most categories; "
                f"the limit is {MAX_COLUMNS}. Join two that have many categories into one"
            )

    @cached_property
    def widest(self) -> int | None:
        sizes = [len(own or ()) for own in self.categories]
        return sizes.index(max(sizes)) if max(sizes, default=0) > FEW_CATEGORIES else None

    @cached_property
    def owners(self) -> NDArray[np.intp]:
        """The covariate of each coded column."""
        widths = [1 if own is None else len(own) - 1 for own in self.categories]
        return np.arange(len(widths)).repeat(widths)

    @cached_property
    def is_level(self) -> NDArray[np.bool_]:
        """Which coded columns are indicators of the widest covariate."""
        return self.owners == (-1 if self.widest is None else self.widest)

    def labels(self) -> list[Hashable]:
        """Of the coded columns."""
        labels: list[Hashable] = []
        for name, own in zip(self.names, self.categories, strict=True):
            labels += [name] if own is None else [f"{name}={level}" for level in own[1:]]
        return labels

    def by_column(self, real: NDArray[Any], levels: NDArray[Any]) -> NDArray[np.float64]:
        """Along the last axis, from values for the core's real columns and for all its levels."""
        columns = np.empty((*real.shape[:-1], len(self.owners)))
        columns[..., ~self.is_level], columns[..., self.is_level] = real, levels[..., 1:]
        return columns

    def category(self, index: int, level: Level) -> int:
        """The position of a level among those of one covariate."""
        own = self.categories[index] or ()
        for key in (level, str(level)), (str(level).casefold(),):
            if found := [self._positions[index][k] for k in key if k in self._positions[index]]:
                return found[0]
        raise ValueError(
            f"covariate {self.names[index]!r} has the category {level!r}, which the fit did not "
            f"have. It knows {listing(own)}"
        )

    @cached_property
    def _positions(self) -> list[dict[Level, int]]:
        listed = [list(enumerate(own or ())) for own in self.categories]
        folded = [{str(level).casefold(): k for k, level in own} for own in listed]
        return [by | {level: k for k, level in own} for by, own in zip(folded, listed, strict=True)]

    def joined(self, other: Self) -> Self:
        """With the categories that only the other has."""
        theirs = [other.categories[k] for k in self.positions_in(other)]
        pairs = zip(self.categories, theirs, strict=True)
        joined = (own and tuple(dict.fromkeys(own + (more or ()))) for own, more in pairs)
        return type(self)(self.names, tuple(joined), self.is_named)

    def positions_in(self, other: Self) -> list[int]:
        """Of these covariates among as many others: by name if both have names."""
        if self.is_named and other.is_named and set(self.names) == set(other.names):
            return [other.names.index(name) for name in self.names]
        if (self.is_named and other.is_named) or len(self.names) != len(other.names):
            raise ValueError(
                f"the covariates are {listing(other.names)}, but should be {listing(self.names)}"
            )
        return list(range(len(self.names)))


@dataclass(frozen=True, eq=False)
class CovariateTable:
    """By row and covariate, a real value or the position of a category."""

    coding: CovariateCoding
    cells: NDArray[np.float64]

    @classmethod
    def checked(cls, coding: CovariateCoding, cells: NDArray[np.float64]) -> Self:
        for name, own, column in zip(coding.names, coding.categories, cells.T, strict=True):
            if own is not None and not np.isin(column, np.arange(len(own))).all():
                raise ValueError(f"covariate {name!r} has rows in none of its categories")
        return cls(coding, cells)

    def coded(self) -> Coded:
        coding, parts = self.coding, [self.cells[:, :0]]
        for index, own in enumerate(coding.categories):
            if index != coding.widest:
                column = self.cells[:, [index]]
                parts.append(column if own is None else column == np.arange(1, len(own)))
        if coding.widest is None:
            return np.hstack(parts), np.empty(0, np.uint32), 0
        count = len(coding.categories[coding.widest] or ())
        return np.hstack(parts), self.cells[:, coding.widest].astype(np.uint32), count

    @classmethod
    def decoded(cls, coding: CovariateCoding, coded: Coded) -> Self:
        (values, levels, _), owners = coded, coding.owners[~coding.is_level]
        cells = np.empty((len(values), len(coding.names)))
        for index, own in enumerate(coding.categories):
            part = values[:, owners == index]
            steps: Any = [1] if own is None else np.arange(1, len(own))
            cells[:, index] = levels if index == coding.widest else part @ steps
        return cls(coding, cells)

    def as_coded_in(self, fitted: CovariateCoding) -> Self:
        """In the order and with the categories of a fit."""
        if fitted == self.coding:
            return self
        order = fitted.positions_in(self.coding)
        cells = self.cells[:, order]
        for index, (place, wanted) in enumerate(zip(order, fitted.categories, strict=True)):
            own = self.coding.categories[place]
            if own is None and wanted is None:
                continue
            present, codes = np.unique(cells[:, index], return_inverse=True)
            levels: list[Any] = [own[int(k)] if own else _number(k) for k in present.tolist()]
            if wanted is not None:
                levels = [fitted.category(index, level) for level in levels]
            elif text := [level for level in levels if isinstance(level, str)]:
                raise ValueError(
                    f"covariate {fitted.names[index]!r} has {listing(text)}, but was fitted as "
                    "a number"
                )
            cells[:, index] = np.array(levels, float)[codes]
        return type(self)(fitted, cells)


def _number(value: float) -> float:
    return int(value) if value.is_integer() else value
