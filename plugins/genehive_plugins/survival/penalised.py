"""The lasso and the elastic net for the Cox model, with glmnet's objective and Efron's ties.

Each Newton step is a least-squares problem with an L1 penalty. It sees only the genes that could be
active, and any other whose gradient passes the penalty is added, so the answer is that for all
genes. The penalty with the best cross-validated partial likelihood is taken.
"""

import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

from genehive.arrays import Truth
from genehive.contracts import Floats, Selection, Task, Training
from genehive.models.rules import Risk
from genehive.outcomes.cox import RiskSets
from genehive_plugins.comparators.path import for_classifier, inner_splits
from genehive_plugins.survival.cox import COVARIATE_RIDGE, covariate_risk, risk_rule

# Penalties, as shares of the least that leaves out every gene.
_PATH = np.geomspace(1, 0.1, 61)[1:]
_MOST_STEPS, _SETTLED, _MOST_GUESSES = 30, 1e-4, 10
_MOST_ADDED_AT_ONCE, _SLACK = 30, 1.0001
# Keeps the information matrix definite. It only shortens steps, and moves no optimum.
_DAMPING = 1e-4


def rule(training: Training, *, penalty: float, l1_ratio: float) -> Risk:
    X, y = training.X, training.labels
    return risk_rule(X, next(solutions(X, y, training.n_covariates, [penalty], l1_ratio)))


def penalty_path(task: Task, *, size: int | None, folds: int, l1_ratio: float) -> Selection:
    training = task.training.with_covariates()
    most = task.room(size)
    n_genes = task.n_genes
    X = training.X
    y = training.labels
    n_free = training.n_covariates
    sets = RiskSets(training.labels)
    pulls = _pulls(X, sets, covariate_risk(training.covariates, sets))[:n_genes]
    penalties, fits = _PATH * (np.abs(pulls).max() or 1.0) / l1_ratio, []
    for weights in solutions(X, y, n_free, penalties, l1_ratio):
        fits.append(weights)
        full = np.count_nonzero(weights[:n_genes]) > most - (size is not None)
        if full or not task.budget.take(1):
            break
    best = len(fits) - 1
    if size is None:
        # What the held-out rows add to the likelihood (Verweij and van Houwelingen 1993).
        gains = np.zeros(len(fits))
        for train, _ in inner_splits(task, folds):
            seen = RiskSets(y[train])
            path = solutions(X[train], y[train], n_free, penalties[: len(fits)], l1_ratio)
            for at, weights in enumerate(path):
                risk = _risk(X, weights)
                with_them = sets.likelihood(risk[sets.order])
                gains[at] += with_them - seen.likelihood(risk[train][seen.order])
        best = int(gains.argmax()) if gains.any() else best
        most = min(most, max(1, int(np.count_nonzero(fits[best][:n_genes]))))
    # Where the path ends short of an exact size, the genes nearest to entering make it up.
    nearness = np.abs(_pulls(X, sets, _risk(X, fits[best])[sets.order]))
    genes = np.lexsort((-nearness[:n_genes], -np.abs(fits[best][:n_genes])))[:most]
    learned = {"penalty": float(penalties[best]), "l1_ratio": l1_ratio}
    return Selection(genes.tolist(), classifier_options=for_classifier(task, learned))


def solutions(
    X: Floats, y: Truth, n_free: int, penalties: Iterable[float], l1_ratio: float
) -> Iterator[Floats]:
    """Yield the weights at each of the falling penalties, which spare the last ``n_free``."""
    sets, weights = RiskSets(y), np.zeros(X.shape[1])
    free = np.arange(X.shape[1]) >= X.shape[1] - n_free
    pulls = _pulls(X, sets, np.zeros(len(X)))
    for penalty in penalties:
        working, solved = free | (weights != 0), False
        while True:
            outside = np.flatnonzero(~working & (np.abs(pulls) > _SLACK * penalty * l1_ratio))
            if not len(outside) and (solved or not working.any()):
                break
            steepest = np.argsort(-np.abs(pulls[outside]), kind="stable")[:_MOST_ADDED_AT_ONCE]
            working[outside[steepest]] = True
            values = X[np.ix_(sets.order, np.flatnonzero(working))]
            values -= values.mean(axis=0)
            weights[working] = _solve(values, sets, weights[working], n_free, penalty, l1_ratio)
            pulls, solved = _pulls(X, sets, values @ weights[working]), True
        yield weights.copy()


