"""Linear discriminant analysis with moderated variances, shrunken correlations and equal priors.

With few samples it is close to diagonal LDA, and it approaches plain LDA as they grow.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genehive.contracts import Floats, Ints, Training
from genehive.models.rules import Linear
from genehive_plugins.hive import CORRELATION_PRIOR, VARIANCE_PRIOR
from genehive_plugins.hive.moments import Moments

_BLOCK_GENES = 2048


def rule(training: Training, *, variance_prior: float, correlation_prior: float) -> Linear:
    classes, codes = np.unique(training.labels, return_inverse=True)
    return Linear(classes, *discriminant(training.X, codes, variance_prior, correlation_prior))


class ShrunkenDiscriminant(ClassifierMixin, BaseEstimator):
    """The same for scikit-learn, and so for fitnesses that count calls."""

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
        weights, offsets = discriminant(X, codes, self.variance_prior, self.correlation_prior)
        self.coef_, self.intercept_ = weights, offsets
        return self

    def to_rule(self) -> Linear:
        check_is_fitted(self)
        return Linear(self.classes_, self.coef_, self.intercept_)

    def predict_proba(self, X: Floats) -> Floats:
        return self.to_rule().scores(validate_data(self, X, dtype=np.float64, reset=False))

    def predict(self, X: Floats) -> Ints:
        return self.to_rule().predict(validate_data(self, X, dtype=np.float64, reset=False))


def discriminant(
    X: Floats, y: Ints, variance_prior: float, correlation_prior: float
) -> tuple[Floats, Floats]:
    """Return the weights, classes by genes, and the offsets of the classes' log-likelihoods."""
    moments = Moments.of(X, y, variance_prior)
    trust = moments.trust(correlation_prior)
    middle = moments.means.mean(axis=0)
    centres = (moments.means - middle) / moments.scales
    diagonal = np.where(np.isfinite(moments.spreads), 1 - trust, 1.0)
    if X.shape[1] <= len(X):
        residuals = moments.residuals(X)
        solved = np.linalg.solve(trust * residuals.T @ residuals + np.diag(diagonal), centres.T).T
    else:
        # Woodbury's identity, so that no genes-by-genes matrix is formed.
        blocks = [slice(at, at + _BLOCK_GENES) for at in range(0, X.shape[1], _BLOCK_GENES)]
        gram, products = (1 - trust) * np.eye(len(X)), np.zeros((len(X), len(centres)))
        for genes in blocks:
            residuals = moments.take(genes).residuals(X[:, genes])
            gram += trust * (residuals @ residuals.T)
            products += residuals @ centres[:, genes].T
        duals = trust * np.linalg.solve(gram, products).T
        explained = [duals @ moments.take(genes).residuals(X[:, genes]) for genes in blocks]
        solved = (centres - np.hstack(explained)) / diagonal
    weights = solved / moments.scales
    return weights, -0.5 * (solved * centres).sum(axis=1) - weights @ middle
