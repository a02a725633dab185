"""Recursive feature elimination.

Guyon, Weston, Barnhill and Vapnik 2002, Machine Learning 46:389. Each round drops a share of the
genes that are left, so steps shrink to single genes near the end. With several classes, squared
weights are summed over the classifier's boundaries.
"""

from collections.abc import Callable

import numpy as np

from genehive.classifying import fit_classifier
from genehive.contracts import Floats, Selection, Task
from genehive.prefiltering import best_first
from genehive.stage import Stage
from genehive_plugins.classifiers.svm.linear import solve_pairs
from genehive_plugins.classifiers.svm.workspace import class_costs
from genehive_plugins.searches.plain import head_of, wanted_size


def rfe(task: Task, *, size: int, step: float) -> Selection:
    """Refit the classifier and drop the genes of least weight, until all are ranked.

    Each fit counts as a candidate. When the budget is spent, the latest weights rank the rest.
    """
    count, weigh = wanted_size(task, size), _weigher(task)
    ranking = np.arange(task.n_genes)
    left = task.n_genes if task.training.n_classes > 1 else 0
    while left > 1 and task.budget.take(1):
        genes = np.sort(ranking[:left])
        weights = weigh(np.hstack([task.training.X.take(genes, axis=1), task.forced]))
        ranking[:left] = genes[best_first(weights[:left])]
        fewer = left - max(1, int(step * left))
        left = count if fewer < count < left else fewer
    return head_of(ranking.tolist(), task, count)


def _weigher(task: Task) -> Callable[[Floats], Floats]:
    """Weigh columns by the classifier or, if it has no weights, by a linear SVM with C = 1."""
    classifier, y = task.classifier, task.training.labels
    seed = int(task.rng.integers(2**32))
    svm = classifier if classifier.name == "svm" else Stage.named("classifier", "svm")
    costs = class_costs(y, **svm.options)

    def by_svm(X: Floats) -> Floats:
        # Straight to the solver: an estimator's checks take longer than the fit.
        centred = X - X.mean(axis=0)
        duals, _ = solve_pairs(centred @ centred.T, y, costs, rank=X.shape[1])
        return np.square(duals @ centred).sum(axis=0)

    def by_classifier(X: Floats) -> Floats:
        fitted = fit_classifier(classifier, X, y, seed)
        if hasattr(fitted, "coef_"):
            return np.square(np.atleast_2d(fitted.coef_)).sum(axis=0)
        return fitted.feature_importances_ if hasattr(fitted, "feature_importances_") else by_svm(X)

    return by_svm if classifier is svm or classifier.spec.selects_genes else by_classifier