def _solve(
    X: Floats, sets: RiskSets, weights: Floats, n_free: int, penalty: float, l1_ratio: float
) -> Floats:
    n_genes, penalty = len(weights) - n_free, penalty * len(X)
    ridges = np.repeat([penalty * (1 - l1_ratio), COVARIATE_RIDGE], [n_genes, n_free])

    def worth(point: Floats) -> float:
        cost = ridges @ point**2 / 2 + penalty * l1_ratio * np.abs(point[:n_genes]).sum()
        return sets.likelihood(X @ point) - cost

    for _ in range(_MOST_STEPS):
        gradient, curvature = sets.slopes(X, X @ weights)
        curvature += np.diag(ridges + _DAMPING * (1 + curvature.diagonal()))
        target = curvature @ weights + gradient - ridges * weights
        step = _lasso(curvature, target, weights[:n_genes], penalty * l1_ratio) - weights
        if np.abs(X @ step).max() < _SETTLED:
            return weights + step
        start = worth(weights)
        while worth(weights + step) < start and np.abs(X @ step).max() > _SETTLED:
            step /= 2
        weights = weights + step
    return weights


def _lasso(curvature: Floats, target: Floats, start: Floats, penalty: float) -> Floats:
    """Minimise a quadratic, with an L1 penalty on as many of its first weights as ``start`` has."""
    n_genes, genes = len(start), start
    # The free weights are a linear function of the others, and so can be taken out.
    free = np.linalg.solve(
        curvature[n_genes:, n_genes:],
        np.column_stack([target[n_genes:], curvature[n_genes:, :n_genes]]),
    )
    if n_genes:
        taken = curvature[:n_genes, n_genes:] @ free
        genes = _least(
            curvature[:n_genes, :n_genes] - taken[:, 1:],
            target[:n_genes] - taken[:, 0],
            start,
            penalty,
        )
    return np.r_[genes, free[:, 0] - free[:, 1:] @ genes]


def _least(curvature: Floats, target: Floats, start: Floats, penalty: float) -> Floats:
    """Given the weights' signs the minimum is one linear solve, and few change from ``start``."""
    signs = np.sign(start)
    for _ in range(_MOST_GUESSES):
        weights, on = np.zeros(len(start)), signs != 0
        weights[on] = np.linalg.solve(curvature[on][:, on], target[on] - penalty * signs[on])
        pulls = target - curvature @ weights
        called_for = np.where(
            on, signs * (weights * signs > 0), np.sign(pulls) * (np.abs(pulls) > penalty)
        )
        if (called_for == signs).all():
            return weights
        signs = called_for
    # Guesses can go round in a circle. Coordinate descent is slow, but cannot.
    factor = np.linalg.cholesky(curvature)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return enet_path(
            factor.T,
            np.linalg.solve(factor, target),
            l1_ratio=1.0,
            alphas=[penalty / len(start)],
            precompute=False,
            coef_init=start.copy(),
            check_input=False,
            tol=1e-10,
            random_state=0,
        )[1][:, 0]


def _risk(X: Floats, weights: Floats) -> Floats:
    return X[:, weights != 0] @ weights[weights != 0]


def _pulls(X: Floats, sets: RiskSets, risk: Floats) -> Floats:
    """Return the gradient of the mean log-likelihood, given risks in the order of ``sets``."""
    residuals = np.empty(len(X))
    residuals[sets.order] = sets.event - sets.expected(risk)[0]
    return residuals @ X / len(X)
