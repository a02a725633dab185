"""Error and panel size as two objectives, and the rule that takes one panel from their front."""

from collections.abc import Sequence

import numpy as np

from genehive.contracts import Fitness, Floats, Subset, Training
from genehive.method import Stage
from genehive_plugins.fitness.accuracy import Accuracy, BalancedAccuracy


class ErrorSize(Fitness):
    """Inner cross-validated error, and the number of genes, forced ones included."""

    objectives = ("error", "size")
    maximize = (False, False)

    def __init__(
        self, training: Training, classifier: Stage, *, cv: int | str, balanced: bool, rule: str
    ) -> None:
        self._counter = (BalancedAccuracy if balanced else Accuracy)(training, classifier, cv=cv)
        self._rule = rule

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        counter = self._counter
        values = np.empty((len(subsets), 2))
        values[:, 0] = counter.unit * counter.scorer.losses(subsets, counter.costs)
        values[:, 1] = [len(subset) for subset in subsets]
        return values

    def accuracy(self, subset: Subset) -> float:
        return self._counter.accuracy(subset)

    def choose(self, front: Floats) -> int:
        """Take the smallest panel with the lowest error, or within one standard error of it."""
        errors, sizes = front.T
        allowed = errors.min()
        if self._rule == "one-se":
            weights = self._counter.unit * self._counter.costs
            allowed += np.sqrt(max(0.0, allowed * (1 - allowed)) * (weights @ weights))
        return int(np.argmin(np.where(errors <= allowed, sizes, np.inf)))
