"""Estimates how much of another laboratory's cohort belongs to each class.

Matching gene means alone would take every cohort for a mixture like the training one. Two things
tell otherwise. A laboratory shifts genes at random, and seldom just as a class does. And in a
mixture the panel's genes move together, in as many clusters as there are classes. Both are weighed
for each class in turn, over a grid of its shares, with any labels.
"""

from itertools import product

import numpy as np

from genehive.contracts import Floats, Ints
from genehive.models.centroids import Centroids
from genehive.models.rules import softmax

GRID = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 1])
# Beforehand, a share is this near an even one, but for a chance of all, none, or 90:10. The
# training shares say little of another study's, and wrongly assuming even ones costs the least.
_USUAL_DEVIATION, _CHANCE_OF_EXTREMES = 0.15, 0.5
_EXTREMES = np.isin(GRID, (0, 0.1, 0.9, 1))
# Elsewhere the classes may be far nearer to each other than among the samples that chose the
# panel, and of another width.
_SEPARATIONS, _WIDENINGS = (0.25, 0.4, 0.6, 0.8, 1.0, 1.25), (0.4, 0.6, 0.9, 1.3, 1.8, 2.6)
# Real classes are no bell curves, so the shape of a cohort counts as this many samples at most.
_MOST_EVIDENCE = 120
# In variances within a class: the least by which laboratories are taken to differ.
_LEAST_OFFSET = 0.04
# Genes' offsets are not independent, and some samples fit no class.
_OFFSET_WEIGHT, _STRAY_DENSITY = 0.6, 0.01


def share_chances(centroids: Centroids, logs: Floats, y: Ints) -> Floats:
    """Return for each class the chance of each share in ``GRID``, among unlabelled samples.

    ``logs`` has no gaps, and ``y`` is negative where there is no label.
    """
    return np.array([_chances(centroids, logs, y, code) for code in range(len(centroids.means))])


def _chances(centroids: Centroids, logs: Floats, y: Ints, code: int) -> Floats:
    usual = centroids.shares
    others = np.where(np.arange(len(usual)) == code, 0.0, usual) / (1 - usual[code])
    mixes = np.outer(1 - GRID, others)
    mixes[:, code] = GRID
    counts = np.bincount(y[y >= 0], minlength=len(usual))
    wholes = (counts + mixes * np.sum(y < 0)) / len(y)
    near = np.exp(-0.5 * ((GRID - 1 / len(usual)) / _USUAL_DEVIATION) ** 2) * np.gradient(GRID)
    prior = (1 - _CHANCE_OF_EXTREMES) * near / near.sum()
    prior += _CHANCE_OF_EXTREMES * _EXTREMES / _EXTREMES.sum()
    way = centroids.means[code] - others @ centroids.means
    shape = _by_shape(centroids, logs, y, mixes, wholes, way, max(1.0, centroids.coherence[code]))
    return softmax(np.log(prior) + _by_offsets(centroids, logs, wholes) + shape)


def _by_offsets(centroids: Centroids, logs: Floats, wholes: Floats) -> Floats:
    """The log-likelihood of the genes' offsets under each mixture, their size being unknown."""
    variances, n_genes = centroids.spreads**2, logs.shape[1]
    weights = 2 / (variances + variances.mean())
    offsets = logs.mean(axis=0) - wholes @ centroids.means
    offsets -= np.average(offsets, axis=1, weights=weights)[:, None]
    squares = np.square(offsets) @ weights + n_genes * (_LEAST_OFFSET + 1 / len(logs))
    return -_OFFSET_WEIGHT * (n_genes - 1) / 2 * np.log(squares)


def _by_shape(
    centroids: Centroids,
    logs: Floats,
    y: Ints,
    mixes: Floats,
    wholes: Floats,
    way: Floats,
    coherence: float,
) -> Floats:
    """The log-likelihood under each mixture of where the standardised samples lie on one way."""
    variances, deviations = centroids.spreads**2, logs.std(axis=0)
    way = way * centroids.mixed(centroids.shares)[1]
    places = (logs - logs.mean(axis=0)) / np.where(deviations, deviations, np.inf) @ way
    apart = centroids.means - (wholes @ centroids.means)[:, None]
    between = np.einsum("mc,mcg->mg", wholes, np.square(apart))
    chances = np.where((y >= 0)[:, None], np.eye(len(centroids.means))[y], mixes[:, None])
    weights = np.where(y >= 0, 1.0, min(1.0, _MOST_EVIDENCE / max(1, int(np.sum(y < 0)))))
    breadths, likelihoods = (wholes @ centroids.breadths)[:, None], []
    for separation, widening in product(_SEPARATIONS, _WIDENINGS):
        loadings = way / np.sqrt(breadths * variances + separation**2 * between)
        centres = separation * np.einsum("mcg,mg->mc", apart, loadings)
        pooled = (widening * coherence * np.square(loadings) @ variances).clip(1e-24)[:, None]
        widths = np.sqrt(pooled * centroids.breadths)[:, None]
        gaps = (places[:, None] - centres[:, None]) / widths
        densities = (chances * np.exp(-0.5 * gaps**2) / widths).sum(axis=2)
        likelihoods.append(
            np.log(densities + _STRAY_DENSITY / np.sqrt(pooled * breadths)) @ weights
        )
    return np.logaddexp.reduce(likelihoods)
