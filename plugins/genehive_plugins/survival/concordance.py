"""A fitness that cross-validates the Cox model, compiled.

Each fold is fitted by BFGS, starting from the weights and the curvature that the fold before ended
with. That changes only how soon it converges, so its held-out samples still have no say.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from genehive.compiled import flatten, kernel
from genehive.contracts import Bools, Fitness, Floats, Ints, Subset, Training
from genehive.method import Stage
from genehive.outcomes.cox import RiskSets
from genehive.pipeline.folds import make_folds
from genehive_plugins.survival.cox import inverse_spreads, penalties
from genehive_plugins.survival.fronts import WithSize

# Unsigned, so that compiled code need not allow for counting from the end.
Places = NDArray[np.uint32]

_MOST_STEPS = 200
# In log-likelihood. The weights are then right to about a hundred-thousandth.
_SETTLED = 1e-7
_WIDEST_LOG_HAZARD = 100.0
_JITTER = 1e-9
_LEAST_HAZARD = 1e-60
_SQUARINGS = 8
# Rows of the two scratch arrays.
_WEIGHTS, _RIDGE, _GRADIENT, _RISK = 0, 1, 2, 0
_FAST = {"reassoc", "contract", "nsz", "arcp"}
# These allocate nothing, and so need not pay for counting references to their arrays.
_helper = numba.njit(error_model="numpy", fastmath=_FAST, _nrt=False)  # type: ignore[call-overload]


class _Folds(NamedTuple):
    """The folds, over samples in the order of ``RiskSets``. Sums are differences of running sums.

    Parameters
    ----------
    trains, events
        By fold and sample, 1 for a training sample, and for a training event.
    spans, gone
        For each training event: where its cohort starts, and where its ties start and stop; and
        the share of those ties that came before it. A fold has ``counts`` of them.
    reaches
        For each sample, among its fold's events: the first at which it is at risk, the first at
        which it is wholly so, and the end of its cohort's.
    tested, rivals
        The held-out samples, a fold's from its entry of ``starts``; and for each of them, the
        stretch of those samples that outlasted it.
    """

    trains: Floats
    events: Floats
    counts: Ints
    spans: Places
    gone: Floats
    reaches: Places
    tested: Places
    rivals: Places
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
        self._folds = _lay_out(sets, folds.trains[:, sets.order])
        scales = inverse_spreads(X)
        self._genes = np.ascontiguousarray(X[sets.order].T)
        for start, stop in pairwise(sets.bounds):
            self._genes[:, start:stop] -= self._genes[:, start:stop].mean(axis=1, keepdims=True)
        self._genes *= scales[:, None]
        # The penalty is on weights that are standardised within the fold.
        self._variances = np.array([X[train].var(axis=0) * scales**2 for train, _ in folds.splits])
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
        found = _concordances(self._genes, self._variances, genes, ridges, starts, self._folds)
        return found * self._kept_per_gene**counts

    def ceiling(self, size: int) -> float:
        return self._kept_per_gene ** (size - self._n_covariates)


class ConcordanceSize(WithSize):
    single = Concordance
    objectives = ("concordance", "size")


def _lay_out(sets: RiskSets, trains: Bools) -> _Folds:
    n_folds, n = trains.shape
    cohorts = np.searchsorted(sets.bounds, np.arange(n), "right")
    begin, end = sets.bounds[cohorts - 1], sets.bounds[cohorts]
    first, stop = np.arange(n), np.arange(n)
    first[sets.events], stop[sets.events] = sets.first, sets.last + 1
    spans, reaches = np.zeros((2, n_folds, 3, n), np.uint32)
    events, gone, tested, rivals = trains & sets.event, np.zeros(trains.shape), [], []
    starts = np.r_[0, (~trains).sum(axis=1).cumsum()]
    for fold in range(n_folds):
        seen, held = np.flatnonzero(events[fold]), np.flatnonzero(~trains[fold])
        spans[fold, :, : len(seen)] = begin[seen], first[seen], stop[seen]
        reaches[fold] = np.searchsorted(seen, [first, stop, end])
        before, after = np.searchsorted(seen, [first[seen], stop[seen]])
        gone[fold, : len(seen)] = (np.arange(len(seen)) - before) / (after - before)
        outlasting = [begin[held], np.where(sets.event, first, begin)[held]]
        tested.append(held)
        rivals.append(starts[fold] + np.searchsorted(held, outlasting))
    return _Folds(
        trains=np.ascontiguousarray(trains, np.float64),
        events=np.ascontiguousarray(events, np.float64),
        counts=events.sum(axis=1),
        spans=spans,
        gone=gone,
        reaches=reaches,
        tested=np.concatenate(tested).astype(np.uint32),
        rivals=np.hstack(rivals).astype(np.uint32),
        starts=starts,
    )


@kernel(fastmath=_FAST)
def _concordances(
    matrix: Floats, variances: Floats, genes: Ints, ridges: Floats, starts: Ints, folds: _Folds
) -> Floats:
    found, n = np.empty(len(starts) - 1), matrix.shape[1]
    by_sample = np.zeros((6, n + 1))
    for subset in range(len(found)):
        start, size = starts[subset], starts[subset + 1] - starts[subset]
        X, inverse, by_gene = np.empty((size, n)), np.empty((size, size)), np.zeros((6, size))
        for j in range(size):
            by_gene[_RIDGE, j], gene = ridges[start + j], genes[start + j]
            for i in range(n):
                X[j, i] = matrix[gene, i]
        _guess_inverse(X, folds.counts[0], by_gene, inverse)
        right = pairs = 0.0
        for fold in range(len(folds.counts)):
            for j in range(size):
                variance = variances[fold, genes[start + j]]
                # A gene that is constant in training gets no weight.
                ridge = ridges[start + j] * variance + _JITTER if variance > _JITTER else 1.0
                by_gene[_RIDGE, j] = ridge
            _fit(X, folds, fold, inverse, by_gene, by_sample)
            ordered, compared = _count_pairs(folds, fold, by_sample)
            right, pairs = right + ordered, pairs + compared
        found[subset] = right / pairs if pairs else 0.5
    return found


@_helper
def _guess_inverse(X: Floats, n_events: int, by_gene: Floats, matrix: Floats) -> None:
    """Invert a guess at the information matrix, by sweeping each column in turn."""
    size, n = X.shape
    for j in range(size):
        for m in range(j + 1):
            matrix[j, m] = matrix[m, j] = _dot(X[j], X[m]) * n_events / n
        matrix[j, j] += by_gene[_RIDGE, j] + 1
    for j in range(size):
        pivot, matrix[j, j] = 1 / matrix[j, j], 1.0
        for m in range(size):
            matrix[j, m] *= pivot
        for row in range(size):
            if row != j:
                factor, matrix[row, j] = matrix[row, j], 0.0
                for m in range(size):
                    matrix[row, m] -= factor * matrix[j, m]


@_helper
def _fit(
    X: Floats, folds: _Folds, fold: int, inverse: Floats, by_gene: Floats, by_sample: Floats
) -> None:
    """Move the weights to the optimum, update ``inverse`` on the way, and fill in the risks."""
    weights, gradient = by_gene[_WEIGHTS], by_gene[_GRADIENT]
    before, step, bent, size = by_gene[3], by_gene[4], by_gene[5], len(X)
    _gradient(X, folds, fold, by_gene, by_sample)
    for _ in range(_MOST_STEPS):
        for j in range(size):
            step[j], before[j] = _dot(inverse[j], gradient), gradient[j]
            weights[j] += step[j]
        if _dot(step, before) < _SETTLED:
            break
        _gradient(X, folds, fold, by_gene, by_sample)
        # A step that ends on a slope nearly as steep as it began has gone far past the top.
        while -_dot(step, gradient) > max(0.8 * _dot(step, before), _SETTLED):
            for j in range(size):
                step[j] /= 2
                weights[j] -= step[j]
            _gradient(X, folds, fold, by_gene, by_sample)
        for j in range(size):
            before[j] -= gradient[j]
        curvature = _dot(step, before)
        if not curvature > 0:
            break
        for j in range(size):
            bent[j] = _dot(inverse[j], before) / curvature
        along = (1 + _dot(bent, before)) / curvature
        for j in range(size):
            for m in range(size):
                inverse[j, m] += step[j] * (along * step[m] - bent[m]) - bent[j] * step[m]
    _risks(X, weights, by_sample[_RISK])


@_helper
def _gradient(X: Floats, folds: _Folds, fold: int, by_gene: Floats, by_sample: Floats) -> None:
    """``RiskSets.slopes`` for the fold's training samples."""
    risk, hazard, running, residuals = by_sample[_RISK], by_sample[1], by_sample[2], by_sample[3]
    whole, partial, n, count = by_sample[4], by_sample[5], X.shape[1], folds.counts[fold]
    trains, events, gone = folds.trains[fold], folds.events[fold], folds.gone[fold]
    spans, reaches, weights = folds.spans[fold], folds.reaches[fold], by_gene[_WEIGHTS]
    _risks(X, weights, risk)
    for i in range(n):
        hazard[i] = trains[i] * _exp(risk[i])
    total = 0.0
    for i in range(n):
        total += hazard[i]
        running[i + 1] = total
    # From the earliest event on, since the latest, with few at risk, would drown the others.
    whole[count] = partial[count] = exposure = exposure_in_ties = 0.0
    for later in range(count):
        event = np.uint64(count - 1 - later)
        left = (1 - gone[event]) * running[spans[2, event]] + gone[event] * running[spans[1, event]]
        share = 1 / max(left - running[spans[0, event]], _LEAST_HAZARD)
        exposure += share
        exposure_in_ties += gone[event] * share
        whole[event], partial[event] = exposure, exposure - exposure_in_ties
    for i in range(n):
        tied = partial[reaches[0, i]] - partial[reaches[1, i]]
        residuals[i] = events[i] - hazard[i] * (whole[reaches[1, i]] - whole[reaches[2, i]] + tied)
    for j in range(len(X)):
        by_gene[_GRADIENT, j] = _dot(X[j], residuals) - by_gene[_RIDGE, j] * weights[j]


