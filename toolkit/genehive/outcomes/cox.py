"""Cox's proportional hazards model (1972), with Efron's (1977) allowance for tied times.

Each cohort has its own baseline hazard. It is here, and not taken from a library, because every
fold fits dozens of them, and scikit-survival's takes longer to import than they all do.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from genehive.arrays import Floats, Truth
from genehive.outcomes.times import cohorts_of

_MOST_STEPS = 50
_SETTLED = 1e-12
_WIDEST_LOG_HAZARD = 200.0
# Keeps a step finite where columns are constant or copies of each other.
_JITTER = 1e-10
_LONG_ROW = 256


class RiskSets:
    """Who was still at risk at each event.

    Its methods take samples in ``order``: by cohort, the longest followed first. So those at risk
    at an event are its cohort's samples up to ``last``, and the events from ``first`` on tie.
    """

    def __init__(self, y: Truth) -> None:
        cohorts = cohorts_of(y)
        self.order = np.lexsort((y["event"], -y["time"], cohorts))
        self.event, time, cohorts = (
            y["event"][self.order],
            y["time"][self.order],
            cohorts[self.order],
        )
        changes = cohorts[1:] != cohorts[:-1]
        self.bounds = np.flatnonzero(np.r_[True, changes, True])
        changes |= (time[1:] != time[:-1]) | (self.event[1:] != self.event[:-1])
        runs, self.events = np.flatnonzero(np.r_[True, changes, True]), np.flatnonzero(self.event)
        run = np.searchsorted(runs, self.events, "right")
        self.first, self.last = runs[run - 1], runs[run] - 1
        self.gone = (self.events - self.first) / (self.last + 1 - self.first)
        """The share of an event's ties that Efron takes to have come before it."""

    def sums(self, values: Floats) -> Floats:
        """Add up the rows of those at risk, for each event."""
        running = np.empty_like(values)
        for start, stop in pairwise(self.bounds):
            _accumulate(values[start:stop], running[start:stop])
        sums, tied = running[self.last], np.flatnonzero(self.gone)
        first = self.first[tied]
        sums[tied] -= (self.gone[tied] * (sums[tied] - running[first] + values[first]).T).T
        return sums

    def expected(self, risk: Floats, worth: float | Floats = 1.0) -> tuple[Floats, Floats, Floats]:
        """Return each sample's expected events and its hazard, and each event's sum of hazards.

        ``worth`` is what each event counts as.
        """
        hazard = np.exp(np.maximum(risk - risk.max(), -_WIDEST_LOG_HAZARD))
        totals, n = self.sums(hazard), len(risk)
        exposure = np.bincount(self.last, worth / totals, n).astype(np.float64)
        for start, stop in pairwise(self.bounds):
            exposure[start:stop] = exposure[start:stop][::-1].cumsum()[::-1]
        exposure[self.events] -= np.bincount(self.last, self.gone * worth / totals, n)[self.last]
        return hazard * exposure, hazard, totals

    def likelihood(self, risk: Floats) -> float:
        """The partial log-likelihood of these log hazards."""
        hazard = np.exp(np.maximum(risk - risk.max(), -_WIDEST_LOG_HAZARD))
        return float(np.log(hazard[self.events] / self.sums(hazard)).sum())

    def slopes(self, X: Floats, risk: Floats) -> tuple[Floats, Floats]:
        """Return the likelihood's gradient in the weights of ``X``, and the information matrix."""
        expected, hazard, totals = self.expected(risk)
        means = self.sums(X * hazard[:, None]) / totals[:, None]
        return (self.event - expected) @ X, (X.T * expected) @ X - means.T @ means


def _accumulate(values: Floats, out: Floats) -> None:
    """Write the running sums of the rows. ``np.cumsum`` goes down each column by itself."""
    if values.ndim == 1 or values.shape[1] < _LONG_ROW:
        np.cumsum(values, axis=0, out=out)
        return
    out[0] = values[0]
    for before, row, total in zip(out, values[1:], out[1:], strict=False):
        np.add(before, row, out=total)


class CoxFit(NamedTuple):
    """The log hazard ratio of each column, and the inverse of their covariance."""

    weights: Floats
    information: Floats


def fit_cox(X: Floats, sets: RiskSets, ridge: float | Floats = 0.0) -> CoxFit:
    """Maximise the partial log-likelihood less ``sum(ridge * weights**2) / 2``, by Newton."""
    X = X[sets.order] - X.mean(axis=0)
    weights, risk = np.zeros(X.shape[1]), np.zeros(len(X))
    best = sets.likelihood(risk)
    jitter = _JITTER * X.var(axis=0) + np.finfo(float).tiny ** 0.5
    for _ in range(_MOST_STEPS):
        gradient, information = sets.slopes(X, risk)
        gradient -= ridge * weights
        information[np.diag_indices_from(information)] += ridge + jitter
        step = np.linalg.solve(information, gradient)
        while gradient @ step > _SETTLED:
            risk = X @ (trial := weights + step)
            if (value := sets.likelihood(risk) - (ridge * trial) @ trial / 2) >= best:
                weights, best = trial, value
                break
            step /= 2
        else:
            return CoxFit(weights + step, information)
    return CoxFit(weights, information)
