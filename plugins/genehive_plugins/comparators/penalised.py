"""The lasso and the elastic net, as logistic regression on scikit-learn's SAGA solver.

The objective is glmnet's, with the classes weighted equally. The solver sees only the genes that
could be active, and any other whose gradient passes the penalty is added, so the answer is that for
all genes. The penalty with the least held-out deviance is taken.
"""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from genehive.contracts import Bools, Floats, Ints, Selection, Task, Training
from genehive.models.rules import Linear
from genehive.outcomes.metrics import sample_weights
from genehive_plugins.comparators.path import (
    for_classifier,
    inner_splits,
    strongest,
)

# Penalties, as shares of the least that leaves out every gene.
_PATH = np.geomspace(1, 0.02, 25)[1:]
_TOLERANCE, _MOST_PASSES = 1e-3, 1000
_MOST_ADDED_AT_ONCE, _SLACK = 30, 1.005
_LEAST_PROBABILITY = 1e-5


def rule(training: Training, *, penalty: float, l1_ratio: float) -> Linear:
    """The solver cannot spare covariates the penalty, so with those it is a light ridge alone."""
    classes, y = np.unique(training.labels, return_inverse=True)
    if training.n_covariates:
        penalty, l1_ratio = 1 / len(y), 0.0
    fitted = next(solutions(training.X, y, [penalty], l1_ratio))
    return Linear(classes, fitted.weights, fitted.offsets)


def penalty_path(task: Task, *, size: int | None, folds: int, l1_ratio: float) -> Selection:
    X, y, most = task.training.X, task.training.labels, task.room(size)
    pulls = _pulls(X, y, np.full((len(y), y.max() + 1), 1 / (y.max() + 1)))
    penalties = _PATH * (pulls.max() or 1.0) / l1_ratio
    fits = []
    for fitted in solutions(X, y, penalties, l1_ratio):
        fits.append(fitted)
        if len(strongest(fitted.weights)) > most - (size is not None) or not task.budget.take(1):
            break
    best = len(fits) - 1
    if size is None:
        # The last may hold a few too many, and then loses its weakest.
        losses = np.zeros(len(fits))
        for train, test in inner_splits(task, folds):
            for at, part in enumerate(
                solutions(X[train], y[train], penalties[: len(fits)], l1_ratio)
            ):
                stated = part.scores(X[test])[np.arange(len(test)), y[test]]
                losses[at] -= sample_weights(y)[test] @ np.log(stated.clip(_LEAST_PROBABILITY))
        best = int(losses.argmin()) if losses.any() else best
        most = min(most, max(1, len(strongest(fits[best].weights))))
    # Where the path ends short of an exact size, the genes nearest to entering make it up.
    nearness = _pulls(X, y, fits[best].scores(X))
    genes = np.lexsort((-nearness, -np.abs(fits[best].weights).max(axis=0)))[:most]
    learned = {"penalty": float(penalties[best]), "l1_ratio": l1_ratio}
    return Selection(genes.tolist(), classifier_options=for_classifier(task, learned))


def solutions(X: Floats, y: Ints, penalties: Iterable[float], l1_ratio: float) -> Iterator[Linear]:
    """Yield the model at each of the falling penalties, each started from the one before."""
    classes = np.arange(y.max() + 1)
    fitted = Linear(classes, np.zeros((len(classes), X.shape[1])), np.zeros(len(classes)))
    pulls = _pulls(X, y, fitted.scores(X))
    for penalty in penalties:
        working, solved = np.abs(fitted.weights).max(axis=0) > 0, False
        while len(classes) > 1:
            outside = np.flatnonzero(~working & (pulls > _SLACK * penalty * l1_ratio))
            if not len(outside) and (solved or not working.any()):
                break
            steepest = np.argsort(-pulls[outside], kind="stable")[:_MOST_ADDED_AT_ONCE]
            working[outside[steepest]] = True
            fitted, solved = _solve(X, y, working, fitted, penalty, l1_ratio), True
            on_working = Linear(classes, fitted.weights[:, working], fitted.offsets)
            pulls = _pulls(X, y, on_working.scores(X[:, working]))
        yield fitted


def _solve(
    X: Floats, y: Ints, working: Bools, start: Linear, penalty: float, l1_ratio: float
) -> Linear:
    model = LogisticRegression(
        C=1 / (len(y) * penalty),
        l1_ratio=l1_ratio,
        solver="saga",
        tol=_TOLERANCE,
        max_iter=_MOST_PASSES,
        class_weight="balanced",
        warm_start=True,
        random_state=0,
    )
    # Of two classes, the first keeps log-odds of zero.
    free = slice(1 if len(start.classes) == 2 else 0, None)
    model.coef_, model.intercept_ = start.weights[free, working], start.offsets[free]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(X[:, working], y)
    weights, offsets = np.zeros_like(start.weights), np.zeros_like(start.offsets)
    weights[free, working], offsets[free] = model.coef_, model.intercept_
    return Linear(start.classes, weights, offsets)


def _pulls(X: Floats, y: Ints, stated: Floats) -> Floats:
    """Return each gene's steepest gradient of the loss, over the classes."""
    residuals = (stated - (y[:, None] == np.arange(stated.shape[1]))) * sample_weights(y)[:, None]
    return np.abs(residuals.T @ X).max(axis=0)
