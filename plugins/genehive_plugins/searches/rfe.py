"""Recursive feature elimination.

Guyon, Weston, Barnhill and Vapnik 2002, Machine Learning 46:389. Each round drops a share of the
genes that are left, so steps shrink to single genes near the end. With several classes, squared
weights are summed over the classifier's boundaries.
"""

from collections.abc import Callable, Iterator

import numpy as np

from genehive.contracts import Floats, Ints, Selection, Task
from genehive.pipeline.classifying import fit_classifier
from genehive.pipeline.prefiltering import best_first
from genehive_plugins.classifiers.svm.linear import LinearSVM
from genehive_plugins.classifiers.svm.pairs import PairSolver
from genehive_plugins.classifiers.svm.workspace import class_costs
from genehive_plugins.searches.plain import head_of, wanted_size

_VALUES_AT_ONCE = 2**18
_GENES_IN_A_PRODUCT = 4096
_MOST_SHRINKAGE = 16
"""A kernel matrix that subtraction has made this many times smaller is built afresh."""


def rfe(task: Task, *, size: int, step: float) -> Selection:
    """Refit the classifier and drop the genes of least weight, until all are ranked.

    Each fit counts as a candidate. When the budget is spent, the latest weights rank the rest.
    """
    count, ranking = wanted_size(task, size), np.arange(task.n_genes)
    if task.training.n_classes < 2:
        return head_of(ranking.tolist(), task, count)
    left, weigh = task.n_genes, _weigher(task)
    while left > 1 and task.budget.take(1):
        genes = np.sort(ranking[:left])
        ranking[:left] = genes[best_first(weigh(genes)[:left])]
        fewer = left - max(1, int(step * left))
        left = count if fewer < count < left else fewer
    return head_of(ranking.tolist(), task, count)


def _weigher(task: Task) -> Callable[[Ints], Floats]:
    """Weigh genes by the classifier or, if it has no weights, by a linear SVM with C = 1."""
    classifier, seed = task.classifier, int(task.rng.integers(2**32))
    is_svm = classifier.spec.load() is LinearSVM
    svm = classifier.build() if is_svm else LinearSVM()
    by_svm = _SvmWeigher(task, svm) if is_svm or classifier.spec.selects_genes else None

    def weigh(genes: Ints) -> Floats:
        nonlocal by_svm
        if by_svm is None:
            X = np.hstack([task.training.X.take(genes, axis=1), task.forced])
            fitted = fit_classifier(classifier, X, task.training.labels, seed)
            if hasattr(fitted, "coef_"):
                return np.square(np.atleast_2d(fitted.coef_)).sum(axis=0)
            if hasattr(fitted, "feature_importances_"):
                return fitted.feature_importances_
            by_svm = _SvmWeigher(task, svm)
        return by_svm(genes)

    return weigh


class _SvmWeigher:
    """Weighs ever fewer genes, carrying the kernel matrix and the duals from round to round."""

    def __init__(self, task: Task, svm: LinearSVM) -> None:
        y, X = task.training.labels, task.training.X
        by_class, sizes = np.argsort(y, kind="stable"), np.bincount(y)
        self._solver = PairSolver(sizes, class_costs(y, svm.C, svm.class_weight))
        self._classes = [
            slice(end - size, end) for size, end in zip(sizes, sizes.cumsum(), strict=True)
        ]
        # A pair's duals touch two classes only, so its weights are the sum of a part from each.
        first, second = np.triu_indices(len(sizes), 1)
        by_part = np.argsort(np.r_[first, second], kind="stable")
        self._pairs_of = (by_part % len(first)).reshape(len(sizes), -1)
        self._parts_of = np.argsort(by_part).reshape(2, -1)
        self._at_once = max(1, _VALUES_AT_ONCE // (len(y) + len(by_part)))
        self._forced = task.n_genes + np.arange(task.forced.shape[1])
        self._values = np.empty((task.n_genes + len(self._forced), len(y)))
        self._values[task.n_genes :] = (task.forced - task.forced.mean(axis=0))[by_class].T
        for start in range(0, task.n_genes, self._at_once):
            block = X[by_class, start : start + self._at_once].T
            self._values[start : start + len(block)] = block - block.mean(axis=1, keepdims=True)
        self._in_gram, self._built_trace = np.zeros(0, np.int64), np.inf

    def __call__(self, genes: Ints) -> Floats:
        genes = np.concatenate([genes, self._forced])
        self._update_gram(genes)
        duals, _ = self._solver.solve(rank=len(genes))
        by_class = [
            duals[:, rows][pairs] for pairs, rows in zip(self._pairs_of, self._classes, strict=True)
        ]
        weights = []
        for values in self._blocks(genes, self._at_once):
            parts = np.empty((*self._pairs_of.shape, len(values)))
            for own, rows, part in zip(by_class, self._classes, parts, strict=True):
                np.matmul(own, values.T[rows], out=part)
            first, second = parts.reshape(-1, len(values))[self._parts_of]
            first += second
            weights.append(np.einsum("pg,pg->g", first, first))
        return np.concatenate(weights)

    def _update_gram(self, genes: Ints) -> None:
        gram = self._solver.gram
        kept = np.zeros(len(self._values), bool)
        kept[genes] = True
        dropped, self._in_gram = self._in_gram[~kept[self._in_gram]], genes
        for values in self._blocks(dropped, _GENES_IN_A_PRODUCT):
            gram -= values.T @ values
        if _MOST_SHRINKAGE * gram.trace() < self._built_trace:
            gram[:] = 0
            for values in self._blocks(genes, _GENES_IN_A_PRODUCT):
                gram += values.T @ values
            self._built_trace = gram.trace()

    def _blocks(self, genes: Ints, size: int) -> Iterator[Floats]:
        return (self._values[genes[at : at + size]] for at in range(0, len(genes), size))
