"""Turns a fitted classifier into a rule, reading only its public attributes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from genehive.contracts import Floats, Ints
from genehive.models import rules
from genehive.models.rules import Rule

_ANSWERING = {"predict", "predict_proba", "decision_function"}


def freeze(classifier: Any, X: Floats | None = None, y: Ints | None = None) -> Rule | None:
    """Return a rule that answers as the classifier does, or None if there is no such rule.

    Any classifier may offer its own, as ``to_rule()``. Nearest neighbours and the Gaussian kernel
    need ``X`` and ``y``, the samples that they were fitted on, which they keep private.
    """
    if hasattr(classifier, "to_rule"):
        return classifier.to_rule()
    for kind in type(classifier).__mro__:
        if kind in _FREEZERS:
            return _FREEZERS[kind](classifier, X, y)
        if _ANSWERING & set(vars(kind)):
            break
    return None


def linear_svm_rule(svm: Any) -> Rule:
    """Take ``classes_``, ``coef_`` and ``intercept_``, laid out as in scikit-learn's SVC."""
    sign = _libsvm_sign(svm)
    return rules.Pairwise(svm.classes_, sign * svm.coef_, sign * svm.intercept_)


def _libsvm_sign(svm: Any) -> float:
    """For two classes, scikit-learn turns libsvm's margin round."""
    return -1.0 if len(svm.classes_) == 2 else 1.0


def _svc(svm: SVC, X: Floats | None, _: Any) -> Rule | None:
    if hasattr(svm, "predict_proba") or svm.break_ties:
        return None
    if svm.kernel == "linear":
        return linear_svm_rule(svm)
    gamma = svm.gamma
    if gamma == "scale" and X is not None:
        gamma = 1 / (X.shape[1] * X.var()) if X.var() else 1.0
    elif gamma == "auto":
        gamma = 1 / svm.n_features_in_
    if svm.kernel != "rbf" or isinstance(gamma, str):
        return None
    # libsvm gives each support vector a coefficient against every class but its own.
    owners = np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
    weights = [
        svm.dual_coef_[second - 1] * (owners == first) + svm.dual_coef_[first] * (owners == second)
        for first, second in zip(*np.triu_indices(len(svm.classes_), 1), strict=True)
    ]
    sign = _libsvm_sign(svm)
    signed = sign * np.array(weights), sign * svm.intercept_
    return rules.RadialPairwise(svm.classes_, *signed, svm.support_vectors_, float(gamma))


def _neighbours(knn: KNeighborsClassifier, X: Floats | None, y: Ints | None) -> Rule | None:
    if X is None or y is None or knn.effective_metric_ != "euclidean" or callable(knn.weights):
        return None
    labels, count = np.searchsorted(knn.classes_, y), min(int(knn.n_neighbors), len(X))
    return rules.Neighbours(knn.classes_, X, labels, count, knn.weights == "distance")


def _linear(model: Any, *_: Any) -> Rule:
    weights, offsets = model.coef_, model.intercept_
    if len(weights) < len(model.classes_):
        weights = np.vstack([np.zeros_like(weights), weights])
        offsets = np.append(0.0, offsets)
    return rules.Linear(model.classes_, weights, offsets)


def _gaussian(bayes: GaussianNB, *_: Any) -> Rule:
    return rules.Gaussian(bayes.classes_, bayes.theta_, bayes.var_, bayes.class_prior_)


def _tree(classifier: DecisionTreeClassifier, *_: Any) -> Rule:
    tree = classifier.tree_
    nodes = tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.value[:, 0]
    return rules.Tree(classifier.classes_, *map(np.array, nodes))


def _prior(dummy: DummyClassifier, *_: Any) -> Rule | None:
    if dummy.strategy != "prior":
        return None
    weights = np.zeros((dummy.n_classes_, dummy.n_features_in_))
    return rules.Linear(dummy.classes_, weights, np.log(dummy.class_prior_))


_FREEZERS: dict[type, Callable[..., Rule | None]] = {
    SVC: _svc,
    KNeighborsClassifier: _neighbours,
    LinearDiscriminantAnalysis: _linear,
    LogisticRegression: _linear,
    GaussianNB: _gaussian,
    DecisionTreeClassifier: _tree,
    DummyClassifier: _prior,
}
