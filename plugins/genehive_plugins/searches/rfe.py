"""Recursive feature elimination.

Guyon, Weston, Barnhill and Vapnik 2002, Machine Learning 46:389. Each round drops a share of the
genes that are left, so steps shrink to single genes near the end. With several classes, squared
weights are summed over the classifier's boundaries.
"""

import numpy as np

from genehive.classifying import fit_classifier
from genehive.contracts import Floats, Ints, Selection, Task
from genehive.prefiltering import best_first
from genehive.stage import Stage
from genehive_plugins.searches.plain import head_of, wanted_size


def rfe(task: Task, *, size: int, step: float) -> Selection:
    """Refit the classifier and drop the genes of least weight, until all are ranked.

    A linear SVM gives the weights for a classifier that has none. Each fit counts as a candidate;
    when the budget is spent, the latest weights rank the genes that are left.
    """
    count, labels = wanted_size(task, size), task.training.labels
    ranking = np.arange(task.n_genes)
    left = task.n_genes if task.training.n_classes > 1 else 0
    stand_in = Stage.named("classifier", "svm")
    ranker = stand_in if task.classifier.spec.selects_genes else task.classifier
    seed = int(task.rng.integers(2**32))
    while left > 1 and task.budget.take(1):
        genes = np.sort(ranking[:left])
        X = np.hstack([task.training.X.take(genes, axis=1), task.forced])
        weights = _weights(ranker, X, labels, seed)
        if weights is None:
            ranker, weights = stand_in, _squares(fit_classifier(stand_in, X, labels).coef_)
        ranking[:left] = genes[best_first(weights[:left])]
        fewer = left - max(1, int(step * left))
        left = count if fewer < count < left else fewer
    return head_of(ranking.tolist(), task, count)


def _weights(ranker: Stage, X: Floats, y: Ints, seed: int) -> Floats | None:
    fitted = fit_classifier(ranker, X, y, seed)
    if (coefficients := getattr(fitted, "coef_", None)) is not None:
        return _squares(coefficients)
    return getattr(fitted, "feature_importances_", None)


def _squares(coefficients: Floats) -> Floats:
    return np.square(np.atleast_2d(coefficients)).sum(axis=0)
