"""The shrunken discriminant for scikit-learn, and so for fitnesses that count calls."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genehive.contracts import Floats, Ints, Training
from genehive.models.rules import Linear
from genehive.values import Values
from genehive_plugins.hive import CORRELATION_PRIOR, VARIANCE_PRIOR
from genehive_plugins.hive.rule import rule


class ShrunkenDiscriminant(ClassifierMixin, BaseEstimator):
    """Linear discriminant analysis with moderated variances and shrunken correlations."""

    def __init__(
        self,
        variance_prior: float = VARIANCE_PRIOR.default,
        correlation_prior: float = CORRELATION_PRIOR.default,
    ) -> None:
        self.variance_prior = variance_prior
        self.correlation_prior = correlation_prior

    def fit(self, X: Floats, y: Ints) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        fitted = rule(
            Training(X, codes, values=Values("log")),
            variance_prior=self.variance_prior,
            correlation_prior=self.correlation_prior,
        )
        self.coef_, self.intercept_ = fitted.weights, fitted.offsets
        return self

    def to_rule(self) -> Linear:
        check_is_fitted(self)
        return Linear(self.classes_, self.coef_, self.intercept_)

    def predict_proba(self, X: Floats) -> Floats:
        return self.to_rule().scores(validate_data(self, X, dtype=np.float64, reset=False))

    def predict(self, X: Floats) -> Ints:
        return self.to_rule().predict(validate_data(self, X, dtype=np.float64, reset=False))
