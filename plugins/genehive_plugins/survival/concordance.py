"""A fitness that cross-validates the Cox model, compiled.

Up to eight folds are fitted side by side, one in each lane, by L-BFGS. Its first guess at the
curvature comes from all the samples. That changes only how soon a fold converges, so its held-out
samples still have no say.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genehive.compiled import called, flatten, kernel
from genehive.contracts import Bools, Fitness, Floats, Ints, Subset, Training
from genehive.method import Stage
from genehive.outcomes.cox import RiskSets
from genehive.pipeline.folds import make_folds
from genehive_plugins.classifiers.block import LANES
from genehive_plugins.classifiers.lanes import (
    larger,
    largest,
    load,
    padded_zeros,
    rows,
    spread,
    store,
    where,
)
from genehive_plugins.survival.cox import inverse_spreads, penalties
from genehive_plugins.survival.fronts import WithSize
from genehive_plugins.survival.matrices import (
    add,
    aligned_zeros,
    dot,
    helper,
    in_pairs,
    invert,
    multiply,
    multiply_transposed,
    padded,
    weighted_products,
)

# Unsigned, so that compiled code need not allow for counting from the end.
Places = NDArray[np.uint32]

_MOST_STEPS = 200
# In log-likelihood. The weights are then right to about a hundred-thousandth.
_SETTLED = 1e-7
_WIDEST_LOG_HAZARD = 100.0
_JITTER = 1e-9
_LEAST_HAZARD = 1e-60
_LEAST_CURVATURE = 1e-20
_SQUARINGS = 8
# Keeps the guessed curvature invertible in single precision, where genes are copies.
_FIRMER = 1.0001
_MEMORY = 8  # steps
# Planes of the three scratch arrays.
_WEIGHTS, _RIDGE, _GRADIENT, _REST, _STEPS = range(5)
_FALLS = _STEPS + _MEMORY
_HAZARD, _RUNNING = range(2)
_FLATNESS, _SHARES = range(2)


class _Folds(NamedTuple):
    """Up to eight folds, over samples in the order of ``RiskSets``.

    Parameters
    ----------
    trains, events
        By sample and fold, 1 for a training sample, and for a training event.
    gone
        By sample and fold, the share of a training event's ties that came before it.
    variances
        By gene and fold, in training.
    expected
        Each sample's expected events in a fold, if no gene has an effect; ``in_pairs``.
    bounds, first_ties
        Where the cohorts start; and for each sample, where its ties start.
    tested, rivals
        The held-out samples, a fold's from its entry of ``starts``; and for each of them, the
        stretch of those samples that outlasted it.
    """

    trains: Floats
    events: Floats
    gone: Floats
    variances: Floats
    expected: Floats
    bounds: Ints
    first_ties: Ints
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
        scales = inverse_spreads(X)
        self._genes = np.ascontiguousarray(X[sets.order].T)
        for start, stop in pairwise(sets.bounds):
            self._genes[:, start:stop] -= self._genes[:, start:stop].mean(axis=1, keepdims=True)
        self._genes = in_pairs(self._genes * scales[:, None])
        # The penalty is on weights that are standardised within the fold.
        variances = np.array([X[train].var(axis=0) * scales**2 for train, _ in folds.splits])
        trains = folds.trains[:, sets.order]
        self._groups = [
            _lay_out(sets, trains[first : first + LANES], variances[first : first + LANES])
            for first in range(0, len(trains), LANES)
        ]
        self._pairs = sum(int(np.diff(each.rivals, axis=0).sum()) for each in self._groups)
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
        right = sum(_right_pairs(self._genes, genes, ridges, starts, each) for each in self._groups)
        found = right / self._pairs if self._pairs else 0.5
        return found * self._kept_per_gene**counts

    def ceiling(self, size: int) -> float:
        return self._kept_per_gene ** (size - self._n_covariates)


class ConcordanceSize(WithSize):
    single = Concordance
    objectives = ("concordance", "size")


def _lay_out(sets: RiskSets, trains: Bools, variances: Floats) -> _Folds:
    n = trains.shape[1]
    begin = np.repeat(sets.bounds[:-1], np.diff(sets.bounds))
    first, stop = np.arange(n), np.arange(1, n + 1)
    first[sets.events], stop[sets.events] = sets.first, sets.last + 1
    events = trains & sets.event
    before = np.pad(events.cumsum(axis=1), ((0, 0), (1, 0)))
    gone = (before[:, :-1] - before[:, first]) / np.maximum(before[:, stop] - before[:, first], 1)
    tested = np.flatnonzero(~trains)
    samples = tested % n
    outlasting = np.array([begin, np.where(sets.event, first, begin)])[:, samples]
    return _Folds(
        trains=_in_lanes(trains),
        events=_in_lanes(events),
        gone=_in_lanes(gone),
        variances=_in_lanes(variances),
        expected=in_pairs(sets.expected(np.zeros(n))[0] * trains.mean()),
        bounds=sets.bounds,
        first_ties=first,
        tested=samples.astype(np.uint32),
        rivals=np.searchsorted(tested, tested - samples + outlasting).astype(np.uint32),
        starts=np.r_[0, (~trains).sum(axis=1).cumsum()],
    )


def _in_lanes(by_fold: Floats | Bools) -> Floats:
    lanes = padded_zeros(by_fold.shape[1], LANES)
    lanes[:, : len(by_fold)] = by_fold.T
    return lanes


@kernel()
def _right_pairs(
    matrix: Floats, genes: Ints, ridges: Floats, starts: Ints, folds: _Folds
) -> Floats:
    found, width = np.empty(len(starts) - 1), matrix.shape[1]
    by_sample = aligned_zeros((_RUNNING + 1, 2 * width + 1, LANES))
    by_step, held_out = aligned_zeros((2, _MEMORY, LANES)), np.empty(len(folds.tested), np.float32)
    for subset in range(len(found)):
        start, size = starts[subset], starts[subset + 1] - starts[subset]
        X = aligned_zeros((padded(size), width))[:size]
        by_gene = aligned_zeros((_FALLS + _MEMORY, padded(size), LANES))
        for j in range(size):
            gene = genes[start + j]
            for i in range(0, width, LANES):
                store(X, (j, i), load(matrix, (gene, i)))
            variance = rows(folds.variances)[gene]
            # A gene that is constant in training gets no weight.
            ridge = where(variance > _JITTER, ridges[start + j] * variance + _JITTER, 1.0)
            store(by_gene, (_RIDGE, j, 0), ridge)
        _fit(X, folds, _guess_inverse(X, folds, by_gene, by_sample), by_gene, by_sample, by_step)
        _fill_risks(X, by_gene, by_sample)
        found[subset] = _count_pairs(folds, by_sample[_HAZARD], held_out)
    return found


@called
def _guess_inverse(X: Floats, folds: _Folds, by_gene: Floats, by_sample: Floats) -> Floats:
    """Invert a guess at the information matrix, which serves every fold."""
    size = len(X)
    guess = aligned_zeros((padded(size), padded(size)))
    weighted_products(X, folds.expected, guess, rows(by_sample[_RUNNING]))
    for j in range(size):
        guess[j, j] = _FIRMER * guess[j, j] + by_gene[_RIDGE, j, 0] + 1
    invert(guess[:size], np.empty(size))
    singles = np.empty(guess.shape, np.float32)
    for j in range(len(guess)):
        for m in range(len(guess)):
            singles[j, m] = guess[j, m]
    return singles.view(np.float64)[:size]


@helper
def _fit(
    X: Floats, folds: _Folds, guess: Floats, by_gene: Floats, by_sample: Floats, by_step: Floats
) -> None:
    """Move the weights to the optimum, remembering the last steps and how the gradient fell."""
    weights, gradient, size = rows(by_gene[_WEIGHTS]), rows(by_gene[_GRADIENT]), len(X)
    _gradient(X, folds, by_gene, by_sample)
    for turn in range(_MOST_STEPS):
        slot = turn % _MEMORY
        step, fall = rows(by_gene[_STEPS + slot]), rows(by_gene[_FALLS + slot])
        _choose_step(turn, guess, by_gene, by_step)
        for j in range(size):
            weights[j], fall[j] = weights[j] + step[j], gradient[j]
        rise = dot(step, gradient, size)
        if largest(rise) < _SETTLED:
            break
        while True:
            _gradient(X, folds, by_gene, by_sample)
            # A step that ends on a slope nearly as steep as it began has gone far past the top.
            slope = dot(step, gradient, size)
            excess = -slope - larger(0.8 * rise, _SETTLED)
            if not largest(excess) > 0:
                break
            kept = where(excess > 0.0, 0.5, 1.0)
            rise *= kept
            for j in range(size):
                step[j], weights[j] = kept * step[j], weights[j] - (1 - kept) * step[j]
        for j in range(size):
            fall[j] -= gradient[j]
        curvature = rise - slope
        rows(by_step[_FLATNESS])[slot] = where(curvature > _LEAST_CURVATURE, 1 / curvature, 0.0)


@helper
def _choose_step(turn: int, guess: Floats, by_gene: Floats, by_step: Floats) -> None:
    """Fill this turn's step from the gradient, by the two loops of L-BFGS."""
    rest, gradient, size = rows(by_gene[_REST]), rows(by_gene[_GRADIENT]), len(guess)
    flatness, shares = rows(by_step[_FLATNESS]), rows(by_step[_SHARES])
    oldest = max(turn - _MEMORY + 1, 0)
    for j in range(size):
        rest[j] = gradient[j]
    for past in range(turn - 1, oldest - 1, -1):
        slot = past % _MEMORY
        shares[slot] = flatness[slot] * dot(rows(by_gene[_STEPS + slot]), rest, size)
        add(rest, -shares[slot], rows(by_gene[_FALLS + slot]), size)
    step = rows(by_gene[_STEPS + turn % _MEMORY])
    multiply(guess, rest, step)
    for past in range(oldest, turn):
        slot = past % _MEMORY
        share = shares[slot] - flatness[slot] * dot(rows(by_gene[_FALLS + slot]), step, size)
        add(step, share, rows(by_gene[_STEPS + slot]), size)


