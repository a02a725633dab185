"""Nearest shrunken centroids, or PAM (Tibshirani et al. 2002), with the classes' shares as priors.

As in pamr, thirty thresholds are tried, and the largest with the fewest held-out errors is taken.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from genehive.contracts import Floats, Ints, Selection, Task, Training
from genehive.models.rules import Linear
from genehive_plugins.comparators.path import for_classifier, inner_splits, strongest

_THRESHOLDS = 30


@dataclass(frozen=True)
class Centroids:
    """``gaps`` are the classes' distances from the ``middle``, in their standard ``errors``."""

    middle: Floats
    scales: Floats
    errors: Floats
    gaps: Floats
    priors: Floats
    fudge: float

    @classmethod
    def of(cls, X: Floats, y: Ints, fudge: float | None = None) -> Centroids:
        sizes, middle = np.bincount(y), X.mean(axis=0)
        means = np.array([X[y == code].mean(axis=0) for code in range(len(sizes))])
        residuals = X - means[y]
        scatter = np.einsum("sg,sg->g", residuals, residuals)
        spreads = np.sqrt(scatter / max(1, len(y) - len(sizes)))
        fudge = float(np.median(spreads)) if fudge is None else fudge
        scales = np.where(spreads + fudge > 0, spreads + fudge, 1.0)
        errors = np.sqrt(1 / sizes - 1 / len(y))[:, None]
        gaps = (means - middle) / scales / np.where(errors > 0, errors, np.inf)
        return cls(middle, scales, errors, gaps, sizes / len(y), fudge)

    def linear(self, threshold: float | Floats) -> tuple[Floats, Floats]:
        """Return the weights, classes by genes, and the offsets of the classes' log-odds."""
        shrunken = self.errors * (self.gaps - self.gaps.clip(-threshold, threshold))
        weights = shrunken / self.scales
        lengths = np.square(shrunken).sum(axis=1)
        return weights, np.log(self.priors) - 0.5 * lengths - weights @ self.middle


def rule(training: Training, *, threshold: float, fudge: float | None) -> Linear:
    """Covariates, which come last, are not shrunken."""
    classes, y = np.unique(training.labels, return_inverse=True)
    genes = np.arange(training.X.shape[1]) < training.X.shape[1] - training.n_covariates
    return Linear(classes, *Centroids.of(training.X, y, fudge).linear(threshold * genes))


def shrinkage_path(task: Task, *, size: int | None, folds: int) -> Selection:
    X, y, most = task.training.X, task.training.labels, task.room(size)
    whole = Centroids.of(X, y)
    reaches = np.sort(np.abs(whole.gaps).max(axis=0))[::-1]
    # Any lower threshold would let in more genes than there is room for.
    threshold = float(reaches[most]) if most < len(reaches) else 0.0
    if size is None:
        thresholds = np.linspace(reaches[0], threshold, _THRESHOLDS)[1:]
        errors = np.zeros(len(thresholds))
        for train, test in inner_splits(task, folds):
            part, unseen = Centroids.of(X[train], y[train]), X[test]
            for at, (weights, offsets) in enumerate(map(part.linear, thresholds)):
                errors[at] += np.sum((unseen @ weights.T + offsets).argmax(axis=1) != y[test])
        threshold = float(thresholds[errors.argmin()])
        most = min(most, max(1, int(np.sum(reaches > threshold))))
    learned = {"threshold": threshold, "fudge": whole.fudge}
    return Selection(
        strongest(whole.gaps, most).tolist(), classifier_options=for_classifier(task, learned)
    )
