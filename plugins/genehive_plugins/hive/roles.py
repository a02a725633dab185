"""Tells a panel's markers from the genes that are only their yardstick."""

from collections.abc import Sequence
from itertools import combinations
from math import erfc, sqrt
from typing import NamedTuple

import numpy as np

from genehive.contracts import Bools, Floats
from genehive_plugins.hive.moments import Moments

_FALSE_DISCOVERIES = 0.01
_BARS = np.linspace(2, 8, 61)
_BY_CHANCE = np.array([erfc(bar / sqrt(2)) / 2 for bar in _BARS])
# An unproven gene is a reference if it differs less than this share of what the proven ones do:
# the first where hardly any gene is proven to move its way, and otherwise the second.
_UNLIKE_ANY, _MUCH_WEAKER, _COMPANY = 0.75, 0.4, 3
# What moderating the variances adds.
_PRIOR_FREEDOM = 30
_FOLLOWS_THE_LEVEL = 0.5
_FEWEST_UNCHANGED, _CLIMBS = 0.05, 30
_GENES_EXAMINED = 2000


class Evidence(NamedTuple):
    """Which of a panel's genes differ beyond doubt, and which serve only as references."""

    proven: Bools
    references: Bools


def drifts(moments: Moments, levels: Floats, follows: Floats) -> Floats:
    """Return, classes by genes, how far unchanged genes moved when the ``levels`` were taken out.

    Among few genes, a strong marker raises its class's level, and so lowers all the others.
    """
    sizes = np.bincount(moments.y)
    by_class = np.bincount(moments.y, levels) / sizes
    variances = np.square(moments.scales)
    usable = np.flatnonzero(follows > _FOLLOWS_THE_LEVEL)
    usable = usable[:: 1 + len(usable) // _GENES_EXAMINED]
    baselines = np.zeros(len(sizes))
    for code in range(1, len(sizes) if len(usable) else 0):
        gaps = (moments.means[code, usable] - moments.means[0, usable]) / follows[usable]
        error = np.sqrt(np.median(variances[usable]) * (1 / sizes[0] + 1 / sizes[code]))
        baselines[code] = _no_change(gaps, by_class[0] - by_class[code], error)
    return np.outer(baselines, follows)


def weigh(panel: Sequence[int], moments: Moments, drifts: Floats) -> Evidence:
    """Judge the panel's genes among all."""
    sizes = np.bincount(moments.y)
    pairs = list(combinations(range(len(sizes)), 2))
    centres = (moments.means - drifts) / moments.scales
    strengths = np.zeros(len(panel))
    proven, in_company = np.zeros((2, len(panel)), bool)
    for a, b in pairs:
        gaps = (centres[a] - centres[b]) / np.sqrt(1 / sizes[a] + 1 / sizes[b])
        own = gaps[list(panel)]
        # Each direction has its own rate: many genes going up prove nothing of one going down.
        for sign in (1, -1):
            bar = _least_proven(sign * gaps, len(pairs), moments.freedom + _PRIOR_FREEDOM)
            proven |= sign * own >= bar
            in_company[sign * own > strengths] = np.count_nonzero(sign * gaps >= bar) >= _COMPANY
        np.maximum(strengths, np.abs(own), out=strengths)
    if not proven.any():
        return Evidence(proven, proven)
    shares = np.where(in_company, _MUCH_WEAKER, _UNLIKE_ANY)
    weak = strengths < shares * np.median(strengths[proven])
    return Evidence(proven, weak & ~proven)


def _least_proven(gaps: Floats, n_tests: int, freedom: int) -> float:
    """Return the least gap, in standard errors, above which few discoveries are false."""
    # The t statistics that are as rare as these normal ones.
    bars = np.sqrt(freedom * np.expm1(np.square(_BARS) / freedom))
    counts = np.bincount(np.searchsorted(bars, gaps[gaps > bars[0]]) - 1, minlength=len(bars))
    beyond = np.cumsum(counts[::-1])[::-1]
    passed = _BY_CHANCE * len(gaps) * n_tests < _FALSE_DISCOVERIES * beyond
    return float(bars[passed.argmax()]) if passed.any() else np.inf


def _no_change(gaps: Floats, as_given: float, error: float) -> float:
    """Return the gap that stands for no change: the peak nearest to none in the values as given.

    Most genes' gap would not do, since most genes of a targeted assay may well have changed.
    """
    peak = as_given
    for _ in range(_CLIMBS):
        nearness = np.exp(-0.5 * np.square((gaps - peak) / error))
        if not nearness.any():
            break
        peak = nearness @ gaps / nearness.sum()
    crowded = np.mean(np.abs(gaps - peak) < 2 * error) >= _FEWEST_UNCHANGED
    return float(peak if crowded else np.median(gaps))
