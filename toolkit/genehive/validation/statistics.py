"""Tests between methods: paired on one data set, and by ranks across several."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genehive.contracts import Floats
from genehive.validation.plan import OuterFold

LEVEL = 0.05


def overlap_ratio(folds: Sequence[OuterFold]) -> float:
    """Held-out samples for each training sample, which says how far the folds overlap."""
    return sum(len(fold.test) for fold in folds) / sum(len(fold.train) for fold in folds)


def corrected_t_test(differences: Floats, overlap: float) -> dict[str, Any]:
    """The resampled t-test of Nadeau and Bengio (2003), on a difference for each fold.

    The variance grows by ``overlap``, a part of it that no number of repeats takes away.
    """
    from scipy import stats

    count, mean = len(differences), float(differences.mean())
    if count < 2:
        return {"difference": mean, "interval": None, "p_value": 1.0}
    error = float(np.sqrt(differences.var(ddof=1) * (1 / count + overlap)))
    reach = error * float(stats.t.isf(LEVEL / 2, count - 1))
    # Folds that all differ alike say nothing of how far the difference could stray.
    interval = [mean - reach, mean + reach] if error > 1e-12 else None
    p_value = 2 * stats.t.sf(abs(mean) / error, count - 1) if error else abs(mean) < 1e-12
    return {"difference": mean, "interval": interval, "p_value": float(p_value)}


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for having made several comparisons."""
    order = np.argsort(p_values)
    rising = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(rising, 1)[np.argsort(order)].tolist()


def friedman(scores: Floats) -> dict[str, Any]:
    """Rank the methods, in columns, on each data set; 1 is best (Demšar 2006).

    Mean ranks further apart than Nemenyi's critical difference differ at the 5 % level.
    """
    from scipy import stats

    n_sets, n_methods = scores.shape
    ranks = stats.rankdata(-scores.round(12), axis=1)
    centred = ranks - (n_methods + 1) / 2
    spread = (centred**2).sum()
    # SciPy's statistic, with its allowance for ties; its function refuses two methods.
    statistic = (n_methods - 1) * (centred.sum(axis=0) ** 2).sum() / spread if spread else 0.0
    width = stats.studentized_range.isf(LEVEL, n_methods, np.inf)
    return {
        "mean_ranks": ranks.mean(axis=0).tolist(),
        "p_value": float(stats.chi2.sf(statistic, n_methods - 1)),
        "critical_difference": float(width * np.sqrt(n_methods * (n_methods + 1) / (12 * n_sets))),
    }
