"""Gives samples the distribution of a reference, each by itself. NaN marks a gap."""

import numpy as np

from genehive.arrays import Floats


def mean_quantiles(X: Floats) -> Floats:
    """Return the mean of the sorted samples. One with gaps is first stretched to full length."""
    total, counted = np.zeros(X.shape[1]), 0
    for sample in X:
        ordered = np.sort(sample)
        if known := _known(ordered):
            total += _stretch(ordered[:known], len(total))
            counted += 1
    return total / max(counted, 1)


def match_quantiles(X: Floats, reference: Floats) -> Floats:
    """Replace each value by the sorted ``reference`` at its rank, or the mean rank of its ties."""
    matched = np.full(X.shape, np.nan)
    # Tables have an entry for each half rank, where an even number of ties falls.
    full_table = _stretch(reference, 2 * X.shape[1] - 1)
    is_edge = np.ones(X.shape[1] + 1, bool)
    for sample, result in zip(X, matched, strict=True):
        order = sample.argsort()
        ordered = sample.take(order)
        if not (known := _known(ordered)):
            continue
        table = full_table if known == len(sample) else _stretch(reference, 2 * known - 1)
        np.not_equal(ordered[1:], ordered[:-1], out=is_edge[1:-1])
        edges = is_edge[: known + 1].nonzero()[0]
        starts, ends = edges[:-1], edges[1:]
        result[order[:known]] = table.take(starts + ends - 1).repeat(ends - starts)
    return matched


def _known(ordered: Floats) -> int:
    """Count the values before the gaps, which sort last."""
    return int(ordered.searchsorted(np.nan))


def _stretch(ordered: Floats, length: int) -> Floats:
    if length == len(ordered):
        return ordered
    last = len(ordered) - 1
    places = np.linspace(0, last, length) if length > 1 else np.array([last / 2])
    return np.interp(places, np.arange(len(ordered)), ordered)
