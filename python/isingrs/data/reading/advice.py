"""Why a column cannot be read as two values, and what its owner can do about that."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from isingrs.variables import Variables, listing
from isingrs.variables.levels import Level, Levels, is_known_order, level_key, read_level

#: The numbers that surveys and statistics packages write for no answer.
_HIGH_CODES = (7, 8, 9, 66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999)
CODES = frozenset(sign * code for sign in (1, -1) for code in (*_HIGH_CODES, 99999))
_NO_ANSWER = re.compile(
    r"\bknow\b|unknown|refus|missing|declin|prefer not|no answer|not applic|not asked|skipped"
    r"|\b(un)?sure\b|^#|^(dk|unk|-+)$"
)
_SEPARATORS = {";": '";"', "\t": r'"\t"', ",": '","', "|": '"|"', " ": r'r"\s+"'}
# What pandas and polars call the columns under an empty cell of the header.
_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|")
# Most questionnaires have at most so many answers to a question.
SCALE = 11


class ColumnError(Exception):
    """A problem in one column of a group, raised before the column's name is at hand."""

    def __init__(self, column: int, problem: str, kind: type[Exception] = ValueError) -> None:
        self.column, self.problem, self.kind = column, problem, kind

    def named(self, variables: Variables, first: int) -> Exception:
        return self.kind(f"column {variables.labels[first + self.column]!r} {self.problem}")


@dataclass
class TooManyValues(ColumnError):
    """Of a column with so many ``rows``: its first distinct ``values``, their ``count``, and the
    value of its first row if no other has that."""

    column: int
    values: Sequence[Level]
    count: int
    rows: int
    heading: Level = None

    def named(self, variables: Variables, first: int) -> Exception:
        name, values = variables.labels[first + self.column], self.values
        shown = ", ".join(repr(value)[:40] for value in values[:6]) + ", ..." * (self.count > 6)
        return ValueError(
            f"column {name!r} has {self.count} distinct values ({shown}), but a variable can have "
            f"only two. {self._layout(variables, name) or self._remedy(name)}"
        )

    def _layout(self, variables: Variables, name: Hashable) -> str:
        """What went wrong in reading the file, if that shows."""
        if variables.count == 1 and (separator := wrong_separator(self.values)):
            return separator
        unnamed = [
            own for own in variables.labels if isinstance(own, str) and _UNNAMED.fullmatch(own)
        ]
        is_label = self.count == self.rows
        if len(unnamed) > variables.count // 2 or (
            isinstance(self.heading, str) and self.count == 3 and self.rows > 5
        ):
            return (
                "The header seems to be among the rows, as when a title row lies above it: read "
                "the file with header= or skiprows=. If that cell is no answer, use "
                "missing_values="
            )
        is_text = all(isinstance(value, str) for value in self.values)
        if is_label and is_text and variables.count > self.rows:
            return (
                "If it names the variables, the table is transposed: rows must be samples, so read "
                "it with index_col=0 and pass table.T. If it is an ID, drop it"
            )
        is_whole = not any(isinstance(value, float) for value in self.values)
        is_called_id = re.search(r"(^|[\W_])(?i:id)$|[a-z]I[Dd]$", str(name)) or name in unnamed
        if is_whole and (is_called_id or (is_label and self.rows > SCALE)):
            return "It looks like an ID: drop it, make it the index, or pass it as groups="
        return ""

    def _remedy(self, name: Hashable) -> str:
        codes = likely_codes(self.values) if self.count == len(self.values) else []
        rest = [value for value in self.values if value not in codes]
        advice = f"If {listing(codes)} means no answer, pass missing_values={codes}. " * bool(codes)
        if len(rest) <= 2:
            return f"{advice}Otherwise recode the column, or drop it"
        if any(isinstance(value, str) for value in rest):
            return (
                f"{advice}Recode it as two answers, make a column for each with get_dummies, name "
                "those that are no answer in missing_values=, or drop it"
            )
        is_scale = self.count - len(codes) <= SCALE and all(isinstance(v, int) for v in rest)
        return (
            f"{advice}It looks like {'an ordinal scale' if is_scale else 'a measurement'}: cut it "
            f"with binarize={{{name!r}: t}}, which reads values above t as +1, or drop it. If it "
            f"is a cause to allow for, pass covariates={name!r}"
        )


