"""The area under the ROC curve, of each class against the rest."""

from collections.abc import Sequence

import numpy as np

from genehive.compiled import kernel
from genehive.contracts import Fitness, Floats, Ints, Subset, Training
from genehive.method import Stage
from genehive.pipeline.folds import make_folds
from genehive.pipeline.scoring import make_scorer


class Auc(Fitness):
    """The mean over classes of the mean over folds, whose models need not share a scale.

    Where some fold tests one class only, as in leave-one-out, the folds' scores are pooled.
    """

    unit_range = True

    def __init__(self, training: Training, classifier: Stage, *, cv: int | str) -> None:
        folds = make_folds(cv, training.labels, training.groups, training.rng)
        self.scorer = make_scorer(classifier, training.X, training.labels, folds)
        mixed = all(np.ptp(training.labels[test]) for _, test in folds.splits)
        self._starts = folds.starts if mixed else folds.starts[[0, -1]]

    def score(
        self, subsets: Sequence[Subset], beat: float | None = None, race: bool = False
    ) -> Floats:
        decisions = (np.ascontiguousarray(self.scorer.decisions(subset)) for subset in subsets)
        return np.array([_mean_auc(each, self.scorer.truth, self._starts) for each in decisions])

    def accuracy(self, subset: Subset) -> float:
        return float(np.mean(self.scorer.calls(subset) == self.scorer.truth))


@kernel()
def _mean_auc(decisions: Floats, truth: Ints, starts: Ints) -> float:
    total, n_classes = 0.0, 0
    for label in range(decisions.shape[1]):
        areas, n_folds = 0.0, 0
        for fold in range(len(starts) - 1):
            half_wins, pairs = 0, 0
            for member in range(starts[fold], starts[fold + 1]):
                if truth[member] != label:
                    continue
                own = decisions[member, label]
                for other in range(starts[fold], starts[fold + 1]):
                    if truth[other] != label:
                        rival = decisions[other, label]
                        half_wins += int(own > rival) + int(own >= rival)
                        pairs += 1
            if pairs:
                areas, n_folds = areas + half_wins / (2 * pairs), n_folds + 1
        if n_folds:
            total, n_classes = total + areas / n_folds, n_classes + 1
    return total / n_classes if n_classes else 0.5