@helper
def _gradient(X: Floats, folds: _Folds, by_gene: Floats, by_sample: Floats) -> None:
    """``RiskSets.slopes`` for each fold's training samples."""
    weights, gradient = rows(by_gene[_WEIGHTS]), rows(by_gene[_GRADIENT])
    hazard, ridge, trains = rows(by_sample[_HAZARD]), rows(by_gene[_RIDGE]), rows(folds.trains)
    _fill_risks(X, by_gene, by_sample)
    for i in range(len(folds.trains)):
        hazard[i] = trains[i] * _exp(hazard[i])
    for cohort in range(len(folds.bounds) - 1):
        _hazards_to_residuals(folds, folds.bounds[cohort], folds.bounds[cohort + 1], by_sample)
    multiply(X, hazard, gradient)
    for j in range(len(X)):
        gradient[j] -= ridge[j] * weights[j]


@helper
def _fill_risks(X: Floats, by_gene: Floats, by_sample: Floats) -> None:
    """Put the log hazards in the hazards' plane."""
    multiply_transposed(X, rows(by_gene[_WEIGHTS]), rows(by_sample[_HAZARD]), rows(by_gene[_REST]))


@helper
def _hazards_to_residuals(folds: _Folds, begin: int, end: int, by_sample: Floats) -> None:
    """Replace each hazard in a cohort by its sample's events, less those expected."""
    hazard, running = rows(by_sample[_HAZARD]), rows(by_sample[_RUNNING])
    events, gone = rows(folds.events), rows(folds.gone)
    total = exposure = running[begin] = spread(0.0)
    for i in range(begin, end):
        total = running[i + 1] = total + hazard[i]
    # From the earliest event on, since the latest, with few at risk, would drown the others.
    stop = end
    while stop > begin:
        first = folds.first_ties[stop - 1]
        if first == stop - 1:
            exposure += events[first] / larger(running[stop], _LEAST_HAZARD)
            hazard[first] = events[first] - hazard[first] * exposure
        else:
            spared = spread(0.0)
            for i in range(first, stop):
                left = (1 - gone[i]) * running[stop] + gone[i] * running[first]
                share = events[i] / larger(left, _LEAST_HAZARD)
                exposure, spared = exposure + share, spared + gone[i] * share
            for i in range(first, stop):
                hazard[i] = events[i] - hazard[i] * (exposure - spared)
        stop = first


@helper
def _count_pairs(folds: _Folds, risks: Floats, held_out: Floats) -> float:
    """Count the rightly ordered pairs, a tie as a half."""
    halves = 0
    for fold in range(len(folds.starts) - 1):
        for at in range(folds.starts[fold], folds.starts[fold + 1]):
            own = held_out[at] = risks[folds.tested[at], fold]
            for rival in range(folds.rivals[0, at], folds.rivals[1, at]):
                halves += (own > held_out[rival]) + (own >= held_out[rival])
    return halves / 2


@helper
def _exp(x: Any) -> Any:
    """The series of a small power, squared back up."""
    x = where(x < _WIDEST_LOG_HAZARD, larger(x, -_WIDEST_LOG_HAZARD), _WIDEST_LOG_HAZARD)
    x *= 1 / 2**_SQUARINGS
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
    for _ in range(_SQUARINGS):
        power *= power
    return power
