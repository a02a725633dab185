"""Draws a chart as SVG, with only paths and text, so that any editor shows it as a browser does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from unicodedata import east_asian_width

import numpy as np

from genehive.arrays import Floats
from genehive.errors import printable
from genehive.report.charts import (
    DASHES,
    GREY,
    INK,
    WHITE,
    Boxes,
    Chart,
    Dots,
    Line,
    Mark,
    Plot,
    Rule,
    Texts,
    outline,
)
from genehive.report.scales import Scale, scale_of, shortened

WIDE, HALF, PHONE = 920, 446, 350
"""The pixels across a chart that fills the page, one that shares its row, and one on a phone."""
FONT = 13
_LINE, _TICK, _GAP, _KEY = 18, 4, 16, 18
_LETTER = 0.6 * FONT
# Names beside a plot may take this share of the chart's width.
_ROOM_FOR_NAMES = 0.38
_SLANT = 0.71
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


@dataclass(frozen=True)
class _Frame:
    """A plot in its place."""

    plot: Plot
    x: Scale
    y: Scale
    left: float
    top: float
    width: float

    @property
    def bottom(self) -> float:
        return self.top + self.plot.height

    def across(self, values: Floats | Sequence[float]) -> Floats:
        return self.left + self.x.shares(values) * self.width

    def down(self, values: Floats | Sequence[float]) -> Floats:
        return self.bottom - self.y.shares(values) * self.plot.height


def natural_width(chart: Chart) -> int:
    return WIDE if chart.wide else HALF


def letters_for_names(width: float) -> int:
    return int(width * _ROOM_FOR_NAMES / _LETTER)


def to_svg(chart: Chart, width: int | None = None) -> str:
    """Text has the same size at any width."""
    width = width or natural_width(chart)
    parts, height = layout(chart, width)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, sans-serif" '
        f'font-size="{FONT}" fill="{INK}">\n<rect width="{width}" height="{height}" '
        f'fill="{WHITE}"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def layout(chart: Chart, width: int) -> tuple[list[str], int]:
    """Return the elements, and the height that they take."""
    columns = chart.columns if width > PHONE else max(1, chart.columns // 2)
    columns, letters = min(columns, len(chart.plots)), letters_for_names(width)
    parts, top = _legend(chart.legend, width)
    ys = [scale_of(plot, "y", plot.height, letters) for plot in chart.plots]
    # A plot goes without the y axis that its left neighbour shows already.
    labelled = [
        at % columns == 0 or (plot.y, ys[at]) != (chart.plots[at - 1].y, ys[at - 1])
        for at, plot in enumerate(chart.plots)
    ]
    needs = [
        shown * _left_margin(plot, y)
        for plot, y, shown in zip(chart.plots, ys, labelled, strict=True)
    ]
    margins = [max(_GAP, *needs[column::columns]) for column in range(columns)]
    right = _GAP + max((_width(text) for plot in chart.plots for text in plot.figures), default=0)
    inner = (width - sum(margins)) / columns - right
    for first in range(0, len(chart.plots), columns):
        row = chart.plots[first : first + columns]
        top += _LINE * any(plot.title for plot in row) + _LINE / 2
        ends = []
        for column, plot in enumerate(row):
            left = sum(margins[: column + 1]) + column * (inner + right)
            x = scale_of(plot, "x", inner, min(letters, letters_for_names(HALF)))
            frame = _Frame(plot, x, ys[first + column], left, top, inner)
            below, end = _x_axis(frame, width)
            parts += [*below, *(_mark(mark, frame) for mark in plot.marks)]
            parts += _y_axis(frame, margins[column], labelled[first + column])
            ends.append(end)
        top = max(ends) + _TICK
    return parts, round(top)


def crowded(scale: Scale, pixels: float) -> bool:
    """Whether the labels of an x axis would touch unless they slant."""
    widths = np.array([_width(label) for label in scale.labels])
    room = np.abs(np.diff(scale.shares(scale.ticks))) * pixels
    return bool(((widths[1:] + widths[:-1]) / 2 + _TICK > room).any())


def _legend(marks: list[Mark], width: int) -> tuple[list[str], float]:
    names = shortened([mark.name for mark in marks], int((width - 2 * _KEY) / _LETTER))
    parts, x, y = [], 0.0, _LINE / 2
    for mark, name in zip(marks, names, strict=True):
        length = _KEY + _TICK + _width(name)
        if x and x + length > width:
            x, y = 0.0, y + _LINE
        if isinstance(mark, Line | Rule):
            key = f"M{x:.1f} {y}h{_KEY}"
        elif isinstance(mark, Dots):
            key = f"M{x + _KEY / 2:.1f} {y}h.01"
        else:
            key = f"M{x:.1f} {y - 5}h{_KEY}v10h-{_KEY}z"
        parts += [_path(mark, key), _text(name, x + _KEY + _TICK, y, "left")]
        x += length + _GAP
    return parts, y + _LINE / 2 if marks else 0


def _left_margin(plot: Plot, y: Scale) -> float:
    return max(map(_width, y.labels), default=0) + 2 * _TICK + (_LINE + _TICK) * bool(plot.y.title)


def _x_axis(frame: _Frame, page: int) -> tuple[list[str], float]:
    """Return the axis and the plot's title, and how far down they reach."""
    plot, places, labels = frame.plot, frame.across(frame.x.ticks), frame.x.labels
    middle, y = frame.left + frame.width / 2, frame.bottom + _TICK + _LINE / 2
    parts = []
    if plot.title:
        [title] = shortened([plot.title], int((frame.width + _GAP) / _LETTER))
        parts.append(_text(title, middle, frame.top - _LINE * 0.7, more=' font-weight="bold"'))
    if not (plot.x.names or plot.x.hidden):
        ticks = "".join(f"M{x:.1f} {frame.bottom:.1f}v{_TICK}" for x in places)
        parts.append(_spine(f"M{frame.left:.1f} {frame.bottom:.1f}h{frame.width:.1f}{ticks}"))
    if plot.x.names and crowded(frame.x, frame.width):
        parts += [_text(label, x, y, "right", -45) for label, x in zip(labels, places, strict=True)]
        y += _SLANT * max(map(_width, labels)) + _LINE / 2
    elif labels:
        parts += [_text(label, x, y) for label, x in zip(labels, places, strict=True)]
        y += _LINE
    if plot.x.title:
        middle = min(middle, page - _width(plot.x.title) / 2)
        parts.append(_text(plot.x.title, middle, y))
        y += _LINE
    return parts, y - _LINE / 2


