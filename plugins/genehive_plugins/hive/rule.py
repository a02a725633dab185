"""Linear discriminant analysis with moderated variances, shrunken correlations and equal priors.

With few samples it is close to diagonal LDA, and it approaches plain LDA as they grow.
"""

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive.models.rules import Linear
from genehive.outcomes.sums import Sums
from genehive_plugins.hive.adjustment import Adjustment
from genehive_plugins.hive.moments import Moments, thinned

_BLOCK_GENES = 2048
_MOST_PRODUCTS = 5e8


def rule(training: Training, *, variance_prior: float, correlation_prior: float) -> Linear:
    """Fit on the panel and then any covariates. Nothing about a covariate is shrunken."""
    classes, y = np.unique(training.labels, return_inverse=True)
    if training.covariates is None and training.cohorts is None:
        sums = training.class_sums
        return Linear(
            classes, *discriminant(training.X, y, sums, variance_prior, correlation_prior)
        )
    genes, covariates = np.hsplit(training.X, [training.X.shape[1] - training.n_covariates])
    adjustment = Adjustment.of(y, covariates, training.cohorts)
    adjusted, slopes = adjustment.applied(genes)
    sums = Sums.of(adjusted, y)
    weights, offsets = discriminant(adjusted, y, sums, variance_prior, correlation_prior)
    own = np.linalg.solve(adjustment.covariance, adjustment.centres.T).T
    clinical = (own - weights @ slopes.T) / adjustment.units
    offsets -= 0.5 * (own * adjustment.centres).sum(axis=1) + clinical @ adjustment.middles
    return Linear(classes, np.hstack([weights, clinical]), offsets)


def discriminant(
    X: Floats, y: Ints, sums: Sums, variance_prior: float, correlation_prior: float
) -> tuple[Floats, Floats]:
    """Return the weights, classes by genes, and the offsets of the classes' log-likelihoods."""
    moments = Moments.from_sums(sums, y, variance_prior)
    middle = moments.means.mean(axis=0)
    centres = (moments.means - middle) / moments.scales
    scales, width = moments.scales, max(1, X.shape[1])
    affordable = int(max(np.sqrt(_MOST_PRODUCTS / width), _MOST_PRODUCTS / width**2))
    rows = np.arange(len(X))
    if len(X) > affordable:
        # Correlations among thousands of genes come from fewer samples, and are trusted less.
        rows = thinned(y, affordable)
        moments = Moments.from_sums(Sums.of(X, y, rows), y[rows], variance_prior)
    if X.shape[1] <= len(rows):
        solved = np.linalg.solve(moments.correlations(X[rows], correlation_prior), centres.T).T
    else:
        # Woodbury's identity, so that no genes-by-genes matrix is formed.
        trust = moments.trust(correlation_prior)
        blocks = [slice(at, at + _BLOCK_GENES) for at in range(0, X.shape[1], _BLOCK_GENES)]
        gram = (1 - trust) * np.eye(len(rows))
        products = np.zeros((len(rows), len(centres)))
        for genes in blocks:
            residuals = moments.take(genes).residuals(X[rows, genes])
            gram += trust * (residuals @ residuals.T)
            products += residuals @ centres[:, genes].T
        duals = trust * np.linalg.solve(gram, products).T
        explained = [duals @ moments.take(genes).residuals(X[rows, genes]) for genes in blocks]
        diagonal = np.where(np.isfinite(moments.spreads), 1 - trust, 1.0)
        solved = (centres - np.hstack(explained)) / diagonal
    weights = solved / scales
    return weights, -0.5 * (solved * centres).sum(axis=1) - weights @ middle
