"""The linear SVM as a scikit-learn classifier.

It gives the answers of ``SVC(kernel="linear")``, and ends promptly where that does not: with a
large C on overlapping or unscaled data.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genehive.contracts import Floats
from genehive.models.freezing import linear_svm_rule
from genehive.models.rules import Rule
from genehive.models.voting import vote, vote_scores
from genehive_plugins.classifiers.svm.pairs import hyperplanes


class LinearSVM(ClassifierMixin, BaseEstimator):
    """One-against-one linear SVM. ``coef_`` and ``intercept_`` are laid out as ``SVC``'s are."""

    def __init__(self, C: float = 1.0, class_weight: Any = None) -> None:
        self.C = C
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        if (labels == labels[0]).all():
            raise ValueError("An SVM needs at least two classes; got one class.")
        planes = hyperplanes(values, labels, self.C, self.class_weight)
        self.classes_ = planes.classes
        self.coef_, self.intercept_ = self._sign() * planes.weights, self._sign() * planes.offsets
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        scores = vote_scores(self._pair_values(X), len(self.classes_))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Any:
        codes = vote(self._pair_values(X), len(self.classes_))
        return self.classes_[codes]

    def to_rule(self) -> Rule:
        """The fitted state, as a saved model stores it."""
        return linear_svm_rule(self)

    def _sign(self) -> float:
        """With two classes, scikit-learn points the hyperplane at the second."""
        return -1.0 if len(self.classes_) == 2 else 1.0

    def _pair_values(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        return self._sign() * (values @ self.coef_.T + self.intercept_)
