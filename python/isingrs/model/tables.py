"""A result's data frames, which state their coding, and its compact HTML for notebooks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isingrs._utils.arguments import check_choice
from isingrs._utils.frames import data_frame
from isingrs.variables import Variables

_ROWS = 8


@dataclass(frozen=True)
class Coding:
    """What a coding calls its parameters, and its edge parameter for J = 1."""

    description: str
    edge: str
    node: str
    scale: float

    def node_values(self, fields: Any, expected_influence: Any) -> Any:
        """Its node parameters, from h and the sum of each variable's J."""
        return fields if self is SPIN else 2 * (fields - expected_influence)

    def table(self, columns: dict[str, Any], backend: str | None) -> Any:
        rows = len(next(iter(columns.values())))
        coding = self.description if rows else np.empty(0, str)
        return data_frame(columns | {"coding": coding}, backend)


SPIN = Coding("spin (-1/+1)", "coupling", "field", 1.0)
_CODINGS = {"spin": SPIN, "binary": Coding("binary (0/1)", "weight", "threshold", 4.0)}


def read_coding(name: str) -> Coding:
    return _CODINGS[check_choice("coding", name, _CODINGS)]


def label_column(variables: Variables, indices: NDArray[np.integer]) -> Any:
    """The variables' names, as text unless they are all integers."""
    if variables.names is None:
        return indices
    if all(isinstance(name, int) for name in variables.names):
        return np.array(variables.names)[indices]
    return np.array([str(name) for name in variables.names])[indices]


def edge_columns(variables: Variables, edges: NDArray[np.int64]) -> dict[str, Any]:
    return _ends(variables, ("source", "target"), edges.T)


def node_column(variables: Variables) -> dict[str, Any]:
    return _ends(variables, ("variable",), np.arange(variables.count)[None])


def _ends(
    variables: Variables, titles: Sequence[str], indices: NDArray[np.int64]
) -> dict[str, Any]:
    """Columns of names, and of the value that is +1 unless that goes without saying."""
    columns = dict(zip(titles, label_column(variables, indices), strict=True))
    if uppers := variables.upper_levels():
        columns |= {
            f"{t}_level": own for t, own in zip(titles, np.array(uppers)[indices], strict=True)
        }
    return columns


def card(title: str, columns: Mapping[str, Sequence[Any]], note: str = "") -> str:
    """A title over a small table. The classes keep MathJax off users' dollar signs."""
    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    rows = zip(*columns.values(), strict=True)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" if body else ""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><strong>{escape(title)}</strong>'
        f"{table}<div><small>{escape(note)}</small></div></div>"
    )


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"<td>{value:.3g}</td>"
    return f'<td style="text-align: left; white-space: pre-wrap">{escape(str(value))}</td>'


def edge_card(
    title: str,
    variables: Variables,
    edges: NDArray[np.int64],
    order: NDArray[np.intp],
    columns: Mapping[str, NDArray[np.float64]],
    note: str = "",
) -> str:
    """A card of the first few edges in ``order``."""
    shown = order[:_ROWS]
    uppers = variables.upper_levels()
    source, target = (
        [f"{variables.labels[k]} (+1: {uppers[k]})" if uppers else variables.labels[k] for k in end]
        for end in edges[shown].T.tolist()
    )
    values = {name: column[shown].tolist() for name, column in columns.items()}
    rest = f"{len(shown)} of {len(order):,} edges; edge_table() has all. " * (len(order) > _ROWS)
    return card(title, {"source": source, "target": target} | values, rest + note)
