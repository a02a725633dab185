"""Keeps undeclared Ct from being called upside down.

Delta-Ct looks like any other logarithm. What gives it away is the order of its genes: those that
were bright in training are low. Further genes show that plainly. For a panel, three accounts are
weighed: it was measured as in training, or on another assay, or on another assay and upside down.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from genehive.arrays import gene_means
from genehive.contracts import Floats
from genehive.models.centroids import Centroids, bends_of, logs_of
from genehive.models.predictor import Predictor
from genehive.models.profile import Profile

# A rank correlation of further genes with training counts from this size, and this many errors.
_ORDERED, _BEYOND_CHANCE = 0.35, 3.5
# In spreads of a gene. Centred genes have no order, and two parts of one centred study mirror
# each other.
_ORDER_IN_TRAINING = 0.85
# The odds beforehand against being upside down. Another targeted assay is mostly qPCR.
_OWN_ODDS, _OTHER_ODDS = 20, 0.1
# In log2: how far the level strays on the training assay and on another, and a gene on another.
_OWN_LEVEL, _OTHER_LEVEL, _OTHER_GENES = 1.0, 8.0, (0.5, 1.0, 2.5)
# What a batch adds to a gene's variance on the training assay, in variances within a class.
_OWN_GENES = (0.1, 0.7, 5.0)


def chance_upside_down(predictor: Predictor, X: Floats, shift: float) -> float:
    """``X`` has the predictor's columns. Its panel lies ``shift`` above that of training."""
    if not (check := predictor.check):
        return 0.0
    if check.profile and (alike := _correlation(check.profile, X)):
        return float(alike < 0)
    return _by_panel(check.centroids, replace(predictor, adaptation=None).normalised(X), shift)


def _correlation(profile: Profile, X: Floats) -> float:
    """Return that of the further genes' means with training, or 0 if it is not clear."""
    if profile.means.std() < _ORDER_IN_TRAINING * np.median(profile.spreads):
        return 0.0
    found = pd.DataFrame(X[:, profile.columns]).mean()
    means = pd.DataFrame({"found": found, "usual": profile.means}).dropna()
    alike = means.corr("spearman").to_numpy()[0, 1]
    least = max(_ORDERED, _BEYOND_CHANCE / np.sqrt(max(1, len(means))))
    return float(alike) if abs(alike) > least else 0.0


def _by_panel(centroids: Centroids, X: Floats, shift: float) -> float:
    found, classes = gene_means(X), centroids.means
    if centroids.bends is not None:
        bends = bends_of(X)
        found = gene_means(logs_of(X, bends)) + np.log(bends)
        classes = classes + np.log(centroids.bends)
    if not (known := ~np.isnan(X).all(axis=0)).any():
        return 0.0
    mixed = centroids.shares @ classes
    # The samples may be of one class, mixed as in training, or in between.
    usual = np.vstack([classes, (classes + mixed) / 2, mixed])[:, known]
    found, within = found[known], centroids.spreads[known] ** 2
    steps = shift - (np.median(usual, axis=1) - np.median(mixed[known]))

    def fit(values: Floats, strays: list[Floats | float], level: float) -> float:
        """The log likelihood of the panel's shape, and of its level."""
        each = []
        for stray in strays:
            weights = 1 / (within / len(X) + stray)
            gaps = values - usual
            gaps -= (gaps @ weights / weights.sum())[:, None]
            variance = level**2 + within.mean() / len(X) / len(found)
            misfits = gaps**2 @ weights + steps**2 / variance
            each.append(np.log(weights).sum() - np.log(weights.sum() * variance) - misfits)
        return float(np.logaddexp.reduce(np.ravel(each) / 2))

    own = fit(found, [share * within for share in _OWN_GENES], _OWN_LEVEL)
    other, mirrored = (
        fit(each, [spread**2 for spread in _OTHER_GENES], _OTHER_LEVEL) for each in (found, -found)
    )
    upright = np.logaddexp(own + np.log(_OWN_ODDS), other + np.log(_OTHER_ODDS))
    return float(np.exp(mirrored - np.logaddexp(upright, mirrored)))
