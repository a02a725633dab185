"""A comparison's page: scores, panels, differences, ranks and overlap."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from genehive.report.charts import (
    GREY,
    INK,
    Axis,
    Chart,
    Dots,
    Line,
    Mark,
    Plot,
    colour,
    strokes,
)
from genehive.report.estimate import ROW, Score, score_plot
from genehive.report.page import write_page
from genehive.report.sections import Section
from genehive.report.tone import Tone, tone_of
from genehive.results.comparison import Comparison
from genehive.results.genes import Expression
from genehive.results.signal import signal_of

_WORST_FIRST = ("bad", "weak", "plain", "good")


def write_report(result: Comparison, folder: Path, *, figures: Sequence[str] = ()) -> None:
    sections = []
    if result.results:
        charts = {"scores": _scores(result)} if result.validation else {}
        names: dict[str, dict[str, str]] = {data: {} for data in result.data}
        for row in result.panel_rows:
            symbols = dict(zip(row["panel"], row["symbols"], strict=True))
            names[row["data"]] |= Expression.named(symbols)
        sections += [
            Section("scores", "Side by side", "side_by_side.html", charts),
            Section("panels", "The panels", "panels.html", values={"names": names}),
        ]
    if result.difference_rows:
        charts = {"ranks": _critical_difference(result.ranks)} if result.ranks else {}
        sections.append(Section("differences", "Could it be chance?", "differences.html", charts))
    sections.append(Section("data", "The data", "data_sets.html", values={"sets": result.data}))
    write_page(folder, "comparison.html", result, sections, figures=figures, tone=_tone(result))


def _tone(result: Comparison) -> Tone:
    """That of the best method, on the data set where it is worst."""
    if result.failed:
        return Tone("bad", "Some fits failed")

    def place(tone: Tone) -> int:
        return _WORST_FIRST.index(tone.look)

    by_data: dict[str, list[Tone]] = {}
    for row in result.results:
        by_data.setdefault(row["data"], []).append(tone_of(result.outcome, row, signal_of(row)))
    worst = min((max(tones, key=place) for tones in by_data.values()), key=place)
    if worst.look == "good" or not result.validation or len(by_data) == 1:
        return worst.as_warning()
    return Tone("weak", f"{worst.label}, on at least one data set")


def _scores(result: Comparison) -> Chart:
    outcome, methods, plots = result.outcome, list(result.methods), []
    for data in result.data:
        tested = {row["method"]: row["held_out"] for row in result.results if row["data"] == data}
        scores = [
            Score(name, figures[outcome.measure], colour(methods.index(name)), figures["interval"])
            for name, figures in tested.items()
        ]
        if scores:
            scores.sort(key=lambda score: -score.value)
            plots.append(score_plot(outcome, scores, tested[scores[0].name]["chance"], data))
    return Chart(plots, wide=True)


def _critical_difference(ranks: Mapping[str, Any]) -> Chart:
    """Each method's mean rank, above a bar for each run of methods that cannot be told apart."""
    means, reach = ranks["mean_ranks"], ranks["critical_difference"]
    order = sorted(means, key=means.get)
    values = [means[name] for name in order]
    ends = {max(v for v in values if v - start <= reach): start for start in reversed(values)}
    bars = sorted((start, end) for end, start in ends.items() if start < end)
    foot = len(order) + 0.5 * len(bars)
    stems = strokes((values, values), (range(len(order)), foot))
    marks: list[Mark] = [Line(*stems, colour=GREY, width=0.8)]
    for row, name in enumerate(order):
        marks.append(Dots(means[name], row, colour=colour(list(means).index(name)), size=10))
    for row, span in enumerate(bars):
        marks.append(Line(span, len(order) + 0.5 * row, colour=INK, width=5))
    x = Axis("Mean rank (1 is best)", limits=(0.9, len(order) + 0.1), whole=True)
    y = Axis(limits=(-0.6, foot), names=tuple(order))
    return Chart([Plot(marks, x, y, height=ROW * (foot + 0.6))], wide=True)
