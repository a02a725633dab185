"""Cross-validates a classifier on gene subsets: compiled where it can be, else by scikit-learn."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Real
from operator import index
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from genehive.components import load_target
from genehive.contracts import GAVE_UP, Cutoff, Floats, Ints, Scorer, Subset
from genehive.errors import InputError
from genehive.method import Stage
from genehive.pipeline.classifying import class_scores, fit_classifier
from genehive.pipeline.folds import Folds, make_folds
from genehive.pipeline.stages import named_stage


class EstimatorScorer(Scorer):
    """The general path: fits any scikit-learn classifier on every fold."""

    def __init__(self, classifier: Stage, X: Floats, y: Ints, folds: Folds) -> None:
        self.truth = y[folds.tested]
        self._classifier, self._X, self._y, self._folds = classifier, X, y, folds

    def calls(self, subset: Subset) -> Ints:
        return np.concatenate([fitted.predict(X) for fitted, X in self._fits(subset)])

    def decisions(self, subset: Subset) -> Floats:
        n_classes = int(self._y.max()) + 1
        return np.vstack([class_scores(fitted, X, n_classes) for fitted, X in self._fits(subset)])

    def losses(self, subsets: Sequence[Subset], costs: Ints, cutoff: Cutoff | None = None) -> Ints:
        if cutoff is None:
            return super().losses(subsets, costs)
        losses = np.full(len(subsets), GAVE_UP)
        beat, starts = cutoff.beat, self._folds.starts
        for position, (subset, ceiling) in enumerate(zip(subsets, cutoff.ceilings, strict=True)):
            loss = 0
            fits = self._fits(subset)
            for fold in range(len(starts) - 1):
                if ceiling - cutoff.unit * loss <= beat:
                    break
                fitted, X = next(fits)
                slots = slice(starts[fold], starts[fold + 1])
                loss += costs[slots][fitted.predict(X) != self.truth[slots]].sum()
            else:
                losses[position] = loss
                beat = max(beat, ceiling - cutoff.unit * loss) if cutoff.race else beat
        return losses

    def _fits(self, subset: Subset) -> Iterator[tuple[Any, Floats]]:
        X = self._X[:, subset]
        for train, test in self._folds.splits:
            yield fit_classifier(self._classifier, X[train], self._y[train]), X[test]


def make_scorer(classifier: Stage, X: Floats, y: Ints, folds: Folds) -> Scorer:
    """Return the classifier's compiled scorer if it covers this case, else the general one."""
    if classifier.spec.scorer and not folds.repeats_rows:
        compiled = load_target(classifier.spec.scorer)(X, y, folds, **classifier.options)
        if compiled is not None:
            return compiled
    return EstimatorScorer(classifier, X, y, folds)


def subset_scorer(
    X: ArrayLike,
    y: ArrayLike,
    classifier: Any = "svm",
    cv: Any = "loo",
    *,
    groups: ArrayLike | None = None,
    **options: Any,
) -> Callable[[Iterable[Iterable[int]]], Floats]:
    """Return a function that gives the cross-validated accuracy of each of several gene subsets.

    Parameters
    ----------
    X
        Samples by genes, taken as given: nothing is scaled.
    y
        The class of each sample.
    classifier
        A name from ``genehive plugins``, an import path, or a scikit-learn classifier.
    cv
        ``"loo"``, a number of stratified folds, a splitter, or pairs of training and test rows.
        Calls are pooled over the folds.
    groups
        Samples of one group stay on one side of each split.
    **options
        The classifier's options, under scikit-learn's names.

    Examples
    --------
    >>> score = subset_scorer([[0, 5], [1, 3], [8, 4], [9, 6]], ["a", "a", "b", "b"], C=2000)
    >>> score([[0], [0, 1]])
    array([1., 1.])
    """
    try:
        values, labels = np.array(X, np.float64, order="C"), np.asarray(y)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold numbers only ({error}).") from error
    if groups is not None and np.shape(groups) != labels.shape:
        raise InputError(f"groups must name one for each sample; got shape {np.shape(groups)}.")
    if values.ndim != 2 or labels.shape != values.shape[:1]:
        raise InputError(
            f"X must be samples by genes, with a class in y for each sample; "
            f"got shapes {values.shape} and {labels.shape}."
        )
    if not np.isfinite(values).all():
        raise InputError("X holds missing or infinite values. Impute or drop them first.")
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y must hold at least two classes; got {len(classes)}.")
    group_codes = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    folds = make_folds(cv, codes, group_codes)
    stage = with_class_codes(named_stage("classifier", classifier, options), classes)
    scorer = make_scorer(stage, values, codes, folds)
    costs = np.ones(len(folds.tested), np.int64)

    def score(subsets: Iterable[Iterable[int]]) -> Floats:
        checked = [_checked_subset(subset, values.shape[1]) for subset in subsets]
        return (len(costs) - scorer.losses(checked, costs)) / len(costs)

    return score


def with_class_codes(classifier: Stage, classes: Iterable[Any]) -> Stage:
    """Key a ``class_weight`` mapping by class code, which is what classifiers are fitted on."""
    weights = classifier.options.get("class_weight")
    if not isinstance(weights, Mapping):
        return classifier
    codes = {str(name): code for code, name in enumerate(classes)}
    if unknown := [name for name in weights if str(name) not in codes]:
        raise InputError(f"class_weight names {unknown[0]!r}, but the classes are {list(codes)}.")
    if not all(isinstance(weight, Real) and float(weight) > 0 for weight in weights.values()):
        raise InputError(f"Each class_weight must be a number above 0; got {dict(weights)}.")
    by_code = dict.fromkeys(codes.values(), 1.0) | {codes[str(k)]: w for k, w in weights.items()}
    return classifier.with_options({"class_weight": by_code})


def _checked_subset(genes: Any, n_genes: int) -> Subset:
    try:
        listed = genes.tolist() if isinstance(genes, np.ndarray) else list(genes)
        subset = tuple(sorted(map(index, listed)))
        valid = bool not in map(type, listed) and subset[0] >= 0 and subset[-1] < n_genes
    except (TypeError, IndexError):
        valid = False
    if not valid or len(set(subset)) < len(subset):
        raise InputError(
            f"Each subset must list distinct column numbers from 0 to {n_genes - 1}, as in "
            f"score([[0, 2], [1]]); got {genes!r}."
        )
    return subset
