"""Recognises the scale of expression values, and classes that differ in it."""

import numpy as np
from numpy.typing import ArrayLike

from genehive.arrays import Bools, Floats, Ints

FEWEST_GENES_FOR_DEPTH = 20
_CELLS_EXAMINED = 20_000
_MOST_LEVELS = 20
_LARGEST_LOG = 50


def describe_scale(X: ArrayLike) -> str:
    """Name the scale of a samples-by-genes matrix: counts, linear, log or discrete.

    ``counts`` includes estimated counts, TPM and FPKM; ``linear`` means intensities or ratios;
    ``log`` includes standardised values.
    """
    values = np.asarray(X, np.float64)
    rows = values[:: max(1, len(values) // 8)]
    some = rows[:, :: max(1, rows.size // _CELLS_EXAMINED)]
    if not (some := some[np.isfinite(some)]).size:
        return "discrete"
    least, most = np.nanmin(values), np.nanmax(values)
    whole = (some == np.rint(some)).all()
    if whole and most - least < _MOST_LEVELS:
        return "discrete"
    at_least = np.mean(some == least)
    large = np.quantile(some, 0.99) > _LARGEST_LOG  # which one stray cell does not make true
    # Whole intensities give themselves away by negative values, or by a pile-up at a floor.
    if whole and least >= 0 and (least <= 1 or (at_least < 0.02 and large)):
        return "counts"
    if least == 0 and at_least >= 0.01 and most > 1000 and large:
        return "counts"
    # Ratios are as small as logarithms, but have a long tail.
    ratios = least > 0 and most > 4 * np.quantile(some, 0.95)
    return "linear" if most > _LARGEST_LOG or ratios else "log"


def base_of_logged_counts(X: Floats) -> float | None:
    """Return b if these logarithms are ``log(1 + count)`` to the base b, of whole counts."""
    some = X[:: max(1, len(X) // 4)]
    for base in (2.0, np.e, 10.0):
        few = base ** some[(some > 0) & (some < np.emath.logn(base, 6.5))]
        whole = len(few) and np.mean(np.abs(few - np.rint(few)) < 0.02 * few) > 0.9
        if whole and {2, 3, 4} <= set(np.rint(few)) and not (some < 0).any():
            return base
    return None


def undetected(X: Floats) -> tuple[Bools, bool]:
    """Mark each sample's lowest values or, if they are more, its gaps; and say if it is the gaps.

    Either may stand for a gene without reads, whatever was done to the counts since.
    """
    lowest, gaps = np.equal(X, np.fmin.reduce(X, axis=1, keepdims=True)), np.isnan(X)
    by_gaps = bool(np.count_nonzero(gaps) > np.count_nonzero(lowest))
    return gaps if by_gaps else lowest, by_gaps


def levels_differ(levels: Floats, y: Ints, ratio: float, alpha: float) -> Floats | None:
    """Return each class's mean log level, if they differ by this ratio and by ANOVA at alpha."""
    from scipy.special import fdtrc

    logs, sizes = np.log(levels), np.bincount(y)
    means = np.bincount(y, logs) / sizes
    if np.ptp(means) < np.log(ratio) or len(y) == len(sizes):
        return None
    between, within = sizes @ (means - logs.mean()) ** 2, ((logs - means[y]) ** 2).sum()
    freedom = len(sizes) - 1, len(y) - len(sizes)
    if within and fdtrc(*freedom, between / freedom[0] / (within / freedom[1])) > alpha:
        return None
    return means