def _y_axis(frame: _Frame, margin: float, labelled: bool) -> Iterator[str]:
    axis, places = frame.plot.y, frame.down(frame.y.ticks)
    if not (axis.names or axis.hidden):
        ticks = "".join(f"M{frame.left:.1f} {y:.1f}h-{_TICK}" for y in places)
        yield _spine(f"M{frame.left:.1f} {frame.top:.1f}V{frame.bottom:.1f}{ticks}")
    for figure, y in zip(frame.plot.figures, places, strict=False):
        yield _text(figure, frame.left + frame.width + _GAP / 2, y, "left")
    if labelled:
        for label, y in zip(frame.y.labels, places, strict=True):
            yield _text(label, frame.left - 1.5 * _TICK, y, "right")
        if axis.title:
            middle = (frame.top + frame.bottom) / 2
            yield _text(axis.title, frame.left - margin + _LINE / 2, middle, turn=-90)


def _mark(mark: Mark, frame: _Frame) -> str:
    x, y = outline(mark)
    x, y = frame.across(x).round(1), frame.down(y).round(1)
    match mark:
        case Texts():
            places = zip(mark.texts, x, y, strict=True)
            written = "".join(_text(*each, mark.align) for each in places)
            return f'<g fill="{escape(mark.colour)}">{written}</g>'
        case Rule(axis="x"):
            return _path(mark, f"M{x[0]} {frame.top:.1f}V{frame.bottom:.1f}")
        case Rule():
            return _path(mark, f"M{frame.left:.1f} {y[0]}h{frame.width:.1f}")
        case Boxes():
            corners = np.c_[x[:, 0], y[:, 0], x[:, 2], y[:, 2]]
            boxes = corners[np.isfinite(corners).all(axis=1)].tolist()
            return _path(mark, "".join(f"M{a:g} {b:g}H{c:g}V{d:g}H{a:g}z" for a, b, c, d in boxes))
    known = np.isfinite(x + y).ravel()
    starts = np.ones_like(known) if isinstance(mark, Dots) else ~np.r_[False, known[:-1]]
    # A dot is a stroke of hardly any length, with round ends.
    end = "h.01" if isinstance(mark, Dots) else ""
    points = zip(*(each.ravel()[known].tolist() for each in (starts, x, y)), strict=True)
    return _path(mark, "".join(f"{'LM'[start]}{a:g} {b:g}{end}" for start, a, b in points))


def _path(mark: Mark, course: str) -> str:
    colour = escape(mark.colour)
    match mark:
        case Line() | Rule():
            look = f'fill="none" stroke="{colour}" stroke-width="{mark.width}"'
            look += f' stroke-dasharray="{" ".join(map(str, DASHES[mark.dash])) or "none"}"'
            look += ' stroke-linejoin="round"'
        case Dots():
            look = f'stroke="{colour}" stroke-width="{mark.size:.1f}" stroke-linecap="round"'
        case _:
            look = f'fill="{colour}"' + ' shape-rendering="crispEdges"' * isinstance(mark, Boxes)
    return f'<path d="{course}" {look} opacity="{mark.opacity:.2f}"/>'


def _spine(course: str) -> str:
    return f'<path d="{course}" fill="none" stroke="{GREY}"/>'


def _text(
    text: str, x: float, y: float, align: str = "center", turn: int = 0, more: str = ""
) -> str:
    """Write with the middle of the letters' height at ``y``."""
    more += f' transform="rotate({turn} {x:.1f} {y:.1f})"' if turn else ""
    place = f'x="{x:.1f}" y="{y + 0.35 * FONT:.1f}" text-anchor="{_ANCHORS[align]}"'
    return f"<text {place}{more}>{escape(printable(text))}</text>"


def _width(text: str) -> float:
    """A little more than the text takes in Arial."""

    def ems(letter: str) -> float:
        if letter in "mwMW%…@" or east_asian_width(letter) in "WF":
            return 1.0
        return 0.33 if letter in " .,:;'()-/iljtfrI" else 0.72 if letter.isupper() else 0.57

    return FONT * sum(map(ems, text))
