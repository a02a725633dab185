"""Cross-validates linear discriminant analysis on many gene subsets.

A fold's within-class scatter is the whole cohort's, less what its left-out samples add. All the
folds are then factorised and solved side by side: the last axis of every array is the fold.
A fold whose covariance is nearly singular is left to scikit-learn, which drops directions there.
"""

from functools import partial
from typing import Any

import numpy as np

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints
from genehive.pipeline.folds import Folds
from genehive_plugins.classifiers.checked import (
    UNSURE,
    CheckedScorer,
    about_class_means,
    by_gene,
    call_best,
    class_counts,
    log_shares,
)
from genehive_plugins.classifiers.standard import Discriminant

_TOLERANCE = 1e-7
_SINGULAR = 1e-5
"""The least share of a gene's scatter that the subset's earlier genes must leave unexplained."""
_FLAT = 1e-7
"""Scatter below this share of a gene's largest square drowns in scikit-learn's rounding."""
_DROPPED = 1e-4
"""scikit-learn drops a direction between class means that is shorter than this share."""
_MOST_CELLS = 2**24


class DiscriminantScorer(CheckedScorer):
    def __init__(self, X: Floats, y: Ints, folds: Folds, shrinkage: float | None) -> None:
        super().__init__(Discriminant, X, y, folds, shrinkage=shrinkage)
        counts = class_counts(y, folds)
        values, magnitudes = by_gene(X)
        twins = np.arange(len(values)) if shrinkage else _first_twins(values)
        values -= values.mean(axis=1, keepdims=True)
        residuals, centres = about_class_means(values, y)
        # Each fold's left-out samples, padded with one more sample whose residuals are zero.
        outside = np.sort(np.where(folds.trains, len(y), np.arange(len(y))), axis=1)
        left_out = outside[:, : max(1, (~folds.trains).sum(axis=1).max())]
        # Without shrinkage, more genes than this make the covariance singular, or close to it.
        spare = int((counts.sum(axis=0) - (counts > 0).sum(axis=0)).min()) - 2
        most_genes = int(np.sqrt(_MOST_CELLS / len(left_out)))
        self.answer = partial(
            _answer,
            np.ascontiguousarray(np.pad(residuals, ((0, 0), (0, 1)))),
            centres,
            magnitudes,
            twins,
            np.append(y, 0).astype(np.int64),
            folds.tested.astype(np.int64),
            self.fold_of,
            np.ascontiguousarray(left_out.T),
            counts,
            1 / np.maximum(counts, 1),
            log_shares(counts),
            float(shrinkage or 0),
            most_genes if shrinkage else min(spare, most_genes),
        )


def scorer(X: Floats, y: Ints, folds: Folds, *, shrinkage: Any) -> DiscriminantScorer | None:
    return None if shrinkage in ("auto", 0) else DiscriminantScorer(X, y, folds, shrinkage)


def _first_twins(values: Floats) -> Ints:
    """Map each gene to the first with the same values, and a gene that is all zeros to -1."""
    firsts = {np.zeros(values.shape[1]).tobytes(): -1}
    return np.array([firsts.setdefault(row.tobytes(), gene) for gene, row in enumerate(values)])


@kernel()
def _distinct(subset: Ints, twins: Ints) -> Ints:
    """Drop copies and empty genes, which change no call but would make the covariance singular."""
    kept, count = np.empty(len(subset), np.int64), 0
    for gene in subset:
        new = twins[gene] >= 0
        for index in range(count):
            new &= kept[index] != twins[gene]
        kept[count] = twins[gene]
        count += new
    return kept[:count]


@kernel()
def _answer(
    residuals: Floats,
    centres: Floats,
    magnitudes: Floats,
    twins: Ints,
    y: Ints,
    tested: Ints,
    fold_of: Ints,
    left_out: Ints,
    counts: Floats,
    shares: Floats,
    log_priors: Floats,
    shrinkage: float,
    most_genes: int,
    genes: Ints,
    starts: Ints,
    calls: Ints,
    probabilities: Floats,
) -> None:
    n_classes, n_folds = counts.shape
    scores, margins = np.empty((n_classes, len(tested))), np.empty(len(tested))
    for position in range(len(calls)):
        subset = _distinct(genes[starts[position] : starts[position + 1]], twins)
        row = calls[position]
        if not 0 < len(subset) <= most_genes:
            for slot in range(len(row)):
                row[slot] = UNSURE
            continue
        means = np.empty((len(subset), n_classes, n_folds))
        own = np.empty((len(subset), len(tested)))
        factor, floors = _scatter(subset, residuals, centres, y, left_out, shares, means)
        for index in range(len(subset)):
            floors[index] = _SINGULAR * floors[index] + _FLAT * magnitudes[subset[index]]
        slack = _factorise(factor, floors, shrinkage)
        weights = _solve(factor, means, counts)
        lengths = np.zeros((n_classes, n_folds))
        for index, gene in enumerate(subset):
            for code in range(n_classes):
                for fold in range(n_folds):
                    lengths[code, fold] += weights[index, code, fold] * means[index, code, fold]
            for slot in range(len(tested)):
                own[index, slot] = residuals[gene, tested[slot]] + centres[gene, y[tested[slot]]]
        for code in range(n_classes):
            for slot, fold in enumerate(fold_of):
                score = log_priors[code, fold] - 0.5 * lengths[code, fold]
                scores[code, slot] = score if slack[fold] > 0 else -np.inf
        _add_products(scores, weights, own, fold_of)
        call_best(scores, _TOLERANCE, row, margins, probabilities)
        if shrinkage == 0 and n_classes > 2:
            exact = len(probabilities) > 0
            _doubt_dropped(means, weights, lengths, counts, fold_of, margins, exact, row)


@kernel(fastmath={"contract", "reassoc"})
def _scatter(
    subset: Ints,
    residuals: Floats,
    centres: Floats,
    y: Ints,
    left_out: Ints,
    shares: Floats,
    means: Floats,
) -> tuple[Floats, Floats]:
    """Fill the folds' class means; return their scatter matrices, and the cohort's diagonal."""
    n_genes, (n_left, n_folds), n_classes = len(subset), left_out.shape, len(shares)
    # Rows to take from the scatter: the left-out residuals, and the shift of each class mean.
    # A lone sample shifts one mean along its own residual, so one longer row stands for both.
    n_rows = 1 if n_left == 1 else n_left + n_classes
    removed, shifts = np.empty((n_genes, n_rows, n_folds)), np.empty((n_classes, n_folds))
    for index, gene in enumerate(subset):
        for cell in range(shifts.size):
            shifts.flat[cell] = 0.0
        for place in range(n_left):
            for fold in range(n_folds):
                sample = left_out[place, fold]
                removed[index, place, fold] = residuals[gene, sample]
                shifts[y[sample], fold] -= residuals[gene, sample]
        for code in range(n_classes):
            centre = centres[gene, code]
            for fold in range(n_folds):
                means[index, code, fold] = centre + shares[code, fold] * shifts[code, fold]
        if n_left == 1:
            for fold in range(n_folds):
                removed[index, 0, fold] *= np.sqrt(1 + shares[y[left_out[0, fold]], fold])
        for code in range(n_rows - n_left):
            for fold in range(n_folds):
                removed[index, n_left + code, fold] = shifts[code, fold] * np.sqrt(
                    shares[code, fold]
                )
    scatter, diagonal = np.empty((n_genes, n_genes, n_folds)), np.empty(n_genes)
    for a in range(n_genes):
        for b in range(a + 1):
            whole = 0.0
            for sample in range(residuals.shape[1]):
                whole += residuals[subset[a], sample] * residuals[subset[b], sample]
            diagonal[a] = whole
            for fold in range(n_folds):
                scatter[a, b, fold] = whole
            for place in range(n_rows):
                for fold in range(n_folds):
                    scatter[a, b, fold] -= removed[a, place, fold] * removed[b, place, fold]
    return scatter, diagonal


@kernel(fastmath={"contract"})
def _factorise(matrix: Floats, floors: Floats, shrinkage: float) -> Floats:
    """Shrink, then put Cholesky's factor in the lower triangle, with its diagonal inverted.

    Return, for each fold, the least by which a pivot clears its floor.
    """
    n_genes, _, n_folds = matrix.shape
    ridge, slack = np.zeros(n_folds), np.ones(n_folds)
    if shrinkage > 0:
        for a in range(n_genes):
            for fold in range(n_folds):
                ridge[fold] += shrinkage / n_genes * matrix[a, a, fold]
            for b in range(a + 1):
                for fold in range(n_folds):
                    matrix[a, b, fold] *= 1 - shrinkage
    for a in range(n_genes):
        for b in range(a + 1):
            for c in range(b):
                for fold in range(n_folds):
                    matrix[a, b, fold] -= matrix[a, c, fold] * matrix[b, c, fold]
            if b < a:
                for fold in range(n_folds):
                    matrix[a, b, fold] *= matrix[b, b, fold]
        for fold in range(n_folds):
            pivot = matrix[a, a, fold] + ridge[fold]
            slack[fold] = min(slack[fold], pivot - floors[a])
            matrix[a, a, fold] = 1 / np.sqrt(pivot) if pivot > floors[a] else 0.0
    return slack


@kernel(fastmath={"contract"})
def _solve(factor: Floats, means: Floats, counts: Floats) -> Floats:
    """Return the inverse covariance times each class mean."""
    n_genes, n_classes, n_folds = means.shape
    weights, sizes = np.empty(means.shape), np.zeros(n_folds)
    for code in range(n_classes):
        for fold in range(n_folds):
            sizes[fold] += counts[code, fold]
    for code in range(n_classes):
        for a in range(n_genes):
            for fold in range(n_folds):
                weights[a, code, fold] = sizes[fold] * means[a, code, fold]
            for b in range(a):
                for fold in range(n_folds):
                    weights[a, code, fold] -= factor[a, b, fold] * weights[b, code, fold]
            for fold in range(n_folds):
                weights[a, code, fold] *= factor[a, a, fold]
        for a in range(n_genes - 1, -1, -1):
            for b in range(a + 1, n_genes):
                for fold in range(n_folds):
                    weights[a, code, fold] -= factor[b, a, fold] * weights[b, code, fold]
            for fold in range(n_folds):
                weights[a, code, fold] *= factor[a, a, fold]
    return weights


@kernel(fastmath={"contract"})
def _add_products(scores: Floats, weights: Floats, own: Floats, fold_of: Ints) -> None:
    """Add each tested sample's values times its fold's weights."""
    n_genes, n_classes, n_folds = weights.shape
    for code in range(n_classes):
        for gene in range(n_genes):
            if n_folds == len(fold_of):
                for slot in range(n_folds):
                    scores[code, slot] += weights[gene, code, slot] * own[gene, slot]
            else:
                for slot, fold in enumerate(fold_of):
                    scores[code, slot] += weights[gene, code, np.uint64(fold)] * own[gene, slot]


@kernel()
def _doubt_dropped(
    means: Floats,
    weights: Floats,
    lengths: Floats,
    counts: Floats,
    fold_of: Ints,
    margins: Floats,
    exact: bool,
    calls: Ints,
) -> None:
    """Mark the calls that a dropped direction could change; if ``exact``, the probabilities."""
    checked, flattened, reach = -1, False, 0.0
    last = -1
    for slot, fold in enumerate(fold_of):
        if fold != last:
            last, spread = fold, 0.0
            for code in range(len(counts)):
                spread += counts[code, fold] * lengths[code, fold]
            # A mean moves by at most this length, times a generous ten deviations of a sample.
            reach = 10 * _DROPPED * np.sqrt(spread)
        if exact or margins[slot] < reach:
            if fold != checked:
                checked, flattened = fold, _means_are_flat(means, weights, counts, fold)
            if flattened:
                calls[slot] = UNSURE


@kernel()
def _means_are_flat(means: Floats, weights: Floats, counts: Floats, fold: int) -> bool:
    """Whether the class means nearly lie in fewer dimensions than they might, by pivoting."""
    n_genes, n_classes, _ = means.shape
    gram, centre = np.zeros((n_classes, n_classes)), np.zeros(n_classes)
    size, present, overall = 0.0, 0, 0.0
    for a in range(n_classes):
        size += counts[a, fold]
        present += counts[a, fold] > 0
    for a in range(n_classes):
        for b in range(n_classes):
            for gene in range(n_genes):
                gram[a, b] += means[gene, a, fold] * weights[gene, b, fold]
            centre[a] += gram[a, b] * counts[b, fold] / size
        overall += centre[a] * counts[a, fold] / size
    trace = 0.0
    for a in range(n_classes):
        for b in range(n_classes):
            gram[a, b] += overall - centre[a] - centre[b]
            gram[a, b] *= np.sqrt(counts[a, fold] * counts[b, fold])
        trace += gram[a, a]
    for _ in range(min(n_genes, present - 1)):
        best = 0
        for a in range(n_classes):
            best = a if gram[a, a] > gram[best, best] else best
        pivot = gram[best, best]
        if not pivot > 25 * _DROPPED**2 * trace:
            return True
        for a in range(n_classes):
            centre[a] = gram[a, best]
        for a in range(n_classes):
            for b in range(n_classes):
                gram[a, b] -= centre[a] * centre[b] / pivot
    return False
