"""MFSAC (Bose et al. 2021): bootstraps, filters and clusters, and the ranking that they give.

Our readings: a gene's frequency counts the chosen clusters that hold it, and a class that a
bootstrap misses is drawn afresh from its training samples.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive.pipeline.prefiltering import best_first, top_genes
from genehive_plugins.classifiers.mfsac.clustering import RELIEF_NEIGHBOURS, Clusterer
from genehive_plugins.prefilters import formulas
from genehive_plugins.prefilters.relieff import relieff_scores
from genehive_plugins.prefilters.summary import Summary
from genehive_plugins.prefilters.univariate import f_test

_BY_MOMENTS = {
    "f-test": formulas.f_statistic,
    "t-test": formulas.zhou_wang_t,
    "pearson": formulas.correlation,
    "snr": formulas.signal_to_noise,
}
_BY_LEVELS = {"chi2": formulas.chi_square, "mutual-info": formulas.mutual_information}


class Features(NamedTuple):
    """What one filter makes of one bootstrap, which holds ``copies[i]`` of training row i.

    The features of any samples are ``X[:, genes] @ weights``: the signed mean of each cluster.
    """

    copies: Ints
    genes: Ints
    weights: Floats


def balanced_bootstrap(y: Ints, rng: np.random.Generator) -> Ints:
    """Draw a bootstrap, repeat its rows until the classes are equal, and count each row."""
    drawn = rng.integers(len(y), size=len(y))
    sizes = np.bincount(y[drawn], minlength=y.max() + 1)
    repeats = [
        rng.choice(drawn[y[drawn] == c] if size else np.flatnonzero(y == c), sizes.max() - size)
        for c, size in enumerate(sizes)
    ]
    return np.bincount(np.concatenate([drawn, *repeats]), minlength=len(y))


def find_features(
    X: Floats, y: Ints, copies: Ints, *, top: int, representatives: int, filters: Iterable[str]
) -> Iterator[Features]:
    """Rank and cluster the genes by each filter, on one bootstrap."""
    rows = np.flatnonzero(copies)
    rows = rows[y[rows].argsort(kind="stable")]
    # Copies become weights, so the work is on half as many rows as the bootstrap has.
    drawn = y[rows], copies[rows].astype(np.float64)
    summary, clusterer = Summary(X, y, copies.astype(np.float64)), Clusterer(*drawn)
    for name in filters:
        if name in _BY_MOMENTS:
            scores = _BY_MOMENTS[name](*summary.moments)
        elif name in _BY_LEVELS:
            scores = _BY_LEVELS[name](*summary.levels)
        else:
            scores = relieff_scores(X, rows, *drawn, RELIEF_NEIGHBOURS)
        genes = top_genes(formulas.settled(scores), top)
        clusters = clusterer(X[rows[:, None], genes], name)
        chosen = best_first(formulas.settled(clusters.scores))[:representatives]
        members = clusters.cluster[:, None] == chosen
        weights = members * clusters.sign[:, None] / members.sum(axis=0)
        read = members.any(axis=1)
        yield Features(copies, genes[read], weights[read])


def bootstrap_features(training: Training, *, bootstraps: int, **options: Any) -> list[Features]:
    """Return the features of each filter on each bootstrap."""
    X, y = training.X, training.labels
    draws = [balanced_bootstrap(y, training.rng) for _ in range(bootstraps)]
    return [features for copies in draws for features in find_features(X, y, copies, **options)]


def frequencies(training: Training, found: Iterable[Features]) -> Floats:
    """Count the feature sets that read each gene. A fraction that rises with F breaks ties."""
    read = np.concatenate([features.genes for features in found])
    return np.bincount(read, minlength=training.X.shape[1]) + np.arctan(f_test(training)) / 2


def mfsac(training: Training, **options: Any) -> Floats:
    """The ranking as a prefilter."""
    if training.n_classes == 1:
        return np.zeros(training.X.shape[1])
    return frequencies(training, bootstrap_features(training, **options))
