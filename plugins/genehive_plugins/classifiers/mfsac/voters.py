"""MFSAC-EC's base classifiers, with scikit-learn's defaults, as rules of plain arrays.

An ensemble has 70 of them on a few features each, where scikit-learn's checks of its input cost
far more than fitting. So the two that are mere summaries of the data are built directly.
"""

from typing import cast

import numpy as np
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from genehive.contracts import Floats, Ints
from genehive.models.freezing import freeze
from genehive.models.rules import Gaussian, Neighbours, Rule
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
        fitted = SVC(random_state=random_state).fit(X, y)
    else:
        tree = DecisionTreeClassifier(random_state=random_state)
        fitted = tree.fit(X.astype(np.float32), y, check_input=False)
    return cast(Rule, freeze(fitted, X, y))
