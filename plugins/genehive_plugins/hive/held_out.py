"""Judges the genes that inner folds chose, on the samples that those folds left out."""

from collections.abc import Sequence

import numpy as np

from genehive.contracts import Floats, InnerFold, Ints, Losses
from genehive_plugins.hive.moments import Moments

_TEMPERATURES = np.geomspace(1000, 1, 19)
_UNKNOWN = 1e6
_HOLDS_UP = 1 / 3


def length_that_holds_up(X: Floats, y: Ints, folds: Sequence[InnerFold], drifts: Floats) -> int:
    """Return how far down the folds' panels the genes' class differences recur when held out.

    The share that recurs is about 1 for true markers, and 0 for genes that differed by chance.
    The ``drifts`` of normalising, classes by genes, would recur too, and are taken off.
    """
    seen, recurring = np.zeros((2, max(len(fold.genes) for fold in folds)))
    weights = 1 / np.bincount(y)[y]
    for train, test, genes in folds:
        classes, codes = np.unique(y[train], return_inverse=True)
        test, panel = test[np.isin(y[test], classes)], X[:, genes] - drifts[:, genes][y]
        moments = Moments.of(panel[train], codes, len(train))
        middle = moments.means.mean(axis=0)
        expected = (moments.means - middle)[np.searchsorted(classes, y[test])] / moments.scales
        seen[: len(genes)] += weights[test] @ np.square(expected)
        agreement = expected * (panel[test] - middle) / moments.scales
        recurring[: len(genes)] += weights[test] @ agreement
    kept = recurring / np.where(seen > 0, seen, 1.0)
    return 1 + int(np.cumsum(kept.clip(max=1) - _HOLDS_UP).argmax())


def log_likelihoods(
    moments: Moments, correlations: Floats, unseen: Floats, *, level: Floats | None
) -> Floats:
    """Return sizes by samples by classes, for the first 0, 1, 2... genes, from one factorisation.

    ``level`` is how the genes follow a sample's level, if that is unknown.
    """
    if level is not None:
        level = level * np.sqrt(_UNKNOWN * moments.typical) / moments.scales
        correlations = correlations + np.outer(level, level)
    whitening = np.linalg.inv(np.linalg.cholesky(correlations)) / moments.scales
    middle = moments.means.mean(axis=0)
    centres, samples = whitening @ (moments.means - middle).T, whitening @ (unseen - middle).T
    by_gene = (samples[:, :, None] - 0.5 * centres[:, None]) * centres[:, None]
    return np.cumulative_sum(by_gene, axis=0, include_initial=True)


def brier_losses(likelihoods: Floats, y: Ints) -> Losses:
    """Score sizes by samples by classes. The log loss would let one wrong label rule them all."""
    # A sample says nothing about a model that never saw its class.
    judged = np.isfinite(likelihoods[0, np.arange(len(y)), y])
    truth = y[judged]
    weights = 1 / np.bincount(truth)[truth]
    weights /= weights.sum() or 1.0
    by_size = []
    for each in likelihoods[:, judged]:
        odds = np.exp((each.T - each.max(axis=1)) / _TEMPERATURES[:, None, None])
        stated = odds / odds.sum(axis=1, keepdims=True)
        losses = np.square(stated).sum(axis=1) - 2 * stated[:, truth, np.arange(len(truth))] + 1
        by_size.append(losses[(losses @ weights).argmin()])
    return Losses(np.array(by_size), weights)
