"""Recognises columns that cannot serve as each other's yardstick."""

from collections.abc import Callable

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive_plugins.hive.glance import constant_genes
from genehive_plugins.hive.moments import Moments

# Were the columns' class differences unrelated, their common part would hold 1 / columns of the
# signal. The share that may be given up with it grows with the columns, to all of it at this many.
_PLENTY = 30
_UNLIKE_UNITS = 20
# A balanced panel has half its signal in its level, give or take a gene.
_BALANCED, _NEARLY_ALL, _LONGEST_PANEL = 0.5, 0.9, 500
# How far genes' means differ, in their standard deviations, and how far those are from 1.
_ALIKE_IN_MEAN, _NEAR_ONE = 0.4, 0.25


def are_unrelated(training: Training, as_logs: Callable[[Floats], Floats]) -> bool:
    """Whether the columns are few, and in unlike units or with much signal in their level."""
    count = training.X.shape[1]
    if count >= _PLENTY or training.y is None:
        return False
    X = _varying(as_logs(training.X))
    if X.shape[1] < 2 or (spreads := X.std(axis=0)).max() > _UNLIKE_UNITS * spreads.min():
        return X.shape[1] > 0
    return _share_in_level(X, training.strata) > count / _PLENTY


def need_references(training: Training, normalised: Floats) -> bool:
    """Whether a panel's genes all move one way, so that comparing them would erase the signal."""
    if training.y is None or normalised.shape[1] > _LONGEST_PANEL:
        return False
    X = _varying(normalised)
    count = X.shape[1]
    if not count:
        return False
    return _share_in_level(X, training.strata) > min(_BALANCED + 1 / count, _NEARLY_ALL)


def _share_in_level(X: Floats, y: Ints) -> float:
    """Return how much of the classes' squared distances lies in the columns' common level."""
    moments = Moments.of(X, np.unique(y, return_inverse=True)[1], 1.0)
    centres = (moments.means - moments.means.mean(axis=0)) / moments.scales
    level = 1 / moments.scales
    precision = np.linalg.inv(moments.correlations(X, X.shape[1]))
    in_level = np.square(centres @ precision @ level).sum() / (level @ precision @ level)
    return float(in_level / (np.sum(centres @ precision * centres) or 1.0))


def _varying(X: Floats) -> Floats:
    """Return the columns that vary, with their means in their gaps."""
    X = X[:, ~constant_genes(X)]
    return np.where(gaps, np.nanmean(X, axis=0), X) if (gaps := np.isnan(X)).any() else X


def look_standardised(X: Floats) -> bool:
    """Whether the genes of these few samples all have a mean near 0 and a spread near 1."""
    means = X.mean(axis=0)
    known = ~np.isnan(means)
    if not known.any() or np.sqrt(np.square(means[known]).mean()) >= _ALIKE_IN_MEAN:
        return False
    return bool(abs(np.median(X[:, known].std(axis=0)) - 1) < _NEAR_ONE)
