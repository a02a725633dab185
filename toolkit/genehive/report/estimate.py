"""Charts of the headline score, whatever the outcome."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from genehive.outcomes import Outcome
from genehive.report.charts import (
    BLUE,
    INK,
    ORANGE,
    PALE,
    RED,
    SKY,
    Axis,
    Boxes,
    Chart,
    Dots,
    Line,
    Mark,
    Plot,
    Rule,
    strokes,
)
from genehive.report.page import capital
from genehive.results.selection import SelectionRecord
from genehive.results.signal import before_cut_off
from genehive.validation.outer import CONTROLS

ROW = 28
"""The height of a named row."""
_BINS = np.linspace(0, 1, 51)


class Score(NamedTuple):
    name: str
    value: float
    colour: str
    interval: Sequence[float] | None = None


def score_axis(outcome: Outcome) -> Axis:
    return Axis(capital(outcome.label), limits=(0, 1.02), percent=outcome.shown(1).endswith("%"))


def score_plot(outcome: Outcome, scores: Sequence[Score], chance: float, title: str = "") -> Plot:
    """A row for each score, with its interval."""
    marks: list[Mark] = []
    for row, score in enumerate(scores):
        marks.append(Boxes(0, score.value, row - 0.32, row + 0.32, colour=score.colour))
        if score.interval:
            low, high = score.interval
            x = ([low, low, high], [high, low, high])
            y = np.array([[0, -1, -1], [0, 1, 1]]) / 7
            marks.append(Line(*strokes(x, (row + y[0], row + y[1])), colour=INK, width=1.5))
    marks.append(Rule("x", chance, name="chance"))
    names = Axis(names=tuple(score.name for score in scores))
    figures = [outcome.shown(score.value) for score in scores]
    return Plot(marks, score_axis(outcome), names, title, ROW * len(scores), figures)


def scores_chart(result: SelectionRecord, held_out: Mapping[str, Any]) -> Chart:
    """The held-out estimate beside the controls, and beside what else would explain it."""
    outcome = result.outcome
    ink = BLUE if result.signal == "shown" else RED
    scores = [Score("This selection", held_out[outcome.measure], ink, held_out["interval"])]
    if plain := held_out.get("without_cut_off"):
        scores.append(Score("Without cut-off", plain[outcome.measure], SKY, plain["interval"]))
    if result.cohorts and result.cohorts["adapted"] is not None:
        scores.append(
            Score(
                "After adapt",
                result.cohorts["adapted"],
                SKY,
                result.cohorts.get("adapted_interval"),
            )
        )
    if result.batches:
        scores.append(Score("On a new batch", result.batches[outcome.measure], SKY))
    for name, score in (result.controls or {}).items():
        scores.append(Score(capital(CONTROLS[name].removeprefix("the ")), score, PALE))
    return Chart([score_plot(outcome, scores, held_out["chance"])], wide=True)


def charts(result: SelectionRecord, held_out: Mapping[str, Any]) -> dict[str, Chart]:
    outcome, found = result.outcome, {"scores": scores_chart(result, held_out)}
    if len(curve := result.size_curve or []) > 1:
        sizes, scores = ([point[key] for point in curve] for key in ("size", outcome.measure))
        marks = [
            Rule("y", held_out["chance"], name="chance"),
            Rule("x", len(result.panel), colour=ORANGE, dash=1, name="this panel's size"),
            Line(sizes, scores),
            Dots(sizes, scores, size=5),
        ]
        plot = Plot(marks, Axis("Genes in the panel", whole=True), score_axis(outcome))
        found["size-curve"] = Chart([plot])
    if result.permutation:
        counts = np.histogram(result.permutation["scores"], _BINS)[0]
        marks = [
            Boxes(_BINS[:-1], _BINS[1:], 0, counts, colour=PALE, name="shuffled"),
            Rule(
                "x",
                before_cut_off(held_out)[outcome.measure],
                colour=BLUE,
                width=2,
                dash=0,
                name="real",
            ),
        ]
        shuffles = Axis("Shuffles", limits=(0, counts.max() * 1.05), whole=True)
        found["permutation"] = Chart([Plot(marks, score_axis(outcome), shuffles)])
    return found
