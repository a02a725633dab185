"""A tuning's page: the final test, and the history, importance and Pareto plots."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from genehive.report.charts import BLUE, GREY, HALF, ORANGE, as_percent, canvas, chart, label
from genehive.report.page import write_page
from genehive.results.tuning import Tuning

_MOST_BARS = 12


def write_report(result: Tuning, folder: Path) -> None:
    record = result.record
    charts = {"history": _history(record)}
    if any(record["importance"].values()):
        charts["importance"] = _importance(record["importance"])
    charts["pareto"] = _pareto(record)
    write_page(folder, "tuning.html", charts, result=result, record=record)


def _complete(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [trial for trial in record["trials"] if trial["state"] == "complete"]


@chart
def _history(record: Mapping[str, Any]) -> Figure:
    objective, trials = record["objectives"][0], _complete(record)
    numbers, values = [t["number"] for t in trials], [t["values"][0] for t in trials]
    best = (np.maximum if objective["maximize"] else np.minimum).accumulate(values)
    figure, axes = canvas(HALF)
    last = record["trials"][-1]["number"]
    axes.step([*numbers, last], [*best, best[-1]], where="post", color=ORANGE, label="best so far")
    axes.scatter(numbers, values, 14, BLUE, zorder=3, label="trial")
    if stopped := [t["number"] for t in record["trials"] if t["state"] != "complete"]:
        foot = axes.get_xaxis_transform()
        marks = [0.02] * len(stopped)
        axes.plot(stopped, marks, "|", color=GREY, transform=foot, label="pruned or failed")
    axes.set(xlabel="trial (0 is the defaults)", ylabel=objective["label"])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=3)
    return figure


@chart
def _importance(importance: Mapping[str, float]) -> Figure:
    names = list(importance)[:_MOST_BARS][::-1]
    figure, axes = canvas(HALF)
    axes.barh(range(len(names)), [importance[name] for name in names], color=BLUE)
    axes.set_yticks(range(len(names)), [label(name, 32) for name in names])
    axes.set_xlabel("share of the importance")
    as_percent(axes, "x")
    return figure


@chart
def _pareto(record: Mapping[str, Any]) -> Figure:
    """The first objective against each other one, or against size if it stands alone."""
    first, *others = record["objectives"]
    sizes = {"metric": "genes", "label": "genes"}
    accuracy = {"metric": "held_out.balanced_accuracy", "label": "balanced accuracy"}
    others = others or [accuracy if first["name"] == "size" else sizes]
    front = {entry["number"] for entry in record["front"]} or {record["best"]}
    figure, panels = canvas(HALF * min(2, len(others)), ncols=len(others), squeeze=False)
    for axes, other in zip(panels[0], others, strict=True):
        for trial in _complete(record):
            point = trial["metrics"][other["metric"]], trial["metrics"][first["metric"]]
            chosen = trial["number"] in front
            axes.plot(
                *point, "o", color=ORANGE if chosen else GREY, markersize=4, zorder=2 + chosen
            )
            if chosen or trial["number"] == 0:
                axes.annotate(trial["number"], point, (3, 3), textcoords="offset points", size=8)
        axes.set_xlabel(other["label"])
    panels[0, 0].set_ylabel(first["label"])
    return figure
