"""The figures of a two-class test, with their 95 % intervals. A withheld call counts as wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genehive.arrays import Bools, Floats, Ints
from genehive.outcomes.base import WITHHELD, Tested, calls_of, independent_units, rows_of
from genehive.outcomes.interval import effective_samples, wilson_interval

Estimate = tuple[float, float, float]
"""A share, and the ends of its interval."""

NAMES = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "PPV", "npv": "NPV"}


def diagnostic_figures(
    y: Ints,
    groups: Ints | None,
    tested: Sequence[Tested],
    *,
    case: int,
    prevalence: float | None,
    evidence_per_sample: float,
) -> dict[str, Any]:
    """Predictive values are for this ``prevalence`` of the ``case`` class, or the samples' own."""
    rows, units = independent_units(tested, groups)
    truth, calls = y[rows_of(tested)], calls_of(tested)

    def share_called(call: int, among: int) -> Estimate | None:
        if not (members := y[rows] == among).any():
            return None
        size = effective_samples(np.zeros(members.sum(), np.int64), units[members])
        share = float(np.mean(calls[truth == among] == call))
        return share, *wilson_interval(share, evidence_per_sample * size)

    found = {
        "sensitivity": share_called(case, case),
        "specificity": share_called(1 - case, 1 - case),
    }
    prevalence = float(np.mean(y[rows] == case)) if prevalence is None else prevalence
    for name, code, share in (("ppv", case, prevalence), ("npv", 1 - case, 1 - prevalence)):
        found[name] = predictive_value(
            share_called(code, code), share_called(code, 1 - code), share
        )
    intervals = {name: list(each[1:]) for name, each in found.items() if each}
    if area := _auc_interval(y == case, groups, tested, case, evidence_per_sample):
        intervals["auc"] = area
    shares = {name: each and each[0] for name, each in found.items()}
    return shares | {"prevalence": prevalence, "intervals": intervals}


def predictive_value(
    right: Estimate | None, wrong: Estimate | None, prevalence: float
) -> Estimate | None:
    """How often a call is true, from how often it is made rightly and wrongly.

    The interval of their ratio is recovered from their own (Donner and Zou 2012).
    """
    if not (right and wrong and right[0] + wrong[0]):
        return None

    def least_ratio(top: Estimate, bottom: Estimate) -> float:
        (a, a_low, _), (b, _, b_high) = top, bottom
        slack_a, slack_b = a_low * (2 * a - a_low), b_high * (2 * b - b_high)
        root = a * b + np.sqrt(max((a * b) ** 2 - slack_a * slack_b, 0))
        return float(slack_a / root) if root else 0.0

    def value(rightly: float, wrongly: float) -> float:
        return prevalence * rightly / (prevalence * rightly + (1 - prevalence) * wrongly)

    low, high = value(least_ratio(right, wrong), 1), value(1, least_ratio(wrong, right))
    return value(right[0], wrong[0]), low, high


def _auc_interval(
    cases: Bools, groups: Ints | None, tested: Sequence[Tested], case: int, evidence: float
) -> list[float] | None:
    """Wilson's interval, for as many samples as DeLong's variance amounts to."""
    totals, times, areas = np.zeros(len(cases)), np.zeros(len(cases)), []
    for _, rows, answers in tested:
        called = answers.calls != WITHHELD
        rows, scores = rows[called], answers.scores[called, case]
        if 0 < (members := cases[rows]).sum() < len(rows):
            placed = _share_below(scores[members], scores[~members])
            totals[rows[members]] += placed
            totals[rows[~members]] += _share_below(-scores[~members], -scores[members])
            times[rows] += 1
            areas.append(placed.mean())
    if not areas:
        return None
    area, variance, sizes = float(np.mean(areas)), 0.0, []
    for side in (cases, ~cases):
        rows = np.flatnonzero(side & (times > 0))
        placed, units = totals[rows] / times[rows], rows if groups is None else groups[rows]
        sizes.append(len(np.unique(units)))
        by_unit = np.bincount(units, placed - placed.mean()) / len(rows)
        variance += float(by_unit @ by_unit) * sizes[-1] / max(sizes[-1] - 1, 1)
    if variance < 1e-12:
        # As sure as the balanced accuracy of a cut-off that parts the classes without a fault.
        return list(wilson_interval(area, evidence * 4 / (1 / sizes[0] + 1 / sizes[1])))
    # Discounted for both samples of a pair; with one discount it held only 83 to 89 % of the time.
    return list(wilson_interval(area, evidence**2 * area * (1 - area) / variance))


def _share_below(scores: Floats, others: Floats) -> Floats:
    ordered = np.sort(others)
    return (ordered.searchsorted(scores) + ordered.searchsorted(scores, "right")) / (
        2 * len(others)
    )
