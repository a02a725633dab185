"""Pools the outer folds into the figures of a result."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive.outcomes import metrics
from genehive.outcomes.interval import accuracy_interval, difference_interval
from genehive.validation.outer import CONTROLS, FoldResult

Calls = Callable[[FoldResult], Ints]
# Short of 1, so that the call stays the likeliest class.
_MOST_HEDGE = 0.95


def held_out_accuracy(
    results: Sequence[FoldResult], y: Ints, calls: Calls = lambda result: result.calls
) -> float:
    """Balanced accuracy of the calls pooled within each repeat, averaged over the repeats."""
    scores = []
    for repeat in _repeats(results):
        truth = y[np.concatenate([result.fold.test for result in repeat])]
        right = np.concatenate([_right(result, y, calls) for result in repeat])
        scores.append(metrics.balanced_mean(truth, right))
    return float(np.mean(scores))


def summarise(
    results: Sequence[FoldResult], training: Training, classes: Sequence[str]
) -> dict[str, Any]:
    """Return the validation's part of ``result.json``."""
    y = training.labels
    tested = np.unique(np.concatenate([result.fold.test for result in results]))
    units = tested if training.groups is None else training.groups[tested]
    estimate = held_out_accuracy(results, y)
    own = _mean_right(results, y, lambda result: result.calls)
    controls, gains = {}, {}
    for name in CONTROLS:
        if not all(name in result.controls for result in results):
            continue

        def calls(result: FoldResult, name: str = name) -> Ints:
            return result.controls[name]

        controls[name] = held_out_accuracy(results, y, calls)
        gain = (own - _mean_right(results, y, calls))[tested]
        gains[name] = list(difference_interval(gain, y[tested], units))
    return {
        "held_out": {
            "balanced_accuracy": estimate,
            "interval": list(accuracy_interval(estimate, y[tested], units)),
            "samples": len(tested),
            "chance": 1 / len(np.unique(y[tested])),
            **_call_measures(results, y, classes),
            **_score_measures(results, y),
        },
        "stability": metrics.nogueira_stability([r.panel for r in results], training.X.shape[1]),
        "controls": controls or None,
        "gain_over_controls": gains or None,
        "size_curve": _size_curve(results, y),
    }


def hedge_for(held_out: Mapping[str, Any] | None) -> float:
    """How far to move probabilities toward even odds, for calls to be as sure as they are right.

    Not at all unless the held-out calls were surer than the whole interval of their accuracy.
    """
    if held_out is None or (stated := held_out.get("confidence") or 0) <= held_out["interval"][1]:
        return 0.0
    excess = stated - held_out["balanced_accuracy"]
    return excess / max(stated - held_out["chance"], excess / _MOST_HEDGE)


def _call_measures(
    results: Sequence[FoldResult], y: Ints, classes: Sequence[str]
) -> dict[str, Any]:
    confusions = [
        sum(metrics.confusion_matrix(y[r.fold.test], r.calls, len(classes)) for r in repeat)
        for repeat in _repeats(results)
    ]
    by_repeat = np.array(confusions)
    confusion = by_repeat.sum(axis=0)
    return {
        "accuracy": float(np.mean([np.trace(each) / each.sum() for each in by_repeat])),
        "mcc": float(np.mean([metrics.matthews(each) for each in by_repeat])),
        "per_class": {
            name: metrics.class_rates(confusion, code) for code, name in enumerate(classes)
        },
        "confusion": confusion.tolist(),
    }


def _score_measures(results: Sequence[FoldResult], y: Ints) -> dict[str, Any]:
    # Different folds' models score on different scales, so AUC is never pooled.
    auc = metrics.mean_or_none([metrics.auc(y[r.fold.test], r.scores) for r in results])
    if not all(result.probabilities for result in results):
        return {"auc": auc, "brier": None, "confidence": None, "reliability": None}
    truth = y[np.concatenate([result.fold.test for result in results])]
    stated = np.vstack([result.scores for result in results])
    return {
        "auc": auc,
        "brier": metrics.brier(truth, stated),
        "confidence": metrics.balanced_mean(truth, stated.max(axis=1)),
        "reliability": metrics.reliability(truth, stated),
    }


def _size_curve(results: Sequence[FoldResult], y: Ints) -> list[dict[str, Any]] | None:
    def accuracy(size: int) -> float:
        return held_out_accuracy(results, y, lambda result: result.by_size[size])

    sizes = sorted(set.intersection(*(set(result.by_size) for result in results)))
    return [{"size": size, "balanced_accuracy": accuracy(size)} for size in sizes] or None


def _repeats(results: Sequence[FoldResult]) -> list[list[FoldResult]]:
    ordered = sorted(results, key=lambda result: (result.fold.repeat, result.fold.index))
    return [list(repeat) for _, repeat in groupby(ordered, lambda result: result.fold.repeat)]


def _right(result: FoldResult, y: Ints, calls: Calls) -> Floats:
    return (np.atleast_2d(calls(result)) == y[result.fold.test]).mean(axis=0)


def _mean_right(results: Sequence[FoldResult], y: Ints, calls: Calls) -> Floats:
    """For each sample, the share of its held-out calls that were right."""
    rows = np.concatenate([result.fold.test for result in results])
    right = np.concatenate([_right(result, y, calls) for result in results])
    return np.bincount(rows, right, len(y)) / np.maximum(np.bincount(rows, minlength=len(y)), 1)
