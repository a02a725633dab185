"""Presents held-out risks: what became of the risk groups, and how long the risk tells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from genehive.outcomes import Survival
from genehive.report.charts import (
    BLUE,
    RED,
    Axis,
    Band,
    Chart,
    Dots,
    Line,
    Mark,
    Plot,
    Rule,
    Texts,
    steps,
    strokes,
)
from genehive.report.sections import Section, Tile

_INKS = {"low": BLUE, "high": RED}
_TICK = 0.015
# Room beside the first and last times, for the numbers that stand under them.
_MARGIN = 0.05


def sections(
    outcome: Survival, held_out: Mapping[str, Any], predictions: pd.DataFrame
) -> list[Section]:
    charts = {}
    if held_out["risk_groups"]:
        charts["kaplan-meier"] = _kaplan_meier(held_out["risk_groups"], held_out["at_risk_times"])
    if held_out["auc_by_time"]:
        charts["auc-by-time"] = _auc_by_time(pd.DataFrame(held_out["auc_by_time"]))
    values = {"held_out": held_out, "repeated": predictions["sample"].duplicated().any()}
    return [Section("risks", "The risk groups", "risks.html", charts, values)]


def tiles(outcome: Survival, held_out: Mapping[str, Any]) -> list[Tile]:
    found = []
    if ratio := held_out["hazard_ratio"]:
        note = f"high against low risk; {_span(ratio['interval'])}"
        found.append(Tile(f"{ratio['ratio']:.2f}", "hazard ratio", note))
    if (uno := held_out["uno_concordance"]) is not None:
        found.append(Tile(f"{uno:.3f}", "Uno's C", "which allows for censoring"))
    return found


def methods(outcome: Survival, held_out: Mapping[str, Any]) -> list[str]:
    sentences = [
        "The concordance index is Harrell's, over the pairs of patients within one fold and "
        "cohort; its interval is a Wilson score interval, from the variance of the U-statistic."
    ]
    if (uno := held_out["uno_concordance"]) is not None:
        sentences.append(f"Uno's C, up to time {held_out['horizon']:.4g}, was {uno:.3f}.")
    if (ratio := held_out["hazard_ratio"]) and (test := held_out["log_rank"]):
        sentences.append(
            f"With {held_out['events']} events, patients above the training samples' median risk "
            f"had a hazard ratio of {ratio['ratio']:.2f} ({_span(ratio['interval'])}; log-rank "
            f"p = {test['corrected_p_value']:.2g})."
        )
    if not outcome.independent:
        sentences.append("Variances were enlarged to allow for the overlap of the training sets.")
    return sentences


def _span(interval: list[float]) -> str:
    return f"95% interval {interval[0]:.2f} to {interval[1]:.2f}"


def _kaplan_meier(groups: Mapping[str, Any], times: list[float]) -> Chart:
    end = max(group["time"][-1] for group in groups.values()) or 1.0
    curves: list[Mark] = []
    counts: list[Mark] = []
    for row, (name, group) in enumerate(groups.items()):
        ink = _INKS[name]
        starts = [0, *group["time"]]
        left = np.array(group["censored"])
        (x, y), (_, low), (_, high) = (
            steps(starts, [1, *group[key]]) for key in ("surviving", "low", "high")
        )
        at, level = np.array(group["time"])[left], np.array(group["surviving"])[left]
        curves += [
            Band(x, low, high, colour=ink),
            Line(x, y, colour=ink, dash=row, name=f"{name} risk"),
            Line(*strokes((at, at), (level - _TICK, level + _TICK)), colour=ink, width=1),
        ]
        counts.append(Texts(times, row, [f"{count:,}" for count in group["at_risk"]], colour=ink))
    limits = (-_MARGIN * end, (1 + _MARGIN) * end)
    labels = tuple(f"{time:g}" for time in times)
    time = Axis("Time", limits=limits, names=labels, places=tuple(times))
    return Chart(
        [
            Plot(curves, time, Axis("Free of the event", limits=(0, 1.02), percent=True)),
            Plot(
                counts,
                Axis(limits=limits, hidden=True),
                Axis(names=tuple(groups)),
                title="Number at risk",
                height=44,
            ),
        ]
    )


def _auc_by_time(areas: pd.DataFrame) -> Chart:
    points = areas["time"], areas["auc"]
    x = Axis("Time", limits=(0, (1 + _MARGIN) * areas["time"].max()))
    y = Axis("AUC", limits=(min(0.4, areas["auc"].min() - _MARGIN), 1))
    return Chart([Plot([Rule("y", 0.5), Line(*points), Dots(*points)], x, y)])
