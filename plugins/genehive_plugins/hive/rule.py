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
    genes, covariates = np.hsplit(training.X, [training.X.shape[1] - training.n_covariates])
    rows = _rows_for_correlations(y, genes.shape[1])
    priors = variance_prior, correlation_prior
    if training.covariates is None and training.cohorts is None:
        return Linear(classes, *_discriminant(training.class_sums, y, rows, genes[rows], *priors))
    adjustment = Adjustment.of(y, covariates, training.cohorts)
    sums, values, slopes = adjustment.summed(genes, y, rows)
    weights, offsets = _discriminant(sums, y, rows, values, *priors)
    own = np.linalg.solve(adjustment.covariance, adjustment.centres.T).T
    clinical = (own - weights @ slopes.T) / adjustment.units
    offsets -= 0.5 * (own * adjustment.centres).sum(axis=1) + clinical @ adjustment.middles
    return Linear(classes, np.hstack([weights, clinical]), offsets)


def _rows_for_correlations(y: Ints, n_genes: int) -> Ints:
    """Correlations among thousands of genes come from fewer samples, and are trusted less."""
    width = max(1, n_genes)
    affordable = int(max(np.sqrt(_MOST_PRODUCTS / width), _MOST_PRODUCTS / width**2))
    return thinned(y, affordable) if len(y) > affordable else np.arange(len(y))


def _discriminant(
    sums: Sums, y: Ints, rows: Ints, X: Floats, variance_prior: float, correlation_prior: float
) -> tuple[Floats, Floats]:
    """Return the weights, classes by genes, and the offsets of the classes' log-likelihoods.

    ``sums`` are over all the samples. ``X`` has only the ``rows`` that correlations come from.
    """
    moments = Moments.from_sums(sums, y, variance_prior)
    middle, scales = moments.means.mean(axis=0), moments.scales
    centres = (moments.means - middle) / scales
    if len(rows) < len(y):
        moments = Moments.of(X, y[rows], variance_prior)
    if X.shape[1] <= len(rows):
        solved = np.linalg.solve(moments.correlations(X, correlation_prior), centres.T).T
    else:
        # Woodbury's identity, so that no genes-by-genes matrix is formed.
        trust = moments.trust(correlation_prior)
        blocks = [slice(at, at + _BLOCK_GENES) for at in range(0, X.shape[1], _BLOCK_GENES)]
        gram = (1 - trust) * np.eye(len(rows))
        products = np.zeros((len(rows), len(centres)))
        for genes in blocks:
            residuals = moments.take(genes).residuals(X[:, genes])
            gram += trust * (residuals @ residuals.T)
            products += residuals @ centres[:, genes].T
        duals = trust * np.linalg.solve(gram, products).T
        explained = [duals @ moments.take(genes).residuals(X[:, genes]) for genes in blocks]
        diagonal = np.where(np.isfinite(moments.spreads), 1 - trust, 1.0)
        solved = (centres - np.hstack(explained)) / diagonal
    weights = solved / scales
    return weights, -0.5 * (solved * centres).sum(axis=1) - weights @ middle
