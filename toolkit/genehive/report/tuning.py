"""A tuning's page: the final test, the settings, and the trials."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from genehive.report.charts import (
    BLUE,
    GREY,
    ORANGE,
    PALE,
    Axis,
    Boxes,
    Chart,
    Dots,
    Line,
    Mark,
    Plot,
    steps,
)
from genehive.report.estimate import ROW, Score, score_plot
from genehive.report.methods import spec_of, stages_of
from genehive.report.page import capital, write_page
from genehive.report.sections import Section
from genehive.report.tone import Tone, tone_of
from genehive.results.signal import signal_of
from genehive.results.tuning import Tuning

Trial = Mapping[str, Any]

_MOST_BARS = 12


def write_report(result: Tuning, folder: Path, *, figures: Sequence[str] = ()) -> None:
    complete = [trial for trial in result.trial_rows if trial["state"] == "complete"]
    charts = {"history": _history(result, complete), "pareto": _pareto(result, complete)}
    if len(result.importance) > 1 and any(result.importance.values()):
        charts["importance"] = _importance(result.importance)
    meanings = {
        name: _meaning(result.method_record, name) for name in [*result.space, *result.idle]
    }
    sets = {result.data["name"]: result.data}
    sections = [
        Section("test", "The final test", "final_test.html", _final_test(result)),
        Section("settings", "The settings", "settings.html", values={"meanings": meanings}),
        Section("trials", "The trials", "trials.html", charts),
        Section("data", "The data", "data_sets.html", values={"sets": sets}),
    ]
    tone = tone_of(result.outcome, result.tuned, signal_of(result.tuned)).as_warning()
    tone = Tone("bad", "The final test failed") if result.failed else tone
    write_page(folder, "tuning.html", result, sections, figures=figures, tone=tone)


def _meaning(method: Mapping[str, Any], key: str) -> str:
    """Find what a tuned option does, from its key: ``kind.option`` or ``kind.stage.option``."""
    kind, *owner, name = key.split(".") if "." in key else ("", key)
    for own, stage in stages_of(method):
        if own == kind and owner in ([], [stage["name"]]) and (spec := spec_of(own, stage["name"])):
            for option in spec.all_options:
                if option.name == name:
                    return str(option.help)
    return "The cap on the panel" if key == "max_genes" else ""


def _final_test(result: Tuning) -> dict[str, Chart]:
    if not result.held_out:
        return {}
    sides = (("Tuned", result.held_out, BLUE), ("Defaults", result.defaults.get("held_out"), PALE))
    scores = [
        Score(name, figures[result.outcome.measure], ink, figures["interval"])
        for name, figures, ink in sides
        if figures
    ]
    return {"scores": Chart([score_plot(result.outcome, scores, result.held_out["chance"])], True)}


def _history(result: Tuning, complete: Sequence[Trial]) -> Chart:
    objective, last = result.objectives[0], result.trial_rows[-1]["number"]
    numbers, values = [t["number"] for t in complete], [t["values"][0] for t in complete]
    best = (np.maximum if objective["maximize"] else np.minimum).accumulate(values)
    marks: list[Mark] = [
        Line(*steps([*numbers, last], [*best, best[-1]]), colour=ORANGE, name="best so far"),
        Dots(numbers, values, size=6, name="trial"),
    ]
    if stopped := [t["number"] for t in result.trial_rows if t["state"] != "complete"]:
        foot = min(values) - 0.1 * np.ptp(values)
        marks.append(Dots(stopped, foot, colour=PALE, size=4, name="stopped early, with no score"))
    x, y = Axis("Trial (0 is the defaults)", whole=True), Axis(capital(objective["label"]))
    return Chart([Plot(marks, x, y)])


def _importance(importance: Mapping[str, float]) -> Chart:
    names = tuple(importance)[:_MOST_BARS]
    rows, shares = np.arange(len(names)), [importance[name] for name in names]
    x = Axis("Share of the importance", limits=(0, 1), percent=True)
    bars: list[Mark] = [Boxes(0, shares, rows - 0.32, rows + 0.32)]
    return Chart([Plot(bars, x, Axis(names=names), height=ROW * len(names))], wide=True)


def _pareto(result: Tuning, complete: Sequence[Trial]) -> Chart:
    """The first objective against each other one, or against size if it stands alone."""
    first, *others = result.objectives
    sizes = {"metric": "genes", "label": "genes"}
    score = {"metric": f"held_out.{result.outcome.measure}", "label": result.outcome.label}
    front = {entry["number"] for entry in result.front_rows} or {result.best}
    kinds = [
        ("trial", GREY, 6, complete),
        ("defaults", BLUE, 12, [trial for trial in complete if trial["number"] == 0]),
        ("best", ORANGE, 8, [trial for trial in complete if trial["number"] in front]),
    ]

    def plot(other: Mapping[str, Any]) -> Plot:
        marks: list[Mark] = []
        for name, ink, size, trials in kinds:
            x, y = ([trial["metrics"][of["metric"]] for trial in trials] for of in (other, first))
            marks.append(Dots(x, y, colour=ink, size=size, name=name))
        return Plot(marks, Axis(capital(other["label"])), Axis(capital(first["label"])))

    return Chart([plot(other) for other in others or [score if first["name"] == "size" else sizes]])
