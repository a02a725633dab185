"""Filters that score each gene by itself."""

import numpy as np
from scipy import special, stats

from genehive.contracts import Floats, Ints, Training


def _sums_of_squares(X: Floats, y: Ints) -> tuple[Floats, Floats]:
    centred = X - X[0]
    centred -= centred.mean(axis=0)
    members = y == np.arange(y.max() + 1)[:, None]
    between = ((members @ centred) ** 2 / members.sum(axis=1, keepdims=True)).sum(axis=0)
    return between, np.einsum("ij,ij->j", centred, centred)


def f_test(training: Training) -> Floats:
    between, total = _sums_of_squares(training.X, training.labels)
    n, classes = len(training.X), training.n_classes
    within = np.maximum(total - between, 1e-15 * total + 1e-300)
    return between / within * (n - classes) / max(classes - 1, 1)


def f_p_values(scores: Floats, training: Training) -> Floats:
    return special.fdtrc(training.n_classes - 1, len(training.X) - training.n_classes, scores)


def kruskal(training: Training) -> Floats:
    between, total = _sums_of_squares(stats.rankdata(training.X, axis=0), training.labels)
    return (len(training.X) - 1) * between / np.where(total, total, np.inf)


def kruskal_p_values(scores: Floats, training: Training) -> Floats:
    return special.chdtrc(training.n_classes - 1, scores)


def keep_all(training: Training) -> Ints:
    return np.arange(training.X.shape[1])
