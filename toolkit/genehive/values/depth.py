"""Signs that samples differ in depth or brightness."""

import numpy as np

from genehive.arrays import Bools, Floats, Ints


def undetected(X: Floats) -> tuple[Bools, bool]:
    """Mark each sample's lowest values or, if they are more, its gaps; and say if it is the gaps.

    Either may stand for a gene without reads, whatever was done to the counts since.
    """
    lowest, gaps = np.equal(X, np.fmin.reduce(X, axis=1, keepdims=True)), np.isnan(X)
    # Every sample has a lowest value. Only a zero, or one that several genes share, is a limit.
    alone = np.flatnonzero(np.count_nonzero(lowest, axis=1) == 1)
    lowest[alone] &= X[alone] == 0
    by_gaps = bool(np.count_nonzero(gaps) > np.count_nonzero(lowest))
    return gaps if by_gaps else lowest, by_gaps


def levels_differ(levels: Floats, y: Ints, ratio: float, alpha: float) -> Floats | None:
    """Return each class's mean log level, if they differ by this ratio and by ANOVA at alpha."""
    logs, sizes = np.log(levels), np.bincount(y)
    means = np.bincount(y, logs) / sizes
    if np.ptp(means) < np.log(ratio) or len(y) == len(sizes):
        return None
    from scipy.special import fdtrc  # slow to load, and most cohorts never get here

    between = sizes @ (means - logs.mean()) ** 2
    within = ((logs - means[y]) ** 2).sum()
    freedom = len(sizes) - 1, len(y) - len(sizes)
    if within and fdtrc(*freedom, between / freedom[0] / (within / freedom[1])) > alpha:
        return None
    return means
