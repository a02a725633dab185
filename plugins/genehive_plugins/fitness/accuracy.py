"""Fitness functions that count wrong calls, and so can stop once a subset has made too many."""

import math
from collections.abc import Sequence

import numpy as np

from genehive.contracts import GAVE_UP, NOT_BETTER, Cutoff, Fitness, Floats, Subset, Training
from genehive.method import Stage
from genehive.pipeline.folds import make_folds
from genehive.pipeline.scoring import make_scorer

# Costs are whole numbers, so that a loss does not depend on the order in which it is summed.
_MOST_CLASS_COST = 2**40


class Accuracy(Fitness):
    """The share of inner held-out calls that are right."""

    unit_range = True
    stops_early = True

    def __init__(self, training: Training, classifier: Stage, *, cv: int | str) -> None:
        folds = make_folds(cv, training.labels, training.groups, training.rng)
        self.scorer = make_scorer(classifier, training.X, training.labels, folds)
        self.costs = np.ones(len(folds.tested), np.int64)
        self.unit = 1 / len(self.costs)
        self.size_penalty = 0.0

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        # Batches are mostly a few subsets, for which lists are quicker than NumPy's arithmetic.
        values = [*map(self.ceiling, map(len, subsets))]
        cutoff = Cutoff(np.array(values), self.unit, NOT_BETTER if beat is None else beat, race)
        for index, loss in enumerate(self.scorer.losses(subsets, self.costs, cutoff).tolist()):
            values[index] = NOT_BETTER if loss == GAVE_UP else values[index] - self.unit * loss
        return np.array(values)

    def ceiling(self, size: int) -> float:
        return 1 - self.size_penalty * size

    def accuracy(self, subset: Subset) -> float:
        # Not from the scorer's calls, which may be one more kernel to compile.
        tested = len(self.costs)
        return (tested - int(self.scorer.losses([subset], np.ones(tested, np.int64))[0])) / tested


class BalancedAccuracy(Accuracy):
    """The mean sensitivity of the classes."""

    def __init__(self, training: Training, classifier: Stage, *, cv: int | str) -> None:
        super().__init__(training, classifier, cv=cv)
        class_sizes = np.bincount(self.scorer.truth)[self.scorer.truth]
        # A common multiple makes equal errors tie exactly, so that the smaller panel wins.
        self.costs = min(math.lcm(*class_sizes.tolist()), _MOST_CLASS_COST) // class_sizes
        self.unit = 1 / int(self.costs.sum())


class Weighted(Accuracy):
    """``weight * accuracy + (1 - weight) * (n - k) / n``, for k of the n prefiltered genes."""

    def __init__(
        self, training: Training, classifier: Stage, *, cv: int | str, weight: float
    ) -> None:
        super().__init__(training, classifier, cv=cv)
        self.unit *= weight
        self.size_penalty = (1 - weight) / training.X.shape[1]
