"""The look of every figure, and its way to SVG."""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import PercentFormatter

from genehive.errors import printable

Arguments = ParamSpec("Arguments")

# Okabe and Ito's colours, then three of Paul Tol's: all stay apart in colour blindness.
BLUE, ORANGE, SKY = "#0072b2", "#e69f00", "#56b4e9"
COLOURS = (BLUE, ORANGE, "#009e73", "#d55e00", "#cc79a7", SKY, "#332288", "#999933", "#882255")
INK, GREY, PALE = "#1c2430", "#7b8491", "#b4bbc5"
WIDE, HALF = 9.4, 4.6
"""The width in inches of a figure that fills the page, and of one that shares its row."""
THIS_PANEL: dict[str, Any] = {"color": ORANGE, "linestyle": "--", "linewidth": 1.2}

_STYLE = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "genehive",
}


def chart(draw: Callable[Arguments, Figure]) -> Callable[Arguments, str]:
    """Turn a function that draws a figure into one that returns it as SVG, in the house style."""

    @wraps(draw)
    def to_svg(*args: Arguments.args, **kwargs: Arguments.kwargs) -> str:
        text = io.StringIO()
        with matplotlib.style.context(_STYLE, after_reset=True), warnings.catch_warnings():
            # Text stays text in the SVG, so the reader's own fonts supply any script.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            # savefig would draw the figure twice.
            FigureCanvasSVG(draw(*args, **kwargs)).print_svg(text, metadata={"Date": None})
        return text.getvalue()

    return to_svg


def canvas(width: float = HALF, height: float = 3.4, **grid: Any) -> tuple[Figure, Any]:
    """Return a new figure and its axes. ``grid`` goes to ``Figure.subplots``."""
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(**grid)


def label(name: object, most: int = 24) -> str:
    """Make a user's name fit on an axis. Both ends stay, since names often differ only at one."""
    text = printable(name)
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def as_percent(axes: Axes, which: str) -> None:
    """Show shares as percentages on the ``"x"`` axis, the ``"y"`` axis or ``"xy"``."""
    for name in which:
        getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1, decimals=0))
