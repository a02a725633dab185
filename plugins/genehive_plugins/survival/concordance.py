"""A fitness that cross-validates the Cox model, compiled.

Each fold is fitted by BFGS, starting from the weights and the curvature that the fold before ended
with. That changes only how soon it converges, so its held-out samples still have no say.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from genehive.compiled import called, flatten, inlined, kernel
from genehive.contracts import Fitness, Floats, Ints, Subset, Training
from genehive.method import Stage
from genehive.outcomes.cox import RiskSets
from genehive.pipeline.folds import make_folds
from genehive_plugins.survival.cox import inverse_spreads, penalties
from genehive_plugins.survival.fronts import WithSize

_MOST_STEPS = 200
# In log-likelihood. The weights are then right to about a hundred-thousandth.
_SETTLED = 1e-8
_WIDEST_LOG_HAZARD = 100.0
_JITTER = 1e-9
_FAST = {"reassoc", "contract", "nsz", "arcp"}


class _Layout(NamedTuple):
    """The samples, in the order of ``RiskSets``, and the folds.

    ``bounds`` part the cohorts. ``turns`` number the runs of samples that tie. By fold and sample,
    ``events`` is 1 for a training event, and ``gone`` its share of ties that came before it.
    """

    bounds: Ints
    turns: Ints
    last: Ints
    had_event: Floats
    trains: Floats
    events: Floats
    gone: Floats
    tested: Ints
    starts: Ints


class Concordance(Fitness):
    """Harrell's C over the pairs within each inner fold. Each gene costs ``size_penalty`` of it."""

    objectives = ("concordance",)
    unit_range = True

    def __init__(
        self, training: Training, classifier: Stage, *, cv: int, size_penalty: float
    ) -> None:
        folds = make_folds(cv, training.strata, training.groups, training.rng)
        sets, X = RiskSets(training.labels), training.X
        self._layout = _lay_out(sets, folds.trains[:, sets.order])
        scales = inverse_spreads(X)
        self._genes = np.ascontiguousarray(X[sets.order].T)
        self._genes -= self._genes.mean(axis=1, keepdims=True)
        self._genes *= scales[:, None]
        # The penalty is on weights that are standardised within the fold.
        self._variances = np.array(
            [self._genes[:, rows > 0].var(axis=1) for rows in self._layout.trains]
        )
        self._ridge, self._n_covariates = classifier.options["ridge"], training.n_covariates
        self._kept_per_gene = 1 - size_penalty

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        genes, starts = flatten(subsets)
        sizes = np.diff(starts)
        for_a_gene, for_a_covariate = penalties(self._ridge, 1, 1)
        clinical = genes >= len(self._genes) - self._n_covariates
        counts = sizes - self._n_covariates
        ridges = np.where(clinical, for_a_covariate, for_a_gene * np.repeat(counts, sizes))
        found = _concordances(self._genes, self._variances, genes, ridges, starts, self._layout)
        return found * self._kept_per_gene**counts

    def ceiling(self, size: int) -> float:
        return self._kept_per_gene ** (size - self._n_covariates)


class ConcordanceSize(WithSize):
    single = Concordance
    objectives = ("concordance", "size")


def _lay_out(sets: RiskSets, trains: np.ndarray) -> _Layout:
    turns, last = np.arange(len(sets.order)), np.arange(len(sets.order))
    turns[sets.events], last[sets.events] = sets.first, sets.last
    events = (trains & sets.event) * 1.0
    so_far = events.cumsum(axis=1)
    before = (so_far - events)[:, turns]
    gone = events * (so_far - events - before) / (so_far[:, last] - before).clip(1)
    starts = np.r_[0, (~trains).sum(axis=1).cumsum()]
    arrays = (sets.event * 1.0, trains * 1.0, events, gone, np.nonzero(~trains)[1], starts)
    return _Layout(sets.bounds, turns, last, *map(np.ascontiguousarray, arrays))


@kernel(fastmath=_FAST)
def _concordances(
    matrix: Floats, variances: Floats, genes: Ints, ridges: Floats, starts: Ints, layout: _Layout
) -> Floats:
    found, n = np.empty(len(starts) - 1), matrix.shape[1]
    risk, work = np.empty(n), np.empty((4, n))
    for subset in range(len(found)):
        start, size = starts[subset], starts[subset + 1] - starts[subset]
        X, ridge, weights = np.empty((size, n)), np.empty(size), np.zeros(size)
        for j in range(size):
            for i in range(n):
                X[j, i] = matrix[genes[start + j], i]
        inverse = _first_inverse(X, ridges[start : start + size], layout.events[0].sum())
        right = pairs = 0.0
        for fold in range(len(layout.trains)):
            for j in range(size):
                variance = variances[fold, genes[start + j]]
                # A gene that is constant in training gets no weight.
                ridge[j] = ridges[start + j] * variance + _JITTER if variance > _JITTER else 1.0
            _fit(X, ridge, layout, fold, weights, inverse, risk, work)
            ordered, compared = _count_pairs(risk, layout, fold)
            right, pairs = right + ordered, pairs + compared
        found[subset] = right / pairs if pairs else 0.5
    return found


