"""Measures of calls and scores against the truth. An undefined one is None.

scikit-learn has several, but knows no withheld call, and takes longer to import than a run to fit.
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from genehive.arrays import Floats, Ints

Z_95 = NormalDist().inv_cdf(0.975)
_RELIABILITY_BINS = 10


def confusion_matrix(truth: Ints, calls: Ints, n_classes: int) -> Ints:
    """Count calls, with a row for each true class. The last column is for withheld calls."""
    side = n_classes + 1
    return np.bincount(truth * side + calls % side, minlength=side**2).reshape(side, side)


def sample_weights(truth: Ints) -> Floats:
    """Weights that sum to 1, and give each class that is present the same share."""
    sizes = np.bincount(truth)
    return 1 / (sizes[truth] * np.count_nonzero(sizes))


def balanced_mean(truth: Ints, values: Any) -> float:
    """Average within each class that is present, then over those classes."""
    sizes = np.bincount(truth)
    return float(np.mean(np.bincount(truth, values)[sizes > 0] / sizes[sizes > 0]))


def balanced_accuracy(truth: Ints, calls: Ints) -> float:
    return balanced_mean(truth, calls == truth)


def matthews(confusion: Ints) -> float:
    """Matthews correlation for any number of classes; 0 if every call is the same."""
    total, true, called = (confusion.sum(axis=axis, dtype=float) for axis in (None, 1, 0))
    spread = (total**2 - called @ called) * (total**2 - true @ true)
    return float((np.trace(confusion) * total - true @ called) / np.sqrt(spread)) if spread else 0.0


def class_rates(confusion: Ints | Floats, code: int) -> dict[str, float | None]:
    """Sensitivity, specificity, predictive values and false positive rate of one class."""
    hits = confusion[code, code]
    members = confusion[code].sum()
    called = confusion[:, code].sum()
    others = confusion.sum() - members
    rejections = np.delete(np.delete(confusion, code, 0), [code, -1], 1).sum()
    fractions = {
        "sensitivity": (hits, members),
        "specificity": (rejections, others),
        "ppv": (hits, called),
        "npv": (rejections, confusion[:, :-1].sum() - called),
        "fpr": (called - hits, others),
    }
    return {name: float(top / of) if of else None for name, (top, of) in fractions.items()}


def predictive_values(confusion: Ints, code: int, shares: Floats) -> dict[str, float | None]:
    """Those of one class, in a population with these class shares."""
    rates = class_rates(
        confusion * np.append(shares, 0)[:, None] / confusion.sum(axis=1, keepdims=True).clip(1),
        code,
    )
    return {name: rates[name] for name in ("ppv", "npv")}


def auc(truth: Ints, scores: Floats) -> float | None:
    """The area under the ROC curve of each class present against the rest, averaged."""
    areas = []
    for code in np.unique(truth):
        members = scores[truth == code, code]
        others = np.sort(scores[truth != code, code])
        if len(others):
            below = np.searchsorted(others, members) + np.searchsorted(others, members, "right")
            areas.append(below.mean() / (2 * len(others)))
    return mean_or_none(areas)


def brier(truth: Ints, probabilities: Floats, weights: Floats | None = None) -> float:
    """Mean squared error of the probabilities, halved for two classes."""
    n_classes = probabilities.shape[1]
    errors = ((probabilities - np.eye(n_classes)[truth]) ** 2).sum(axis=1)
    return float(np.average(errors, weights=weights)) / (2 if n_classes == 2 else 1)


def reliability(truth: Ints, probabilities: Floats, weights: Floats) -> list[dict[str, float]]:
    """Bin every class's probabilities, and say how often it was the true one."""
    weights = np.repeat(weights, probabilities.shape[1])
    stated = probabilities.ravel()
    happened = np.eye(probabilities.shape[1])[truth].ravel()
    bins = np.minimum((stated * _RELIABILITY_BINS).astype(int), _RELIABILITY_BINS - 1)
    return [
        {
            "probability": float(np.average(stated, weights=weights * (bins == each))),
            "observed": float(np.average(happened, weights=weights * (bins == each))),
            "count": int((bins == each).sum()),
        }
        for each in np.unique(bins)
    ]


def mean_or_none(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None
