"""Compares a new sample, by itself and as a whole, with the training samples.

docs/predicting.md gives the rules, and studies/new_cohorts.py measures them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from genehive.contracts import Floats, Ints
from genehive.values import match_quantiles, mean_quantiles, undetected

FEWEST_KNOWN = 50
_FEWEST_GENES = 100
_BACKGROUND_GENES = 1000
_MARKERS = 100
_LEAST_SPREAD_MARGIN = np.log(1.25)
_LEAST_CENTRE_MARGIN = 0.15
_SHARED_PROFILE = 0.3


class Screened(NamedTuple):
    """A sample's values to call it by, and why it can have no call, if so."""

    values: Floats
    normalised: bool = False
    reason: str = ""


@dataclass(frozen=True)
class Scale:
    """The distribution of a training sample's values.

    Parameters
    ----------
    profile
        A typical sample: the mean distribution, in the order of the genes' mean ranks.
    bounds
        The least and the greatest centre, log spread and rank correlation that pass.
    """

    profile: Floats
    bounds: Floats

    @classmethod
    def fit(cls, X: Floats) -> Self | None:
        mean_ranks = np.nan_to_num(_ranks(X), nan=0.5).mean(axis=0, keepdims=True)
        profile = match_quantiles(mean_ranks, mean_quantiles(X))[0]
        measures = np.array([_measure(sample, profile) for sample in X])
        measures = measures[np.isfinite(measures).all(axis=1)]
        return cls(profile, _bounds(measures)) if len(measures) else None

    def differs(self, sample: Floats) -> bool:
        """Whether a sample is detectably on another scale."""
        return self._outside(_measure(sample, self.profile))

    def screen(self, sample: Floats, other_platform: bool) -> Screened:
        """Pass a sample as it is, put it on the training scale, or turn it away."""
        measures = _measure(sample, self.profile)
        if np.isnan(measures).any():
            return Screened(sample, reason="nearly all of its genes have the same value")
        if measures[2] < self.bounds[0, 2]:
            likeness = f"its genes' ranks correlate {measures[2]:.2f} with theirs"
            return Screened(sample, reason=f"unlike the training samples: {likeness}")
        if not (other_platform or self._outside(measures)):
            return Screened(sample)
        expected = np.sort(self.profile[~np.isnan(sample)])
        return Screened(match_quantiles(sample[None], expected)[0], True)

    def _outside(self, measures: Floats) -> bool:
        return bool(((measures < self.bounds[0]) | (measures > self.bounds[1])).any())


@dataclass(frozen=True)
class Reference:
    """What training samples look like over some genes: the panel, class markers and background.

    ``centroids`` and ``weights`` make a second classifier. It reads ranks within the sample,
    which no change of scale can move.
    """

    scale: Scale
    centroids: Floats
    weights: Floats

    @classmethod
    def fit(cls, X: Floats, y: Ints, panel: Ints) -> tuple[Ints, Self | None]:
        """Return the columns that it reads, the panel first, and the reference if any is sound."""
        usable = np.flatnonzero(np.isnan(X).mean(axis=0) <= 0.5)
        if len(usable) < _FEWEST_GENES:
            return panel, None
        centroids, variances = _class_moments(_ranks(X), y)
        markers = usable[_markers(centroids[:, usable], variances[usable])]
        # Genes that are seldom detected would make a sound sample look blank.
        detected = usable[undetected(X)[0].mean(axis=0)[usable] < 0.9]
        pool = detected if len(detected) >= _FEWEST_GENES else usable
        background = pool[:: -(-len(pool) // _BACKGROUND_GENES)]
        columns = np.concatenate([panel, np.setdiff1d([*markers, *background], panel)])
        if (scale := Scale.fit(X[:, columns])) is None:
            return panel, None
        centroids, variances = _class_moments(_ranks(X[:, columns]), y)
        return columns, cls(scale, centroids, np.isin(columns, markers) / variances)

    def second_opinion(self, sample: Floats) -> int:
        """Return the class with the nearest centroid."""
        known = ~np.isnan(sample)
        # Absent genes are seldom a random few, so the rest keep the ranks that they usually fill.
        usual = _ranks(self.scale.profile[None])[0, known]
        ranks = match_quantiles(sample[None], np.sort(usual))
        misfits = (ranks[:, known] - self.centroids[:, known]) ** 2
        return int((misfits * self.weights[known]).sum(axis=1).argmin())


def _ranks(X: Floats) -> Floats:
    return match_quantiles(X, np.array([0.0, 1.0]))


def _class_moments(ranks: Floats, y: Ints) -> tuple[Floats, Floats]:
    """Return each class's mean ranks, and the variances within the classes, kept off zero."""
    ranks = np.nan_to_num(ranks, copy=False, nan=0.5)
    classes = range(y.max() + 1)
    centroids = np.array([ranks[y == code].mean(axis=0) for code in classes])
    squares = np.einsum("sg,sg->g", ranks, ranks) - np.bincount(y) @ centroids**2
    variances = squares.clip(0) / len(y)
    return centroids, variances + 0.1 * np.median(variances) + 1e-6


def _markers(centroids: Floats, variances: Floats) -> Ints:
    """Take for each class the genes that stand out most in it, upward and downward."""
    contrasts = (centroids - centroids.mean(axis=0)) / np.sqrt(variances)
    order, each_end = contrasts.argsort(axis=1), max(5, _MARKERS // (2 * len(centroids)))
    return np.unique([order[:, :each_end], order[:, -each_end:]])


def _measure(sample: Floats, profile: Floats) -> Floats:
    """Return a sample's centre, log spread and rank correlation, all relative to the profile."""
    pair = np.array([sample, profile])[:, ~np.isnan(sample)]
    if pair.shape[1] < FEWEST_KNOWN:
        return np.full(3, np.nan)
    tenth = pair.shape[1] // 10
    middle = np.sort(pair, axis=1)[:, tenth:-tenth]
    centres, spreads = np.median(middle, axis=1), np.ptp(middle, axis=1)
    if not spreads.all():
        return np.full(3, np.nan)
    centre, spread = (centres[0] - centres[1]) / spreads[1], np.log(spreads[0] / spreads[1])
    return np.array([centre, spread, np.ravel(np.corrcoef(_ranks(pair)))[1]])


def _bounds(measures: Floats) -> Floats:
    """Widen the training range of centre and spread, the more for few samples."""
    least, most = measures[:, :2].min(axis=0), measures[:, :2].max(axis=0)
    margins = np.maximum(
        (most - least) * max(0.25, 8 / len(measures)), [_LEAST_CENTRE_MARGIN, _LEAST_SPREAD_MARGIN]
    )
    # Each sample helped to make the profile, which alone gives it about this much correlation.
    usual = np.quantile(measures[:, 2], 0.1) - 1 / np.sqrt(len(measures))
    lowest = usual / 2 if usual > _SHARED_PROFILE else -1.0
    return np.array([[*(least - margins), lowest], [*(most + margins), 2.0]])
