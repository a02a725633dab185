"""Makes a fitness into two objectives: its score, and the number of genes."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from genehive.contracts import Fitness, Floats, Subset, Training
from genehive.method import Stage


class WithSize(Fitness):
    """``size_penalty`` is left out of the score, and picks the panel from the front."""

    single: ClassVar[Any]
    maximize = (True, False)

    def __init__(
        self, training: Training, classifier: Stage, *, size_penalty: float, **options: Any
    ) -> None:
        self._fitness: Fitness = self.single(training, classifier, size_penalty=0.0, **options)
        self._kept_per_gene, self._n_covariates = 1 - size_penalty, training.n_covariates

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        sizes = [len(subset) - self._n_covariates for subset in subsets]
        return np.column_stack([self._fitness.score(subsets), sizes])

    def references(self, subset: Subset) -> Subset:
        return self._fitness.references(subset)

    def choose(self, front: Floats) -> int:
        return int(np.argmax(front[:, 0] * self._kept_per_gene ** front[:, 1]))
