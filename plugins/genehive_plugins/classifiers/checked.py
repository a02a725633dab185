"""Scorers whose kernel answers only where it is sure, and leaves the rest to scikit-learn.

A tie, or a margin no wider than rounding error, is settled by details of scikit-learn's code,
such as the order in which its k-d tree meets equally distant samples. A kernel marks such a call
UNSURE, and that one fold is fitted for real. So no answer hangs on the kernel's own rounding, or
on what it was asked before.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from genehive.compiled import flatten, kernel
from genehive.components import ClassifierSpec
from genehive.contracts import GAVE_UP, Bools, Cutoff, Floats, Ints, Scorer, Subset
from genehive.method import Stage
from genehive.pipeline.classifying import class_scores, fit_classifier
from genehive.pipeline.folds import Folds

UNSURE = -1


class CheckedScorer(Scorer):
    """A subclass supplies the kernel, as ``answer``. A slot is an entry of ``Folds.tested``."""

    answer: Callable[[Ints, Ints, Ints, Floats], None]
    """``answer(genes, starts, calls, probabilities)`` fills a row of calls for each flattened
    subset. If ``probabilities`` has rows, there is one subset: it fills them too, and calls a slot
    UNSURE if they are in doubt."""

    def __init__(self, make: Any, X: Floats, y: Ints, folds: Folds, **options: Any) -> None:
        self.truth = y[folds.tested].astype(np.int64)
        self.n_classes = int(y.max()) + 1
        self.fold_of = np.repeat(np.arange(len(folds.splits)), np.diff(folds.starts))
        self._classifier = Stage(ClassifierSpec(make.__name__, "The reference", make), options)
        self._X, self._y, self._folds = X, y, folds
        self._no_scores = np.empty((0, self.n_classes))

    def fit(self, X: Floats, y: Ints) -> Any:
        """Fit scikit-learn's classifier on a fold that the kernel is unsure of."""
        return fit_classifier(self._classifier, X, y)

    def calls(self, subset: Subset) -> Ints:
        calls = self._sure_calls([subset], self._no_scores)[0]
        for slots, fitted, X in self._unsure_folds(subset, calls):
            calls[slots] = fitted.predict(X)
        return calls

    def decisions(self, subset: Subset) -> Floats:
        probabilities = np.zeros((len(self.truth), self.n_classes))
        calls = self._sure_calls([subset], probabilities)[0]
        for slots, fitted, X in self._unsure_folds(subset, calls):
            probabilities[slots] = class_scores(fitted, X, self.n_classes)
        return probabilities

    def losses(self, subsets: Sequence[Subset], costs: Ints, cutoff: Cutoff | None = None) -> Ints:
        calls = self._sure_calls(subsets, self._no_scores)
        losses = np.empty(len(subsets), np.int64)
        if not _tally(calls, self.truth, costs, losses):
            return losses
        ceilings, unit, beat, race = cutoff or Cutoff(np.zeros(len(losses)), 0, -np.inf, False)
        for position, unsure in enumerate((calls == UNSURE).any(axis=1).tolist()):
            row, fits = calls[position], self._unsure_folds(subsets[position], calls[position])
            while unsure and ceilings[position] - unit * losses[position] > beat:
                slots, fitted, X = next(fits)
                row[slots] = fitted.predict(X)
                unsure = _tally(row[None], self.truth, costs, losses[position:])
            if unsure:
                losses[position] = GAVE_UP
            elif race:
                beat = max(beat, ceilings[position] - unit * losses[position])
        return losses

    def _sure_calls(self, subsets: Sequence[Subset], probabilities: Floats) -> Ints:
        calls = np.empty((len(subsets), len(self.truth)), np.int64)
        self.answer(*flatten(subsets), calls, probabilities)
        return calls

    def _unsure_folds(self, subset: Subset, calls: Ints) -> Iterator[tuple[slice, Any, Floats]]:
        starts = self._folds.starts
        for fold in dict.fromkeys(self.fold_of[calls == UNSURE].tolist()):
            train, test = self._folds.splits[fold]
            X = self._X[:, subset]
            fitted = self.fit(X[train], self._y[train])
            yield slice(starts[fold], starts[fold + 1]), fitted, X[test]


def by_gene(X: Floats) -> tuple[Floats, Floats]:
    """Return the matrix with a row for each gene, and each gene's largest square."""
    values = np.array(X.T, np.float64, order="C")
    return values, np.abs(values).max(axis=1) ** 2


def class_counts(y: Ints, folds: Folds) -> Floats:
    """Count the training samples, classes by folds."""
    return (y == np.arange(y.max() + 1)[:, None]) @ folds.trains.T.astype(np.float64)


def sample_weights(y: Ints, trains: Bools, class_weight: Any) -> Floats:
    """Return each sample's weight in each training set, which is zero outside it."""
    if class_weight == "balanced":
        counts = trains @ np.eye(y.max() + 1)[y]
        each = counts.sum(axis=1) / np.count_nonzero(counts, axis=1)
        by_sample = each[:, None] / np.maximum(counts[:, y], 1)
    else:
        by_sample = np.array([(class_weight or {}).get(code, 1) for code in y.tolist()], float)
    return np.ascontiguousarray(trains * by_sample)


def log_shares(counts: Floats) -> Floats:
    """Return the log priors that ``class_counts`` give: minus infinity for an unseen class."""
    with np.errstate(divide="ignore"):
        return np.log(counts / counts.sum(axis=0))


def about_class_means(values: Floats, y: Ints) -> tuple[Floats, Floats]:
    """Split genes by samples into the residuals, and the means as genes by classes."""
    members = y[:, None] == np.arange(y.max() + 1)
    centres = values @ members / np.maximum(members.sum(axis=0), 1)
    return values - centres[:, y], centres


@kernel()
def call_best(
    scores: Floats, tolerance: float, calls: Ints, margins: Floats, probabilities: Floats
) -> None:
    """Call the class with the best log-likelihood in each column, unless the next is too close.

    A slot whose scores are all minus infinity is UNSURE.
    """
    for slot in range(len(calls)):
        best, second, call = -np.inf, -np.inf, UNSURE
        for code in range(len(scores)):
            score = scores[code, slot]
            second = max(second, min(best, score))
            call = code if score > best else call
            best = max(best, score)
        margins[slot] = best - second
        calls[slot] = call if best - second > tolerance * (1 + abs(best)) else UNSURE
        if len(probabilities):
            total = 0.0
            for code in range(len(scores)):
                probabilities[slot, code] = np.exp(scores[code, slot] - best)
                total += probabilities[slot, code]
            for code in range(len(scores)):
                probabilities[slot, code] /= total


@kernel()
def _tally(calls: Ints, truth: Ints, costs: Ints, losses: Ints) -> bool:
    """Sum the costs of the calls that are surely wrong, and say whether any is UNSURE."""
    least = 0
    for position in range(len(calls)):
        loss = 0
        for slot in range(len(truth)):
            call = calls[position, slot]
            least = min(least, call)
            loss += costs[slot] * ((call != truth[slot]) & (call != UNSURE))
        losses[position] = loss
    return least == UNSURE