def likely_codes(values: Sequence[Level]) -> list[Any]:
    """Those among a column's distinct values that look as if they mean no answer."""
    texts = [value for value in values if isinstance(value, str)]
    numbers = sorted(value for value in values if isinstance(value, int | float))
    if numbers == [-1, 0, 1] and not texts:
        return [0]
    if len(numbers) >= 2:
        return [*stray_numbers(numbers, gap=2), *texts]
    codes = [text for text in texts if _NO_ANSWER.search(text.casefold())]
    if not codes and {0, 1} <= set(map(level_key, values)) and len(values) == 3:
        return [value for value in values if level_key(value) not in (0, 1)]
    return [*codes, *(number for number in numbers if number in CODES)]


def stray_numbers(values: Sequence[float], gap: int) -> list[Any]:
    """The usual codes among rising values, if they lie this far off a short scale of integers."""
    scale = [value for value in values if value not in CODES]
    if not scale or any(value != int(value) for value in scale):
        return []
    low, high = scale[0], scale[-1]
    while high + 1 in values:
        high += 1
    below, above = [v for v in values if v < low], [v for v in values if v > high]
    if high - low >= SCALE:
        return []
    return below * (low >= -1) + above * bool(above and above[-1] >= high + gap)


def wrong_separator(values: Sequence[Level]) -> str:
    """Advice for a table's only column, if its cells are whole lines of a file."""
    for mark, argument in _SEPARATORS.items():
        lines = [str(value).split(mark) for value in values]
        cells = (level_key(read_level(cell)) for line in lines for cell in line)
        # Commas and spaces also occur in labels.
        is_table = mark not in ", " or not any(isinstance(cell, str) for cell in cells)
        if min(map(len, lines)) > 1 + (mark == " ") and is_table:
            return (
                f"Its cells look like whole lines: read the file with the separator sep={argument}"
            )
    return ""


def refuse_codes_as_levels(levels: Sequence[Levels], variables: Variables) -> None:
    """A column of 0 and -9 among columns of 0 and 1 has one answer, and gaps."""
    codings = {pair: count for pair, count in Counter(levels).items() if None not in pair}
    suspects = {
        pair: codes[0]
        for pair in codings
        if len(codes := [own for own in pair if _is_code(own, pair)]) == 1
    }
    usual = max(codings, key=lambda pair: (codings[pair], pair not in suspects), default=())
    for index, pair in enumerate(levels if suspects.keys() - {usual} else ()):
        if pair in suspects and pair != usual and not variables.is_settled(index):
            name, code = variables.labels[index], suspects[pair]
            raise ValueError(
                f"column {name!r} has the values {listing(pair)}, where most have "
                f"{listing(usual)}. If {code!r} means no answer, pass missing_values=[{code!r}]; "
                f"if it is an answer, pass levels={{{name!r}: {pair}}}"
            )


def _is_code(value: Level, pair: Levels) -> bool:
    other = level_key(pair[1] if value == pair[0] else pair[0])
    if isinstance(value, str):
        return other in (0, 1) and bool(_NO_ANSWER.search(value.casefold()))
    return (value in CODES and other in (-1, 0, 1, 2)) or (value, other) == (-1, 0)


def guessed_columns(
    levels: Sequence[Levels], variables: Variables, declared: set[int]
) -> list[int]:
    """Those whose order rests on nothing but the alphabet."""
    unknown = {pair for pair in set(levels) if not is_known_order(pair)}
    columns = (index for index, pair in enumerate(levels if unknown else ()) if pair in unknown)
    return [index for index in columns if index not in declared and not variables.has_levels(index)]
