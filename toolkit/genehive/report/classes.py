"""Presents held-out calls of classes: how often they were right, and for whom they were not."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from genehive.arrays import Floats
from genehive.outcomes import Classes
from genehive.outcomes.diagnosis import NAMES
from genehive.report.charts import (
    BLUE,
    INK,
    RED,
    WHITE,
    Axis,
    Chart,
    Dots,
    Mark,
    Plot,
    Texts,
    cells,
)
from genehive.report.roc import DIAGONAL, UNIT, class_curves, roc_chart
from genehive.report.sections import Section, Tile

NO_CALL = "no call"
_MOST_SAMPLES_LISTED = 5000
_MOST_CLASSES_WITH_COUNTS, _MOST_CLASSES_DRAWN = 14, 40
_SHADES, _DARK = 20, 0.6


def sections(
    outcome: Classes, held_out: Mapping[str, Any], predictions: pd.DataFrame
) -> list[Section]:
    curves = class_curves(predictions[predictions["call"] != ""], outcome.names)
    charts = {"roc": roc_chart(outcome, curves, predictions)} if curves else {}
    if len(outcome.names) <= _MOST_CLASSES_DRAWN:
        charts["confusion"] = _confusion(confusion(predictions, outcome.names), outcome.names)
    if held_out["reliability"]:
        charts["reliability"] = _reliability(pd.DataFrame(held_out["reliability"]))
    samples, wrong = predictions.drop_duplicates("sample"), miscalled(predictions)
    rates = {
        "held_out": held_out,
        "sizes": samples["class"].value_counts().to_dict(),
        "curves": curves,
        "folded": "fold" in predictions,
        "repeated": len(samples) < len(predictions),
        "rate_names": NAMES,
    }
    # Samples that belong to no patient stand for their own.
    by_patient = any(row.get("patient", row["sample"]) != row["sample"] for row in wrong)
    listed = {
        "wrong": wrong,
        "most": _MOST_SAMPLES_LISTED,
        "samples": len(samples),
        "patients": samples["patient"].nunique() if by_patient else None,
        "repeated": rates["repeated"],
    }
    return [
        Section("calls", "The calls", "calls.html", charts, rates),
        Section("samples", "Wrong calls", "miscalled.html", values=listed),
    ]


def tiles(outcome: Classes, held_out: Mapping[str, Any]) -> list[Tile]:
    spans, found = held_out.get("intervals") or {}, []
    for rate in ("sensitivity", "specificity"):
        if rate in spans and outcome.case is not None:
            note = f"for {outcome.names[outcome.case]}; {_span(spans[rate], '.0%')}"
            found.append(Tile(f"{held_out[rate]:.1%}", rate, note))
    if not found:
        found.append(Tile(f"{held_out['accuracy']:.1%}", "accuracy", "the share of right calls"))
    if held_out["auc"] is not None:
        note = _span(spans["auc"], ".2f") if "auc" in spans else "1 is perfect, 0.5 is chance"
        found.append(Tile(f"{held_out['auc']:.3f}", "AUC", note))
    return found


def methods(outcome: Classes, held_out: Mapping[str, Any]) -> list[str]:
    sentences = [
        "Balanced accuracy is the mean over the classes of the share called correctly; its "
        "interval is a Wilson score interval, on an effective sample size reduced for the overlap "
        "of the training sets."
    ]
    spans = held_out.get("intervals") or {}
    forms = {"sensitivity": ".1%", "specificity": ".1%", "auc": ".2f"}
    names = NAMES | {"auc": "the area under the ROC curve"}
    figures = [
        f"{names[key]} was {held_out[key]:{form}} ({_span(spans[key], form)})"
        for key, form in forms.items()
        if key in spans and held_out[key] is not None
    ]
    if figures and outcome.case is not None:
        sentences.append(f"For detecting {outcome.names[outcome.case]}, {'; '.join(figures)}.")
    return sentences


def confusion(predictions: pd.DataFrame, names: Sequence[str]) -> Floats:
    """Count samples by class and call, with withheld calls last.

    A sample that was held out several times is shared out among its calls.
    """
    truth, calls = (pd.Index(names).get_indexer(predictions[key]) for key in ("class", "call"))
    samples = pd.factorize(predictions["sample"])[0]
    counts = np.zeros((len(names), len(names) + 1))
    np.add.at(counts, (truth, calls), 1 / np.bincount(samples)[samples])
    return counts


def miscalled(predictions: pd.DataFrame) -> list[dict[str, Any]]:
    """List every sample that ever got a wrong call or none, the most often wrong first."""
    times = predictions["sample"].value_counts().to_dict()
    rows = dict[str, dict[str, Any]]()
    wrong = predictions[predictions["call"] != predictions["class"]]
    for each in wrong.filter(["sample", "patient", "class", "call"]).to_dict("records"):
        row = rows.setdefault(each["sample"], each | {"calls": [], "times": times[each["sample"]]})
        row["calls"].append(each["call"] or NO_CALL)
    return sorted(rows.values(), key=lambda row: -len(row["calls"]) / row["times"])


def _span(interval: Sequence[float], form: str) -> str:
    return f"95% interval {interval[0]:{form}} to {interval[1]:{form}}"


def _confusion(counts: Floats, names: tuple[str, ...]) -> Chart:
    calls = (*names, NO_CALL) if counts[:, -1].any() else names
    counts = counts[:, : len(calls)]
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    shades = np.ceil(shares * _SHADES) / _SHADES
    right = np.eye(*counts.shape, dtype=np.bool_)
    marks: list[Mark] = [cells(*np.nonzero(counts.T == 0), colour=INK, opacity=0.03)]
    for shade in np.unique(shades[shades > 0]):
        for ink, side in ((BLUE, right), (RED, ~right)):
            places = np.nonzero((side & (shades == shade)).T)
            marks.append(cells(*places, colour=ink, opacity=0.1 + 0.9 * shade))
    if len(names) <= _MOST_CLASSES_WITH_COUNTS:
        for ink, side in ((INK, shades <= _DARK), (WHITE, shades > _DARK)):
            columns, rows = np.nonzero((side & (counts > 0)).T)
            texts = [f"{count:,.1f}".removesuffix(".0") for count in counts[rows, columns]]
            marks.append(Texts(columns, rows, texts, colour=ink))
    x, y = Axis("Called as", names=calls), Axis("True class", names=names)
    return Chart([Plot(marks, x, y, height=max(240, 16 * len(names)))])


def _reliability(bins: pd.DataFrame) -> Chart:
    sizes = 5 + 15 * np.sqrt(bins["count"] / bins["count"].max())
    points = zip(bins["probability"], bins["observed"], sizes, strict=True)
    marks = [DIAGONAL, *(Dots(x, y, size=size, opacity=0.8) for x, y, size in points)]
    x = Axis("Probability given to a class", limits=UNIT, percent=True)
    return Chart([Plot(marks, x, Axis("How often it was true", limits=UNIT, percent=True))])
