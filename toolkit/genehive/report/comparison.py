"""A comparison's page: scores, sizes, differences, ranks and overlap."""

from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from genehive.report.charts import GREY, INK, WIDE, as_percent, canvas, chart, colour, label
from genehive.report.page import write_page
from genehive.results.comparison import Comparison


def write_report(result: Comparison, folder: Path) -> None:
    record, charts = result.record, {}
    if record["validation"] and record["results"]:
        charts["scores"] = _scores(record)
    if record["ranks"]:
        charts["ranks"] = _critical_difference(record["ranks"])
    write_page(folder, "comparison.html", charts, result=result, record=record)


@chart
def _scores(record: Mapping[str, Any]) -> Figure:
    methods, rows = list(record["methods"]), record["results"]
    height = 0.9 + 0.22 * (len(rows) + 1.5 * len(record["data"]))
    figure, (scores, sizes) = canvas(WIDE, height, ncols=2, sharey=True, width_ratios=(2, 1))
    names: list[str] = []
    headings = []
    for data, group in groupby(rows, lambda row: row["data"]):
        headings.append(len(names))
        names.append(label(data))
        for row in group:
            line, held_out = len(names), row["held_out"]
            ink = colour(methods.index(row["method"]))
            scores.vlines(held_out["chance"], line - 0.5, line + 0.5, GREY, "dotted")
            scores.hlines(line, *held_out["interval"], ink)
            scores.plot(held_out["balanced_accuracy"], line, "o", color=ink)
            sizes.plot(row["genes"], line, "o", color=ink)
            names.append(label(row["method"]))
    scores.set_yticks(range(len(names)), names)
    for line in headings:
        scores.get_yticklabels()[line].set_fontweight("bold")
    scores.set(xlabel="held-out balanced accuracy", ylim=(len(names), -1))
    sizes.set(xlabel="genes", xscale="log", xlim=(0.8, None))
    sizes.xaxis.set_major_formatter("{x:,.0f}")
    sizes.xaxis.set_minor_formatter("")
    for axes in (scores, sizes):
        axes.tick_params(left=False)
    as_percent(scores, "x")
    return figure


@chart
def _critical_difference(ranks: Mapping[str, Any]) -> Figure:
    """Each method's mean rank, above a bar for each run of methods that cannot be told apart."""
    order = sorted(ranks["mean_ranks"].items(), key=lambda entry: entry[1])
    values, reach = [rank for _, rank in order], ranks["critical_difference"]
    ends = {max(v for v in values if v - start <= reach): start for start in reversed(values)}
    bars = sorted((start, end) for end, start in ends.items() if start < end)
    foot = len(order) + 0.5 * len(bars)
    figure, axes = canvas(WIDE, 1.2 + 0.28 * foot)
    for line, (name, rank) in enumerate(order):
        axes.vlines(rank, line, foot, GREY, linewidth=0.6)
        axes.plot(rank, line, "o", color=colour(list(ranks["mean_ranks"]).index(name)))
    for line, span in enumerate(bars):
        axes.hlines(len(order) + 0.5 * line, *span, INK, linewidth=4)
    axes.set_yticks(range(len(order)), [label(name) for name, _ in order])
    axes.set(xlim=(0.9, len(order) + 0.1), ylim=(foot, -0.7))
    axes.set_xlabel(f"mean rank (1 is best); the critical difference is {reach:.2f}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure
