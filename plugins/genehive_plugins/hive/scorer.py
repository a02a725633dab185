"""Cross-validates the shrunken discriminant on many subsets, for fitnesses that count calls.

hive itself never needs this. A fold's covariance is each class's scatter, less what the left-out
samples add. Where that leaves a varying gene with next to no variance, the classifier decides.
"""

import numpy as np

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints
from genehive.pipeline.folds import Folds
from genehive_plugins.classifiers.checked import (
    UNSURE,
    CheckedScorer,
    about_class_means,
    call_best,
    class_counts,
)
from genehive_plugins.hive.discriminant import ShrunkenDiscriminant

_TOLERANCE = 1e-7
_VANISHED = 1e-7
_MOST_GENES = 300


class ShrunkenScorer(CheckedScorer):
    def __init__(self, X: Floats, y: Ints, folds: Folds, **options: float) -> None:
        super().__init__(ShrunkenDiscriminant, X, y, folds, **options)
        values = np.array((X - X[0]).T, order="C")
        residuals, centres = about_class_means(values, y)
        left_out = np.nonzero(~folds.trains)
        self._state = (
            np.ascontiguousarray(residuals),
            centres,
            _VANISHED * values.var(axis=1),
            y.astype(np.int64),
            folds.tested.astype(np.int64),
            folds.starts.astype(np.int64),
            np.ascontiguousarray(left_out[1]),
            np.searchsorted(left_out[0], np.arange(len(folds.splits) + 1)),
            np.ascontiguousarray(class_counts(y, folds).T),
            float(options["variance_prior"]),
            float(options["correlation_prior"]),
        )

    def answer(self, genes: Ints, starts: Ints, calls: Ints, probabilities: Floats) -> None:
        margins = np.empty(len(self.truth))
        for row, subset in zip(calls, np.split(genes, starts[1:-1]), strict=True):
            if len(subset) > _MOST_GENES:
                row[:] = UNSURE
                continue
            scores = _likelihoods(subset, *self._state)
            call_best(scores, _TOLERANCE, row, margins, probabilities)


@kernel()
def _likelihoods(
    subset: Ints,
    residuals: Floats,
    centres: Floats,
    floors: Floats,
    y: Ints,
    tested: Ints,
    test_starts: Ints,
    left_out: Ints,
    left_starts: Ints,
    counts: Floats,
    variance_prior: float,
    correlation_prior: float,
) -> Floats:
    """Return classes by slots; minus infinity for an unseen class, or a fold in doubt."""
    size, n_classes = len(subset), counts.shape[1]
    scatters = np.zeros((n_classes, size, size))
    for sample, code in enumerate(y):
        for a in range(size):
            for b in range(a + 1):
                scatters[code, a, b] += residuals[subset[a], sample] * residuals[subset[b], sample]
    scores = np.full((n_classes, len(tested)), -np.inf)
    matrix, shifts = np.empty((size, size)), np.empty((n_classes, size))
    work = np.empty((2, size))
    for fold, sizes in enumerate(counts):
        gone = left_out[left_starts[fold] : left_starts[fold + 1]]
        freedom = _covariance(subset, residuals, y, gone, sizes, scatters, shifts, matrix)
        trust = freedom / (freedom + correlation_prior)
        pull = variance_prior / (freedom + variance_prior)
        if not _factorise(subset, floors, trust, pull, matrix, work):
            continue
        for slot in range(test_starts[fold], test_starts[fold + 1]):
            sample = tested[slot]
            for code in range(n_classes):
                distance = 0.0
                for a, gene in enumerate(subset):
                    gap = residuals[gene, sample] + centres[gene, y[sample]]
                    gap -= centres[gene, code] + shifts[code, a]
                    for b in range(a):
                        gap -= matrix[a, b] * work[0, b]
                    work[0, a] = gap * matrix[a, a]
                    distance += work[0, a] * work[0, a]
                if sizes[code]:
                    scores[code, slot] = -0.5 * distance
    return scores


@kernel()
def _covariance(
    subset: Ints,
    residuals: Floats,
    y: Ints,
    gone: Ints,
    sizes: Floats,
    scatters: Floats,
    shifts: Floats,
    matrix: Floats,
) -> float:
    """Fill how far each class mean moves, and the lower triangle; return the degrees of freedom."""
    shifts.fill(0)
    matrix.fill(0)
    freedom = total = 0.0
    for sample in gone:
        if sizes[y[sample]]:
            for a in range(len(subset)):
                part = residuals[subset[a], sample] / sizes[y[sample]]
                shifts[y[sample], a] -= part
                for b in range(a + 1):
                    matrix[a, b] -= part * residuals[subset[b], sample]
    for code in range(len(sizes)):
        if sizes[code]:
            share = 1 / sizes[code]
            freedom += sizes[code] - 1
            total += 1 - share
            for a in range(len(subset)):
                for b in range(a + 1):
                    matrix[a, b] += share * scatters[code, a, b] - shifts[code, a] * shifts[code, b]
    share = 1 / total if total else 0.0
    for a in range(len(subset)):
        for b in range(a + 1):
            matrix[a, b] *= share
    return freedom


@kernel()
def _factorise(
    subset: Ints, floors: Floats, trust: float, pull: float, matrix: Floats, work: Floats
) -> bool:
    """Shrink, then leave Cholesky's factor with its diagonal inverted. False means in doubt."""
    ordered, stretch, count = work[0], work[1], 0
    for a, gene in enumerate(subset):
        if floors[gene]:
            if not matrix[a, a] > floors[gene]:
                return False
            place = count
            while place and ordered[place - 1] > matrix[a, a]:
                ordered[place] = ordered[place - 1]
                place -= 1
            ordered[place] = matrix[a, a]
            count += 1
    typical = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2 if count else 1.0
    for a in range(len(subset)):
        pivot = (1 - pull) * matrix[a, a] + pull * typical
        stretch[a] = np.sqrt(trust * pivot / matrix[a, a]) if matrix[a, a] else 0.0
        for b in range(a):
            entry = matrix[a, b] * stretch[a] * stretch[b]
            for c in range(b):
                entry -= matrix[a, c] * matrix[b, c]
            matrix[a, b] = entry * matrix[b, b]
            pivot -= matrix[a, b] * matrix[a, b]
        matrix[a, a] = 1 / np.sqrt(pivot)
    return True
