"""What all figures share: their Axes, their colours, and text that stays as typed."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under colour blindness.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
SERIES = (BLUE, VERMILION, GREEN, PURPLE, "#E69F00", "#56B4E9", "#000000")
INK, GREY, PALE = "#222222", "#8C8C8C", "#D9D9D9"

#: Past this many marks, a layer is saved as an image even in a vector file.
MANY = 5000

#: Keywords for any text that holds a user's words, so that ``$`` starts no formula.
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes(ax: "Axes | None", size: tuple[float, float] = (5.5, 4.0)) -> "Axes":
    """The user's Axes, or those of a new figure of ``size`` inches."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("figures need matplotlib: pip install 'isingrs[plot]'") from error
    ax = pyplot.figure(figsize=size, layout="compressed").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax
