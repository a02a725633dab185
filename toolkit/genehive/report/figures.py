"""Draws a chart as a Matplotlib figure, for those who want to restyle it or save it otherwise."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from genehive.errors import printable
from genehive.report.charts import (
    DASHES,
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
from genehive.report.scales import scale_of, shortened
from genehive.report.stored import load_charts
from genehive.report.svg import FONT, WIDE, crowded, layout, letters_for_names, natural_width

_PIXELS_AN_INCH, _POINTS_A_PIXEL = 96, 0.75
_PRINT_DPI = 300
# Matplotlib's font is wider than the page's.
_FONT_POINTS = 0.9 * FONT * _POINTS_A_PIXEL
_STYLE: dict[Any, Any] = {
    "font.size": _FONT_POINTS,
    "axes.titlesize": _FONT_POINTS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.scale_dashes": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # which journals ask for, as it keeps text editable
}


class Figures(Mapping[str, Figure]):
    """The figures of the report in any command's folder. Each is drawn when it is asked for."""

    def __init__(self, folder: str | os.PathLike[str] | Mapping[str, Chart]) -> None:
        self._charts = folder if isinstance(folder, Mapping) else load_charts(Path(folder))

    def __getitem__(self, name: str) -> Figure:
        return to_figure(self._charts[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __len__(self) -> int:
        return len(self._charts)

    def __repr__(self) -> str:
        return f"<figures: {', '.join(self)}>"


def to_figure(chart: Chart) -> Figure:
    width = natural_width(chart)
    columns = min(chart.columns, len(chart.plots))
    heights = [plot.height for plot in chart.plots[::columns]]
    size = np.array([width, layout(chart, width)[1]]) / _PIXELS_AN_INCH
    with rc_context(_STYLE):
        figure = Figure(tuple(size), layout="constrained")
        grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
        named: dict[str, Any] = {}
        for at, plot in enumerate(chart.plots):
            axes = figure.add_subplot(grid[at])
            named |= {mark.name: _mark(mark, axes) for mark in plot.marks}
            _axes(plot, axes, width / columns, letters_for_names(width))
            if at % columns and plot.y.names and plot.y == chart.plots[at - 1].y:
                axes.set(yticks=[], ylabel="")
        named.pop("", None)
        if named:
            names = shortened(list(named), letters_for_names(WIDE))
            across = max(1, int(width / (FONT * (4 + 0.55 * max(map(len, names))))))
            figure.legend(
                named.values(), names, loc="outside upper left", ncols=across, frameon=False
            )
    return figure


def save_figures(charts: Mapping[str, Chart], folder: Path, formats: Sequence[str]) -> None:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
        for name, chart in charts.items():
            figure = to_figure(chart)
            for suffix in formats:
                figure.savefig(folder / f"{name}.{suffix}", dpi=_PRINT_DPI)


def _axes(plot: Plot, axes: Axes, width: float, letters: int) -> None:
    x, y = scale_of(plot, "x", width, letters), scale_of(plot, "y", plot.height, letters)
    slant: dict[str, Any] = {}
    if plot.x.names and crowded(x, width / 2):
        slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(x.ticks, x.labels, **slant)
    axes.set_yticks(y.ticks, y.labels)
    axes.set(xlim=(x.start, x.end), xlabel=printable(plot.x.title))
    axes.set(ylim=(y.start, y.end), ylabel=printable(plot.y.title))
    axes.set_title(shortened([plot.title], int(width / _FONT_POINTS))[0], weight="bold")
    for figure, place in zip(plot.figures, y.ticks, strict=False):
        axes.text(1.01, place, figure, transform=axes.get_yaxis_transform(), va="center")
    for axis, spine, ticks in ((plot.x, "bottom", axes.xaxis), (plot.y, "left", axes.yaxis)):
        if axis.names or axis.hidden:
            axes.spines[spine].set_visible(False)
            ticks.set_tick_params(length=0)


def _mark(mark: Mark, axes: Axes) -> Artist | None:
    x, y = outline(mark)
    look: dict[str, Any] = {"color": mark.colour, "alpha": mark.opacity, "zorder": 2}
    if isinstance(mark, Line | Rule):
        look["linewidth"] = mark.width * _POINTS_A_PIXEL
        look["linestyle"] = (0, DASHES[mark.dash]) if mark.dash else "-"
    match mark:
        case Line():
            return axes.plot(x, y, **look)[0]
        case Rule():
            return (axes.axvline if mark.axis == "x" else axes.axhline)(mark.at, **look)
        case Dots():
            size = mark.size * _POINTS_A_PIXEL
            return axes.plot(x, y, "o", ms=size, mew=0, clip_on=False, **look)[0]
        case Texts():
            for text, across, up in zip(mark.texts, x, y, strict=True):
                axes.text(across, up, printable(text), ha=mark.align, va="center", **look)
            return None
    smooth = not isinstance(mark, Boxes)
    areas = PolyCollection(list(np.dstack([x, y])), linewidth=0, antialiased=smooth, **look)
    return axes.add_collection(areas)