@called
def _first_inverse(X: Floats, ridges: Floats, n_events: float) -> Floats:
    """Invert a guess at the information matrix, by sweeping each column in turn."""
    size, n = X.shape
    matrix = np.empty((size, size))
    for j in range(size):
        for m in range(j + 1):
            matrix[j, m] = matrix[m, j] = _dot(X[j], X[m]) * n_events / n
        matrix[j, j] += ridges[j] + 1
    for j in range(size):
        pivot, matrix[j, j] = 1 / matrix[j, j], 1.0
        for m in range(size):
            matrix[j, m] *= pivot
        for row in range(size):
            if row != j:
                factor, matrix[row, j] = matrix[row, j], 0.0
                for m in range(size):
                    matrix[row, m] -= factor * matrix[j, m]
    return matrix


@called
def _fit(
    X: Floats,
    ridge: Floats,
    layout: _Layout,
    fold: int,
    weights: Floats,
    inverse: Floats,
    risk: Floats,
    work: Floats,
) -> None:
    """Move ``weights`` to the optimum, update ``inverse`` on the way, and fill in ``risk``."""
    size = len(weights)
    vectors = np.empty((4, size))
    gradient, before, step, bent = vectors[0], vectors[1], vectors[2], vectors[3]
    _gradient(X, ridge, layout, fold, weights, gradient, risk, work)
    for _ in range(_MOST_STEPS):
        for j in range(size):
            step[j], before[j] = _dot(inverse[j], gradient), gradient[j]
        for j in range(size):
            weights[j] += step[j]
        if _dot(step, before) < _SETTLED:
            break
        _gradient(X, ridge, layout, fold, weights, gradient, risk, work)
        # A step that ends on a slope nearly as steep as it began has gone far past the top.
        while -_dot(step, gradient) > max(0.8 * _dot(step, before), _SETTLED):
            for j in range(size):
                step[j] /= 2
                weights[j] -= step[j]
            _gradient(X, ridge, layout, fold, weights, gradient, risk, work)
        for j in range(size):
            before[j] -= gradient[j]
        curvature = _dot(step, before)
        if curvature <= 0:
            break
        for j in range(size):
            bent[j] = _dot(inverse[j], before) / curvature
        along = (1 + _dot(bent, before)) / curvature
        for j in range(size):
            for m in range(size):
                inverse[j, m] += step[j] * (along * step[m] - bent[m]) - bent[j] * step[m]
    _risks(X, weights, risk)


@called
def _gradient(
    X: Floats,
    ridge: Floats,
    layout: _Layout,
    fold: int,
    weights: Floats,
    gradient: Floats,
    risk: Floats,
    work: Floats,
) -> None:
    """``RiskSets.slopes`` for the fold's training samples."""
    hazard, at_risk, shares, residuals = work[0], work[1], work[2], work[3]
    trains, events, gone = layout.trains[fold], layout.events[fold], layout.gone[fold]
    _risks(X, weights, risk)
    for cohort in range(len(layout.bounds) - 1):
        start, stop = layout.bounds[cohort], layout.bounds[cohort + 1]
        total = exposure = spared = 0.0
        for i in range(start, stop):
            bounded = min(max(risk[i], -_WIDEST_LOG_HAZARD), _WIDEST_LOG_HAZARD)
            hazard[i] = np.exp(bounded) if trains[i] else 0.0
            total += hazard[i]
            at_risk[i] = total
        for i in range(stop - 1, start - 1, -1):
            if layout.last[i] == i:
                first, spared = layout.turns[i], 0.0
                tied = at_risk[i] - at_risk[first] + hazard[first]
                for j in range(first, i + 1):
                    if events[j]:
                        shares[j] = 1 / (at_risk[i] - gone[j] * tied)
                        exposure += shares[j]
                        spared += gone[j] * shares[j]
            residuals[i] = events[i] - hazard[i] * (exposure - spared)
    for j in range(len(weights)):
        gradient[j] = _dot(X[j], residuals) - ridge[j] * weights[j]


@called
def _count_pairs(risk: Floats, layout: _Layout, fold: int) -> tuple[float, float]:
    """Count the fold's rightly ordered and comparable pairs. Earlier samples lasted longer."""
    rows = layout.tested[layout.starts[fold] : layout.starts[fold + 1]]
    right = pairs = 0.0
    cohort = first = 0
    for at in range(len(rows)):
        row = rows[at]
        while row >= layout.bounds[cohort + 1]:
            cohort, first = cohort + 1, at
        if layout.had_event[row]:
            for other in rows[first:at]:
                if other < layout.turns[row]:
                    pairs += 1
                    right += (risk[row] > risk[other]) + 0.5 * (risk[row] == risk[other])
    return right, pairs


@inlined
def _risks(X: Floats, weights: Floats, risk: Floats) -> None:
    risk[:] = 0
    for j in range(len(weights)):
        weight = weights[j]
        for i in range(len(risk)):
            risk[i] += weight * X[j, i]


@inlined
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
