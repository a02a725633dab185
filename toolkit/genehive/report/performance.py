"""Figures of the held-out calls."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from genehive.contracts import Bools, Floats
from genehive.outcomes import metrics
from genehive.report.charts import (
    BLUE,
    GREY,
    HALF,
    INK,
    ORANGE,
    PALE,
    SKY,
    THIS_PANEL,
    WIDE,
    as_percent,
    canvas,
    chart,
    colour,
    label,
)
from genehive.validation.outer import CONTROLS

Record = Mapping[str, Any]

_FALSE_RATES = np.linspace(0, 1, 201)
_MOST_CLASSES_SPELLED_OUT = 12
_SQUARE = 4.1
_DASHES = ("-", "--", "-.", (0, (1, 1)), (0, (6, 2)))


def charts(record: Record, predictions: pd.DataFrame, classes: Sequence[str]) -> dict[str, str]:
    """Draw what a validated result has."""
    held_out = record["held_out"]
    drawn = {
        "scores": scores_chart(record),
        "confusion": _confusion(np.array(held_out["confusion"]), classes),
    }
    if curves := roc_curves(predictions, classes, pooled=held_out["auc"] is None):
        drawn["roc"] = _roc(curves, classes, record["data"]["positive_class"] or classes[-1])
    if len(record["size_curve"] or ()) > 1:
        drawn["size-curve"] = _size_curve(record)
    if held_out["reliability"]:
        drawn["reliability"] = _reliability(pd.DataFrame(held_out["reliability"]))
    if record["permutation"]:
        drawn["permutation"] = _permutation(record)
    return drawn


def often_wrong(predictions: pd.DataFrame) -> list[dict[str, Any]]:
    """List the samples whose held-out call was wrong more often than right, worst first."""
    times = predictions["sample"].value_counts()
    wrong = predictions[predictions["call"] != predictions["class"]]
    rows = [
        {
            "sample": sample,
            "class": calls["class"].iloc[0],
            "calls": calls["call"].value_counts().index.tolist(),
            "wrong": len(calls),
            "times": int(times[sample]),
        }
        for sample, calls in wrong.groupby("sample", sort=False)
        if 2 * len(calls) > times[sample]
    ]
    return sorted(rows, key=lambda row: (-row["wrong"] / row["times"], len(row["calls"])))


def roc_curves(
    predictions: pd.DataFrame, classes: Sequence[str], pooled: bool = False
) -> dict[str, Floats]:
    """Return each class's sensitivity against the rest, on a grid, averaged over the folds."""
    return _mean_over_folds(_sensitivities, predictions, classes, pooled)


def class_areas(predictions: pd.DataFrame, classes: Sequence[str]) -> dict[str, float]:
    """Return each class's AUC against the rest, averaged over the folds."""

    def area(members: Bools, scores: Floats) -> float | None:
        return metrics.auc(members.astype(np.int64), np.column_stack([-scores, scores]))

    return _mean_over_folds(area, predictions, classes)


def plain_brier(n_classes: int) -> float:
    """The Brier score of giving every class the same probability."""
    return metrics.brier(np.arange(n_classes), np.full((n_classes, n_classes), 1 / n_classes))


def _mean_over_folds(
    measure: Callable[[Bools, Floats], Any],
    predictions: pd.DataFrame,
    classes: Sequence[str],
    pooled: bool = False,
) -> dict[str, Any]:
    """Measure each class against the rest, in the folds that hold both."""
    scores, truth = predictions.iloc[:, -len(classes) :].to_numpy(), predictions["class"].to_numpy()
    parts = predictions.groupby("repeat" if pooled else ["repeat", "fold"]).indices.values()
    means = {}
    for code, name in enumerate(classes):
        members = truth == name
        mixed = [rows for rows in parts if 0 < members[rows].sum() < len(rows)]
        if mixed:
            means[name] = np.mean([measure(members[at], scores[at, code]) for at in mixed], axis=0)
    return means


def _sensitivities(members: Bools, scores: Floats) -> Floats:
    levels = np.unique(-scores, return_inverse=True)[1]
    true, false = (np.r_[0, np.bincount(levels, side).cumsum()] for side in (members, ~members))
    return np.interp(_FALSE_RATES, false / false[-1], true / true[-1])


