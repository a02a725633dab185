"""The range and the ticks of an axis, and names cut to fit beside it."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np

from genehive.arrays import Floats
from genehive.errors import printable
from genehive.report.charts import Axis, Plot, outline

_PIXELS_A_TICK = {"x": 70, "y": 42}
_PADDING = 0.04
_ROUND_STEPS = (0.5, 1, 2, 5, 10)


class Scale(NamedTuple):
    """An axis from ``start``, its left or lower end, to ``end``."""

    start: float
    end: float
    ticks: list[float]
    labels: list[str]

    def shares(self, values: Floats | Sequence[float]) -> Floats:
        """How far along the axis the values lie, from 0 to 1."""
        return (np.asarray(values) - self.start) / (self.end - self.start)


def scale_of(plot: Plot, which: Literal["x", "y"], pixels: float, letters: int) -> Scale:
    """Fit an axis to about so many pixels, with names of at most so many letters."""
    axis: Axis = getattr(plot, which)
    if axis.names:
        ticks = list(axis.places or range(len(axis.names)))
        ends = axis.limits or (min(ticks) - 0.5, max(ticks) + 0.5)
        start, end = ends if which == "x" else ends[::-1]
        return Scale(start, end, ticks, shortened(axis.names, letters))
    start, end = axis.limits or _span(plot, which)
    if axis.hidden:
        return Scale(start, end, [], [])
    most = max(2, pixels / _PIXELS_A_TICK[which])
    low, high = sorted((start, end))
    ticks = _round_ticks(low, high, most, axis.whole)
    gaps = np.diff(ticks) if ticks[1:] else [1.0]
    digits = max(0, math.ceil(-math.log10(gaps[0] * (100 if axis.percent else 1)) - 1e-6))
    labels = [f"{tick:,.{digits}{'%' if axis.percent else 'f'}}" for tick in ticks]
    return Scale(start, end, ticks, labels)


def shortened(names: Sequence[str], most: int) -> list[str]:
    """Cut names to about ``most`` letters, keeping the part that tells each from the others."""
    texts = [printable(name) for name in names]
    distinct = sorted(set(texts))
    short: dict[str, str] = {}
    for at, text in enumerate(distinct):
        others = distinct[max(0, at - 1) : at] + distinct[at + 1 : at + 2]
        shared = max((_shared_start(text, other) for other in others), default=0)
        cut = _cut(text, shared, most)
        short[text] = f"{cut} ({at + 1})" if cut in short.values() else cut
    return [short[text] for text in texts]


def _shared_start(first: str, second: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second)))


def _cut(text: str, shared: int, most: int) -> str:
    if len(text) <= most:
        return text
    head = most // 3
    if shared < most - head:
        return f"{text[: most - 1]}…"
    room = most - head - 1
    start = min(max(text.rfind(" ", 0, shared + 1) + 1, shared - room // 2), len(text) - room)
    rest = text[start:]
    return f"{text[:head]}…{rest if len(rest) <= room else rest[: room - 1] + '…'}"


def _span(plot: Plot, which: str) -> tuple[float, float]:
    values = np.concatenate(
        [[], *(outline(mark)["xy".index(which)].ravel() for mark in plot.marks)]
    )
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    flat = math.isclose(low, high, rel_tol=1e-9, abs_tol=1e-12)
    padding = max(abs(low) * _PADDING, 0.5) if flat else (high - low) * _PADDING
    return float(low - padding), float(high + padding)


def _round_ticks(low: float, high: float, most: float, whole: bool) -> list[float]:
    least = (high - low) / (most + 1)
    unit = 10.0 ** math.floor(math.log10(least))
    widest = next(each for each in _ROUND_STEPS if each * unit >= least)
    for step in (max(each * unit, whole) for each in _ROUND_STEPS[::-1] if each <= widest):
        first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        if last > first:
            break
    return [multiple * step for multiple in range(first, last + 1)]
