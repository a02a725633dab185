"""ROC curves of held-out scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genehive.arrays import Bools, Floats
from genehive.outcomes import Classes
from genehive.outcomes.interval import EVIDENCE_PER_SAMPLE, wilson_interval
from genehive.report.charts import (
    COLOURS,
    DASHES,
    GREY,
    Axis,
    Band,
    Chart,
    Line,
    Mark,
    Plot,
    colour,
)
from genehive.report.scales import shortened

UNIT = (-0.02, 1.02)
DIAGONAL = Line([0, 1], [0, 1], colour=GREY, width=1.2, dash=2)
FALSE_RATES = np.linspace(0, 1, 201)
_MOST_CURVES = len(COLOURS) * (len(DASHES) - 1)
_BAND_STRIDE = 4
_LETTERS_IN_LEGEND = 26


class Curve(NamedTuple):
    """The sensitivity at each of the ``FALSE_RATES``, and the area under it."""

    sensitivities: Floats
    area: float


def class_curves(predictions: pd.DataFrame, classes: Sequence[str]) -> dict[str, Curve]:
    """Each class against the rest, averaged over the folds that hold both.

    Folds' models score on different scales, so they are pooled only if no fold holds both.
    """
    truth, curves = predictions["class"].to_numpy(object), {}
    everything = [np.arange(len(truth))]
    folds = (
        list(predictions.groupby(["repeat", "fold"]).indices.values())
        if "fold" in predictions
        else []
    )
    for name in classes:
        [column] = {f"probability_{name}", f"score_{name}"} & set(predictions)
        members, scores = truth == name, predictions[column].to_numpy()
        for parts in (folds, everything):
            if mixed := [rows for rows in parts if 0 < members[rows].sum() < len(rows)]:
                heights, areas = zip(
                    *(_curve(members[at], scores[at]) for at in mixed), strict=True
                )
                curves[name] = Curve(np.mean(heights, axis=0), float(np.mean(areas)))
                break
    return curves


def roc_chart(outcome: Classes, curves: Mapping[str, Curve], predictions: pd.DataFrame) -> Chart:
    """Of two classes, the case's curve in its band. Of very many, those told apart worst."""
    marks: list[Mark] = [DIAGONAL]
    shown = sorted(sorted(curves, key=lambda name: curves[name].area)[:_MOST_CURVES])
    if outcome.case is not None:
        shown = [outcome.names[outcome.case]]
        marks.append(_band(curves[shown[0]], predictions, shown[0]))
    for at, (name, short) in enumerate(
        zip(shown, shortened(shown, _LETTERS_IN_LEGEND), strict=True)
    ):
        heights, area = curves[name]
        look: dict[str, Any] = {
            "colour": colour(at),
            "dash": at // len(COLOURS),
            "name": f"{short}, AUC {area:.2f}",
        }
        marks.append(Line(np.r_[0, FALSE_RATES], np.r_[0, heights], **look))
    x = Axis("False positive rate (1 - specificity)", limits=UNIT, percent=True)
    return Chart([Plot(marks, x, Axis("Sensitivity", limits=UNIT, percent=True))])


def _curve(members: Bools, scores: Floats) -> Curve:
    levels = np.unique(-scores, return_inverse=True)[1]
    true, false = (np.r_[0, np.bincount(levels, side).cumsum()] for side in (members, ~members))
    true, false = true / true[-1], false / false[-1]
    return Curve(np.interp(FALSE_RATES, false, true), float(np.trapezoid(true, false)))


def _band(curve: Curve, predictions: pd.DataFrame, case: str) -> Band:
    """Move every point of the curve to the far corners of its two rates' 95% intervals."""
    units = predictions["patient" if "patient" in predictions else "sample"]
    members = predictions["class"] == case
    worth = EVIDENCE_PER_SAMPLE if "fold" in predictions else 1.0
    cases, others = (worth * units[side].nunique() for side in (members, ~members))
    rates, heights = (np.r_[0, each[::_BAND_STRIDE]] for each in (FALSE_RATES, curve.sensitivities))
    left, right = np.array([wilson_interval(rate, others) for rate in rates]).T
    low, high = np.array([wilson_interval(height, cases) for height in heights]).T
    return Band(FALSE_RATES, np.interp(FALSE_RATES, right, low), np.interp(FALSE_RATES, left, high))