@chart
def scores_chart(record: Record) -> Figure:
    """The held-out estimate beside the search's own score and the controls."""
    held_out, search = record["held_out"], record["search"]
    bars = [("This selection, held out", held_out["balanced_accuracy"], BLUE)]
    if record["batches"]:
        bars.append(("On a batch left out", record["batches"]["balanced_accuracy"], SKY))
    for name, score in (record["controls"] or {}).items():
        bars.append((f"Control: {CONTROLS[name]}", score, PALE))
    if search and search["accuracy"] is not None:
        bars.append(("Search's own accuracy (optimistic)", search["accuracy"], "white"))
    names, scores, fills = zip(*bars, strict=True)
    figure, axes = canvas(WIDE, 0.95 + 0.33 * len(bars))
    drawn = axes.barh(names, scores, 0.64, color=fills)
    if fills[-1] == "white":
        drawn[-1].set(edgecolor=ORANGE, hatch="////")
    axes.plot(held_out["interval"], [0, 0], "|-", color=INK, markersize=9)
    for place, score in enumerate(scores):
        weight = "normal" if place else "bold"
        axes.text(1.085, place, f"{score:.1%}", ha="right", va="center", weight=weight)
    axes.axvline(held_out["chance"], color=INK, linestyle=":", linewidth=1)
    axes.text(held_out["chance"], -0.65, "chance", ha="center", va="bottom")
    axes.set(xlim=(0, 1.09), ylim=(len(bars) - 0.4, -0.6), xlabel="Balanced accuracy")
    axes.spines["bottom"].set_bounds(0, 1)
    axes.tick_params("y", length=0)
    as_percent(axes, "x")
    return figure


@chart
def _roc(curves: Mapping[str, Floats], classes: Sequence[str], positive: str) -> Figure:
    figure, axes = canvas(HALF, _SQUARE)
    _unit_square(axes)

    def draw(curve: Floats, **style: Any) -> Any:
        return axes.plot(np.r_[0, _FALSE_RATES], np.r_[0, curve], **style)[0]

    if len(classes) == 2:
        draw(curves[positive], color=BLUE, linewidth=2)
        axes.set_ylabel(f"Sensitivity for {label(positive)}")
    else:
        lines = [draw(np.mean(list(curves.values()), axis=0), color=INK, linewidth=2.4, zorder=3)]
        if len(curves) <= len(_DASHES):
            for code, curve in enumerate(curves.values()):
                lines.append(draw(curve, color=colour(code), linewidth=1.3, ls=_DASHES[code]))
            names = [label(name, 16) for name in curves]
        else:
            thin = [draw(curve, color=PALE, linewidth=0.9) for curve in curves.values()]
            lines, names = [*lines, thin[0]], ["each class"]
        axes.legend(lines, ["mean", *names], loc="lower right", frameon=True, edgecolor="none")
        axes.set_ylabel("Sensitivity")
    axes.set_xlabel("False positive rate (1 - specificity)")
    return figure


@chart
def _confusion(counts: Floats, classes: Sequence[str]) -> Figure:
    figure, axes = canvas(HALF, _SQUARE)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, "Blues", vmin=0, vmax=1, interpolation="none", aspect="auto")
    names, few = [label(name, 16) for name in classes], len(classes) <= _MOST_CLASSES_SPELLED_OUT
    fits = len(names) * max(map(len, names)) <= 32
    slant = {} if fits else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    size = "medium" if few else "xx-small"
    axes.set_xticks(range(len(names)), names, fontsize=size, **slant)
    axes.set_yticks(range(len(names)), names, fontsize=size)
    for (row, column), count in np.ndenumerate(counts):
        if few and (count or len(names) <= 4):
            share = shares[row, column]
            text = f"{count:,}\n{share:.0%}" if len(names) <= 4 else str(count)
            shade = "white" if share > 0.55 else INK
            axes.text(column, row, text, ha="center", va="center", color=shade, in_layout=False)
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


@chart
def _size_curve(record: Record) -> Figure:
    figure, axes = canvas()
    curve = pd.DataFrame(record["size_curve"])
    axes.plot(curve["size"], curve["balanced_accuracy"], "o-", markersize=3.5)
    axes.axhline(record["held_out"]["chance"], color=INK, ls=":", linewidth=1, label="chance")
    axes.axvline(len(record["panel"]), label="this panel's size", **THIS_PANEL)
    axes.set(xlabel="Genes in the panel", ylabel="Held-out balanced accuracy", ylim=(0, 1.03))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside upper right", ncols=2)
    as_percent(axes, "y")
    return figure


@chart
def _reliability(bins: pd.DataFrame) -> Figure:
    figure, axes = canvas()
    _unit_square(axes)
    areas = 12 + 220 * bins["count"] / bins["count"].max()
    axes.scatter(bins["probability"], bins["observed"], areas, BLUE, alpha=0.8, clip_on=False)
    axes.set(xlabel="Probability given to a class", ylabel="How often it was the true class")
    return figure


@chart
def _permutation(record: Record) -> Figure:
    figure, axes = canvas()
    scores = record["permutation"]["scores"]
    axes.hist(scores, np.linspace(0, 1, 41), color=PALE, label="shuffled labels")
    observed = record["held_out"]["balanced_accuracy"]
    axes.axvline(observed, color=BLUE, linewidth=2, label="true labels")
    axes.set(xlabel="Held-out balanced accuracy", ylabel="Shuffles", xlim=(0, 1.02))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside upper right", ncols=2)
    as_percent(axes, "x")
    return figure


def _unit_square(axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], ":", color=GREY, linewidth=1)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    as_percent(axes, "xy")
