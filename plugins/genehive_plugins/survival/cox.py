"""The Cox model as a method's last stage, and its score test as a prefilter."""

import numpy as np
from scipy.optimize import minimize

from genehive.contracts import Floats, Training
from genehive.models.rules import Risk
from genehive.outcomes.cox import RiskSets, fit_cox

# Keeps finite the weight of a clinical level whose patients had no event.
COVARIATE_RIDGE = 1.0
_MOST_FOR_NEWTON = 200
_NO_SPREAD = 1e-12


def score_statistics(training: Training) -> Floats:
    return training.associations()


def p_values(scores: Floats, training: Training) -> Floats:
    return training.outcome.p_values(scores, training.labels)


def rule(training: Training, *, ridge: float) -> Risk:
    X, sets = training.X, RiskSets(training.labels)
    scales = inverse_spreads(X)
    ridges = penalties(ridge, X.shape[1] - training.n_covariates, training.n_covariates)
    if X.shape[1] <= _MOST_FOR_NEWTON:
        return risk_rule(X, scales * fit_cox(X * scales, sets, ridges).weights)
    return risk_rule(X, scales * _fit_wide(X, scales, sets, ridges))


def penalties(ridge: float, n_genes: int, n_covariates: int) -> Floats:
    """The genes' penalty grows with their number, so that a longer panel is no bolder in all."""
    return np.repeat([ridge * n_genes, min(ridge, COVARIATE_RIDGE)], [n_genes, n_covariates])


def covariate_risk(covariates: Floats | None, sets: RiskSets) -> Floats:
    """The log hazards that the covariates alone give, in the order of ``sets``."""
    if covariates is None:
        return np.zeros(len(sets.order))
    return covariates[sets.order] @ fit_cox(covariates, sets, COVARIATE_RIDGE).weights


def risk_rule(X: Floats, weights: Floats) -> Risk:
    """Set the median training patient at no risk, between the two groups."""
    uncentred = Risk(np.arange(2), weights, 0.0)
    return Risk(uncentred.classes, weights, -float(np.median(uncentred.scores(X)[:, 1])))


def inverse_spreads(X: Floats) -> Floats:
    """One over each column's standard deviation, or 0 if it is constant."""
    means, squares = X.mean(axis=0), np.einsum("sg,sg->g", X, X) / len(X)
    variances = squares - means**2
    return 1 / np.sqrt(np.where(variances > _NO_SPREAD * squares, variances, np.inf))


def _fit_wide(X: Floats, scales: Floats, sets: RiskSets, ridges: Floats) -> Floats:
    """Fit by gradients alone, since the information matrix of all the genes would not fit."""
    # In these units every weight has about the same curvature.
    units, back = 1 / np.sqrt(ridges + len(sets.events)), np.argsort(sets.order)

    def loss(point: Floats) -> tuple[float, Floats]:
        weights = point * units
        risk = (X @ (weights * scales))[sets.order]
        pulls = (sets.event - sets.expected(risk)[0])[back] @ X * scales
        penalty = ridges * weights
        return float(penalty @ weights) / 2 - sets.likelihood(risk), (penalty - pulls) * units

    limits = {"maxiter": 100, "ftol": 1e-7}
    found = minimize(loss, np.zeros(len(units)), jac=True, method="L-BFGS-B", options=limits)
    return found.x * units
