"""Tables and figures for the page."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from isingrs.plot.style import SERIES


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def reflow(page: str) -> str:
    """Wraps the paragraphs and list items, which the numbers have left ragged."""

    def wrap(block: re.Match[str]) -> str:
        indent = "  " if block[0].startswith("- ") else ""
        words = " ".join(block[0].split())
        return textwrap.fill(words, 100, subsequent_indent=indent, break_on_hyphens=False)

    return re.sub(r"^[^|#!\n].*(\n(?!- ).+)*", wrap, page, flags=re.MULTILINE)


@contextmanager
def panels(path: Path, count: int) -> Iterator[list[Axes]]:
    """Axes side by side, saved with the first one's legend below them."""
    figure = Figure(figsize=(4.2 * count if count > 1 else 6.4, 3.8), layout="constrained")
    row = list(figure.subplots(1, count, squeeze=False)[0])
    yield row
    for ax in row:
        ax.spines[["top", "right"]].set_visible(False)
    entries = row[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside lower center", ncols=count + 1, frameon=False, fontsize=9)
    figure.savefig(path, dpi=90, metadata={"Software": None}, pil_kwargs={"optimize": True})


def draw(ax: Axes, x: ArrayLike, curves: Mapping[str, ArrayLike]) -> None:
    for (label, y), colour, marker in zip(curves.items(), SERIES, "os^Dv<>", strict=False):
        ax.plot(x, np.array(y, dtype=float), color=colour, marker=marker, ms=4, label=label)


def span(values: ArrayLike, style: str = ",.3g") -> str:
    """The range of some numbers, in words."""
    return f"{np.nanmin(values):{style}} to {np.nanmax(values):{style}}"
