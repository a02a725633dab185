"""A chart as plain data. ``svg`` draws it for the page, and ``figures`` for Matplotlib.

Importing Matplotlib and laying out its figures takes longer than a whole selection, so a run does
without it. Coordinates are sequences of numbers in the units of the axes; sizes are in pixels.
"""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from genehive.arrays import Floats

# Okabe and Ito's colours, then three of Paul Tol's: all stay apart in colour blindness.
BLUE, ORANGE, SKY, RED = "#0072b2", "#e69f00", "#56b4e9", "#d55e00"
COLOURS = (BLUE, ORANGE, "#009e73", RED, "#cc79a7", SKY, "#332288", "#999933", "#882255")
INK, GREY, PALE, WHITE = "#1c2430", "#7b8491", "#b4bbc5", "#ffffff"
DASHES = ((), (6, 3), (1.5, 2.5))
"""The patterns of ``dash`` 0, 1 and 2: solid, dashed and dotted."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Mark:
    """Something drawn. One with a ``name`` is listed in the legend."""

    colour: str = BLUE
    opacity: float = 1.0
    name: str = ""


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """Joins points. A NaN breaks it."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    width: float = 2.0
    dash: int = 0


@dataclass(frozen=True, eq=False)
class Rule(Mark):
    """A line across the whole plot, at this place on the axis."""

    axis: Literal["x", "y"]
    at: float
    _: KW_ONLY
    colour: str = INK
    width: float = 1.2
    dash: int = 2


@dataclass(frozen=True, eq=False)
class Dots(Mark):
    """``size`` is their diameter."""

    x: ArrayLike
    y: ArrayLike
    _: KW_ONLY
    size: float = 7.0


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """Shades from ``low`` to ``high``."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    _: KW_ONLY
    opacity: float = 0.18


@dataclass(frozen=True, eq=False)
class Boxes(Mark):
    """Rectangles: bars, or the cells of a heat map."""

    left: ArrayLike
    right: ArrayLike
    bottom: ArrayLike
    top: ArrayLike


@dataclass(frozen=True, eq=False)
class Texts(Mark):
    x: ArrayLike
    y: ArrayLike
    texts: list[str]
    _: KW_ONLY
    colour: str = INK
    align: Literal["left", "center", "right"] = "center"


@dataclass(frozen=True)
class Axis:
    """Without ``limits``, it spans the marks. Its ticks are round numbers, or else ``names``.

    Names stand at their ``places``, by default 0, 1 and so on, and run downward on a y axis.
    """

    title: str = ""
    _: KW_ONLY
    limits: tuple[float, float] | None = None
    percent: bool = False
    whole: bool = False
    hidden: bool = False
    names: tuple[str, ...] = ()
    places: tuple[float, ...] = ()


@dataclass(frozen=True)
class Plot:
    """Marks on a pair of axes, the later over the earlier.

    ``figures`` stand to its right, one for each name on the y axis.
    """

    marks: list[Mark]
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    title: str = ""
    height: float = 240
    figures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chart:
    """Plots in so many ``columns``, or half as many on a phone. A ``wide`` one fills the page."""

    plots: list[Plot]
    wide: bool = False
    columns: int = 1

    @property
    def legend(self) -> list[Mark]:
        named = {mark.name: mark for plot in self.plots for mark in plot.marks if mark.name}
        return list(named.values())


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def steps(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The corners of a staircase that holds each ``y`` until the next ``x``."""
    return np.repeat(np.asarray(x, float), 2)[1:], np.repeat(np.asarray(y, float), 2)[:-1]


def strokes(x: tuple[Any, Any], y: tuple[Any, Any]) -> tuple[Floats, Floats]:
    """The points of a ``Line`` of separate strokes, given their starts and their ends."""
    points = np.stack(np.broadcast_arrays(*x, np.nan, *y, np.nan), axis=-1).reshape(-1, 2, 3)
    return points[:, 0].ravel(), points[:, 1].ravel()


def cells(columns: ArrayLike, rows: ArrayLike, **look: Any) -> Boxes:
    """Unit squares around these points."""
    x, y = np.asarray(columns), np.asarray(rows)
    return Boxes(x - 0.5, x + 0.5, y - 0.5, y + 0.5, **look)


def outline(mark: Mark) -> tuple[Floats, Floats]:
    """A mark's points. For one with an area, there is a row of corners for each polygon."""
    match mark:
        case Line() | Dots() | Texts():
            x, y = _columns(mark.x, mark.y)
            return x, y
        case Band():
            x, low, high = _columns(mark.x, mark.low, mark.high)
            return np.r_[x, x[::-1]][None], np.r_[low, high[::-1]][None]
        case Boxes():
            left, right, bottom, top = _columns(mark.left, mark.right, mark.bottom, mark.top)
            return np.c_[left, right, right, left], np.c_[bottom, bottom, top, top]
        case Rule():
            at, nowhere = np.array([mark.at], float), np.array([np.nan])
            return (at, nowhere) if mark.axis == "x" else (nowhere, at)
    raise TypeError(f"{type(mark).__name__} is not a mark.")


def _columns(*given: ArrayLike) -> tuple[Floats, ...]:
    return np.broadcast_arrays(*(np.atleast_1d(np.asarray(each, float)) for each in given))