@_helper
def _count_pairs(folds: _Folds, fold: int, by_sample: Floats) -> tuple[float, float]:
    """Count the fold's rightly ordered and comparable pairs."""
    risks, right, pairs = by_sample[1], 0.0, 0.0
    for at in range(folds.starts[fold], folds.starts[fold + 1]):
        own = risks[at] = by_sample[_RISK, folds.tested[at]]
        for rival in risks[folds.rivals[0, at] : folds.rivals[1, at]]:
            right += 0.5 * (own > rival) + 0.5 * (own >= rival)
        pairs += folds.rivals[1, at] - folds.rivals[0, at]
    return right, pairs


@_helper
def _risks(X: Floats, weights: Floats, risk: Floats) -> None:
    for i in range(X.shape[1]):
        risk[i] = 0
    for j in range(len(X)):
        weight = weights[j]
        for i in range(X.shape[1]):
            risk[i] += weight * X[j, i]


@_helper
def _exp(x: float) -> float:
    """The series of a small power, squared back up. Unlike the C library's, it vectorises."""
    x = min(max(x, -_WIDEST_LOG_HAZARD), _WIDEST_LOG_HAZARD) / 2**_SQUARINGS
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120))))
    for _ in range(_SQUARINGS):
        power *= power
    return power


@_helper
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
