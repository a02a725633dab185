"""Charts of how a search went. All of their scores are the search's own, and so optimistic."""

from collections.abc import Sequence
from typing import Any

from genehive.report.charts import ORANGE, Axis, Chart, Dots, Line, Mark, Plot, Rule, steps
from genehive.results.selection import Search, SelectionRecord

_MOST_STEPS = 500
_HEIGHT = 180


def charts(result: SelectionRecord, search: Search) -> dict[str, Chart]:
    if result.front:
        return {"front": _front(result.front, result.panel)}
    trace = result.trace or []
    return {"convergence": _convergence(trace, search, len(result.panel))} if trace[1:] else {}


def _convergence(trace: list[dict[str, float]], search: Search, size: int) -> Chart:
    trace = [*trace[:: 1 + len(trace) // _MOST_STEPS], trace[-1]]
    trace.append(trace[-1] | {"candidates": search["candidates"]})
    spent = [step["candidates"] for step in trace]

    def plot(key: str, final: float, y: Axis) -> Plot:
        marks = [
            Rule("y", final, colour=ORANGE, dash=1, name="this panel"),
            Line(*steps(spent, [step[key] for step in trace])),
        ]
        return Plot(marks, Axis("Candidate panels tried", whole=True), y, height=_HEIGHT)

    scores = plot("score", search["score"], Axis("Best score (optimistic)"))
    return Chart([scores, plot("size", size, Axis("Its genes", whole=True))], wide=True, columns=2)


def _front(front: Sequence[dict[str, Any]], panel: Sequence[str]) -> Chart:
    points = sorted(front, key=lambda point: len(point["panel"]))
    objective = next(name for name in points[0] if name not in ("size", "panel"))
    sizes, scores = [len(each["panel"]) for each in points], [each[objective] for each in points]
    marks: list[Mark] = [Line(sizes, scores), Dots(sizes, scores)]
    for point, size, score in zip(points, sizes, scores, strict=True):
        if set(point["panel"]) == set(panel):
            marks.append(Dots(size, score, colour=ORANGE, size=12, name="this panel"))
    x, y = Axis("Genes in the panel", whole=True), Axis(f"Search's {objective} (optimistic)")
    return Chart([Plot(marks, x, y)])
