"""Tells a panel's markers from the genes that are only their yardstick."""

from collections.abc import Sequence
from itertools import combinations
from math import erfc, sqrt
from typing import NamedTuple

import numpy as np

from genehive.contracts import Bools, Floats
from genehive_plugins.hive.moments import Moments

_FALSE_DISCOVERIES = 0.01
# A gene that differs nearly as much as the panel's best is doing a marker's work, proven or not.
_NEARLY_THE_BEST = 0.75
_FOLLOWS_THE_LEVEL = 0.5
_FEWEST_UNCHANGED, _CLIMBS = 0.05, 30
_GENES_EXAMINED = 2000


class Evidence(NamedTuple):
    """Each gene's largest class difference, in standard errors, and whether it is beyond doubt."""

    strengths: Floats
    proven: Bools

    @property
    def markers(self) -> Bools:
        return self.proven | (self.strengths >= _NEARLY_THE_BEST * self.strengths.max(initial=0))


def weigh(panel: Sequence[int], moments: Moments, levels: Floats, follows: Floats) -> Evidence:
    """Judge the panel's genes among all. They move by ``follows`` with the ``levels`` taken out."""
    sizes = np.bincount(moments.y)
    by_class = np.bincount(moments.y, levels) / sizes
    pairs = list(combinations(range(len(sizes)), 2))
    variances, usable = np.square(moments.scales), np.flatnonzero(follows > _FOLLOWS_THE_LEVEL)
    usable = usable[:: 1 + len(usable) // _GENES_EXAMINED]
    baselines = np.zeros(len(sizes))
    for code in range(1, len(sizes) if len(usable) else 0):
        gaps = (moments.means[code, usable] - moments.means[0, usable]) / follows[usable]
        error = np.sqrt(np.median(variances[usable]) * (1 / sizes[0] + 1 / sizes[code]))
        baselines[code] = _no_change(gaps, by_class[0] - by_class[code], error)
    centres = (moments.means - np.outer(baselines, follows)) / moments.scales
    strengths, proven = np.zeros(len(panel)), np.zeros(len(panel), bool)
    for a, b in pairs:
        gaps = (centres[a] - centres[b]) / np.sqrt(1 / sizes[a] + 1 / sizes[b])
        own = gaps[list(panel)]
        np.maximum(strengths, np.abs(own), out=strengths)
        for at in np.flatnonzero(~proven & (np.abs(own) > 2)):
            # Each direction has its own rate: many genes going up prove nothing of one going down.
            by_chance = erfc(abs(own[at]) / sqrt(2)) / 2 * len(gaps) * len(pairs)
            proven[at] = by_chance < _FALSE_DISCOVERIES * np.count_nonzero(gaps / own[at] >= 1)
    return Evidence(strengths, proven)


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
