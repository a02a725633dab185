"""What normalising needs to know of a matrix, mostly from a few of its samples."""

import numpy as np

from genehive.contracts import Bools, Floats
from genehive_plugins.hive.moments import positive_median

_LARGEST_LOG = 64
_SAMPLES_TO_CLEAR = 12
# This share of the libraries is deeper than a shallow one.
_SHALLOW = 0.9


def unlogged(X: Floats, base: float | None) -> Floats:
    return X if base is None else np.expm1(X.clip(0, _LARGEST_LOG) * np.log(base))


def known_means(X: Floats) -> Floats:
    """Return each gene's mean over its known values, or the mean gene's if it has none."""
    if not np.isnan(means := X.mean(axis=0)).any():
        return means
    counts = len(X) - np.isnan(X).sum(axis=0)
    sums = np.nansum(X, axis=0)
    return np.where(counts, sums / counts.clip(1), sums.sum() / max(1, counts.sum()))


def constant_genes(X: Floats) -> Bools:
    """A few samples clear most genes, and only the rest are read in full."""
    constant = ~_varies(X[:_SAMPLES_TO_CLEAR])
    constant[constant] = ~_varies(X[:, constant])
    return constant


def _varies(X: Floats) -> Bools:
    return np.fmax.reduce(X) > np.fmin.reduce(X)


def bend_at(X: Floats, medians: float) -> float:
    """Return this many times the median positive value."""
    return medians * positive_median(X) or 1.0


def one_read(X: Floats, *, by_length: bool) -> float:
    """Return what a single read comes to in a shallow library, if any is seen to miss genes.

    Where values may have been divided ``by_length``, it is what a read of a short gene comes to.
    """
    if by_length:
        shallowest = np.argsort(-np.sum(X == 0, axis=1), kind="stable")
        X = X[shallowest[: max(2, len(X) // 4)]].T
    least = np.where(X > 0, X, np.inf).min(axis=1)
    telling = (X == 0).any(axis=1) & np.isfinite(least)
    least = least[telling] if by_length else np.where(telling, least, 0.0)
    return float(np.quantile(least, _SHALLOW)) if len(least) else 0.0
