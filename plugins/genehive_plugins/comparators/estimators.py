"""The comparators' rules as scikit-learn classifiers, for fitnesses that count calls."""

from abc import abstractmethod
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genehive.contracts import Floats, Ints, Training
from genehive.models.rules import Rule
from genehive_plugins.comparators import centroids, pairs, penalised


class _RuleClassifier(ClassifierMixin, BaseEstimator):
    @abstractmethod
    def _fit_rule(self, training: Training) -> Rule: ...

    def fit(self, X: Floats, y: Ints) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.rule_ = self._fit_rule(Training(X, codes))
        return self

    def predict(self, X: Floats) -> Ints:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def _scores(self, X: Floats) -> Floats:
        check_is_fitted(self)
        return self.rule_.scores(validate_data(self, X, dtype=np.float64, reset=False))


class PairVoter(_RuleClassifier):
    def _fit_rule(self, training: Training) -> Rule:
        return pairs.rule(training)

    def decision_function(self, X: Floats) -> Floats:
        shares = self._scores(X)
        return shares[:, 1] - shares[:, 0] if len(self.classes_) == 2 else shares


class ShrunkenCentroids(_RuleClassifier):
    def __init__(self, threshold: float = 0.0, fudge: float | None = None) -> None:
        self.threshold = threshold
        self.fudge = fudge

    def _fit_rule(self, training: Training) -> Rule:
        return centroids.rule(training, threshold=self.threshold, fudge=self.fudge)

    def predict_proba(self, X: Floats) -> Floats:
        return self._scores(X)


class PenalisedLogistic(_RuleClassifier):
    def __init__(self, penalty: float = 0.01, l1_ratio: float = 1.0) -> None:
        self.penalty = penalty
        self.l1_ratio = l1_ratio

    def _fit_rule(self, training: Training) -> Rule:
        return penalised.rule(training, penalty=self.penalty, l1_ratio=self.l1_ratio)

    def predict_proba(self, X: Floats) -> Floats:
        return self._scores(X)
