"""The risk that all the genes together give each training patient.

With a few dozen events, the genes that fit the outcome best are mostly the lucky ones. A ridge
model of hundreds averages that luck out, so a panel is chosen to imitate it, and not the outcome
(preconditioning; Paul et al. 2008, Annals of Statistics 36:1595). A gene's prior variance in the
ridge grows with its own evidence, so a few strong genes still stand out from the crowd.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import orth
from scipy.sparse.linalg import LinearOperator, cg

from genehive.arrays import Truth, indicators, tiles
from genehive.contracts import Floats, Ints, Training
from genehive.outcomes.cox import RiskSets
from genehive.outcomes.times import cohorts_of
from genehive.pipeline.prefiltering import top_genes
from genehive_plugins.hive.moments import typical_variance
from genehive_plugins.survival.cox import covariate_risk

_GENES_CONSULTED = 500
# A gene's prior variance is exp(_SHARPNESS * z²), for z up to _SURE.
_SHARPNESS, _SURE = 0.3, 5.0
# A gene with this share of the median variance is taken for half noise.
_NOISE_FLOOR = 0.15
_NOISE_TO_SIGNAL = 5.0
_STANDS_OUT = 3.0
_OUTLYING = 2.0
_NO_SPREAD = 1e-12


@dataclass(frozen=True)
class Consensus:
    """What some ``rows`` say of each gene, beyond what cohort and covariates explain.

    Parameters
    ----------
    basis
        Orthonormal columns that span those cohorts and covariates.
    surprises
        Each row's events less those expected, scaled so that a gene's ``evidence`` is a z-score.
    variances, typical
        Each gene's variance, or 0 if it has none, and the median one.
    covariances
        Of each gene with the consensus risk, whose variance is 1.
    """

    X: Floats
    rows: Ints
    events: int
    basis: Floats
    surprises: Floats
    means: Floats
    variances: Floats
    typical: float
    evidence: Floats
    covariances: Floats

    def values(self, genes: Ints) -> Floats:
        """Return these genes' values, less what the basis explains."""
        return _beyond(self.basis, _cells(self.X, self.rows, genes))


def consult(training: Training, row_sets: Sequence[Ints]) -> list[Consensus]:
    """Return the consensus of each set of rows. Each pass over the matrix serves all of them."""
    X, parts = training.X, [_outcome_of(training, rows) for rows in row_sets]
    members, risks = np.zeros((2, len(row_sets), len(X)))
    starts = np.cumsum([0, *(2 + basis.shape[1] for basis, _ in parts)])
    probes = np.zeros((starts[-1], len(X)))
    for at, (rows, (basis, surprises)) in enumerate(zip(row_sets, parts, strict=True)):
        members[at, rows], probes[starts[at], rows] = 1, 1 / len(rows)
        probes[starts[at] + 1 : starts[at + 1], rows] = np.vstack([surprises, basis.T])
    products, squares = np.zeros((len(probes), X.shape[1])), np.zeros((len(members), X.shape[1]))
    for tile_rows, genes in tiles(X):
        tile = X[tile_rows, genes]
        products[:, genes] += probes[:, tile_rows] @ tile
        squares[:, genes] += members[:, tile_rows] @ np.square(tile)
    unfinished = []
    for at, (rows, (basis, surprises)) in enumerate(zip(row_sets, parts, strict=True)):
        means, pulls, *explained = products[starts[at] : starts[at + 1]]
        left = squares[at] - np.square(explained).sum(axis=0)
        variances = np.where(left > _NO_SPREAD * squares[at], left / len(rows), 0.0)
        typical = typical_variance(variances)
        evidence = pulls / np.sqrt(np.where(variances > 0, variances, np.inf))
        trust = variances / (variances + _NOISE_FLOOR * typical)
        risks[at, rows] = _ridge_risk(X, rows, basis, surprises, evidence, trust) / len(rows)
        unfinished.append(
            partial(
                Consensus,
                X=X,
                rows=rows,
                events=int(training.labels["event"][rows].sum()),
                basis=basis,
                surprises=surprises,
                means=means,
                variances=variances,
                typical=typical,
                evidence=evidence,
            )
        )
    return [each(covariances=row) for each, row in zip(unfinished, risks @ X, strict=True)]


def _outcome_of(training: Training, rows: Ints) -> tuple[Floats, Floats]:
    """Return the basis, and the surprises."""
    y, covariates = training.labels[rows], training.covariates
    known = indicators(cohorts_of(y))
    if covariates is not None:
        covariates = covariates[rows]
        known = np.hstack([known, covariates])
    basis = orth(known)
    return basis, _beyond(basis, _surprises(y, covariates))


def _surprises(y: Truth, covariates: Floats | None) -> Floats:
    """Martingale residuals in which early events count most, as they do in concordance."""
    sets = RiskSets(y)
    risk = covariate_risk(covariates, sets)
    worth = np.exp(-sets.expected(0 * risk)[0][sets.events])
    surprises = np.empty(len(y))
    surprises[sets.order] = -sets.expected(risk, worth)[0]
    surprises[sets.order[sets.events]] += worth
    return surprises / (np.linalg.norm(worth) or 1.0)


def _priors(evidence: Floats, trust: Floats, most: float = _SURE) -> Floats:
    return trust * np.exp(_SHARPNESS * np.minimum(evidence**2, most**2))


def _ridge_risk(
    X: Floats, rows: Ints, basis: Floats, surprises: Floats, evidence: Floats, trust: Floats
) -> Floats:
    genes = np.sort(top_genes(_priors(evidence, trust), min(_GENES_CONSULTED, len(trust))))
    # Genes that stand out get their prior variance on top, and take none from the others.
    crowd = _priors(evidence, trust, _STANDS_OUT).sum() or 1.0
    # A few wild values must not make a gene look prognostic.
    values = _standardised(_beyond(basis, _cells(X, rows, genes)))
    values = _standardised(_beyond(basis, values.clip(-_OUTLYING, _OUTLYING)))
    alone = surprises @ values
    weights = _ridge(values, surprises, _priors(alone, trust[genes]) / crowd)
    # A gene that the stronger ones hid shows once they are allowed for.
    left = surprises - values @ weights
    sharper = np.sqrt((surprises @ surprises) / ((left @ surprises) or 1.0))
    best = np.maximum(np.abs(alone), sharper * np.abs(left @ values + len(rows) * weights))
    return _standardised(values @ _ridge(values, surprises, _priors(best, trust[genes]) / crowd))


def _ridge(values: Floats, target: Floats, priors: Floats) -> Floats:
    """Return the weights, by conjugate gradients, which need no matrix of samples by samples."""
    spreads = np.sqrt(priors)
    normal = LinearOperator(
        (len(priors),) * 2,
        lambda w: values @ (w * spreads) @ values * spreads + _NOISE_TO_SIGNAL * w,
        dtype=float,
    )
    return spreads * cg(normal, target @ values * spreads, rtol=1e-3)[0]


def _cells(X: Floats, rows: Ints, genes: Ints) -> Floats:
    return X.take(genes, axis=1).take(rows, axis=0)


def _beyond(basis: Floats, values: Floats) -> Floats:
    values -= basis @ (basis.T @ values)
    return values


def _standardised(centred: Floats) -> Floats:
    spreads = np.sqrt(np.einsum("s...,s...->...", centred, centred) / len(centred))
    centred /= np.where(spreads > _NO_SPREAD, spreads, np.inf)
    return centred
