"""MFSAC-EC's base classifiers, with scikit-learn's defaults, as rules of plain arrays.

An ensemble has 70 of them on a few features each, where scikit-learn's checks of its input cost
far more than fitting. So only the tree goes through it.
"""

from typing import cast

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.tree import DecisionTreeClassifier

from genehive.contracts import Floats, Ints
from genehive.models.freezing import freeze
from genehive.models.rules import Gaussian, Neighbours, RadialPairwise, Rule
from genehive_plugins.classifiers.svm.pairs import solve_pairs
from genehive_plugins.prefilters.summary import memberships

_VARIANCE_SMOOTHING = 1e-9


def fit_voter(
    base: str, X: Floats, y: Ints, *, n_neighbors: int, random_state: np.random.RandomState
) -> Rule:
    """Fit one base classifier on a bootstrap, in which every class code occurs."""
    classes = np.arange(y.max() + 1)
    if base == "knn":
        return Neighbours(classes, X, y, n_neighbors, by_distance=False)
    if base == "naive-bayes":
        members = memberships(y)
        averaging = members / members.sum(axis=1, keepdims=True)
        means = averaging @ X
        smoothing = _VARIANCE_SMOOTHING * (X.var(axis=0).max() or 1.0)
        variances = averaging @ (X - means[y]) ** 2 + smoothing
        return Gaussian(classes, means, variances, members.mean(axis=1))
    if base == "svm-rbf":
        gamma = float(1 / (X.shape[1] * X.var() or 1))
        gram = np.exp(-gamma * cdist(X, X, "sqeuclidean"))
        duals, biases = solve_pairs(gram, y, np.ones(len(classes)), len(y))
        support = duals.any(axis=0)
        return RadialPairwise(classes, duals[:, support], biases, X[support], gamma)
    tree = DecisionTreeClassifier(random_state=random_state)
    return cast(Rule, freeze(tree.fit(X.astype(np.float32), y, check_input=False)))
