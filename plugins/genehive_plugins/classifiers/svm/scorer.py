"""Cross-validates an SVM on gene subsets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genehive.compiled import flatten
from genehive.contracts import NOT_BETTER, Cutoff, Floats, Ints, Scorer, Subset
from genehive.models.voting import vote, vote_scores
from genehive.pipeline.folds import Folds
from genehive_plugins.classifiers.block import array_in
from genehive_plugins.classifiers.svm import kernels
from genehive_plugins.classifiers.svm.workspace import (
    EFFORT_OF_A_CALL,
    LOWER,
    UPPER,
    class_costs,
    make_workspace,
    members,
)


class SvmScorer(Scorer):
    """Linear, or Gaussian if ``gamma`` is given. Class weights come from all the samples."""

    def __init__(
        self,
        X: Floats,
        y: Ints,
        folds: Folds,
        *,
        C: float,
        class_weight: Any,
        gamma: float | str = 0.0,
    ) -> None:
        self.truth = y[folds.tested]
        by_class = np.argsort(y, kind="stable")
        # Centring changes no decision, and keeps the kernel's values small.
        values = (X[by_class] - X.mean(axis=0)).T
        costs, n_folds = class_costs(y, C, class_weight), len(folds.trains)
        apart = gamma == "scale"  # which differs from fold to fold
        layout = _fold_layout(y, folds, by_class)
        self._present = layout["present"].repeat(np.diff(folds.starts), axis=0)
        self._block = make_workspace(
            np.bincount(y),
            costs,
            n_folds if apart else 2,
            apart=apart,
            values=values,
            peaks=(0 if gamma else costs.max()) * np.abs(values).max(axis=1) ** 2,
            genes=(len(values),),
            unplaced=(len(values),),
            **layout,
            **_gamma_layout(gamma, X, folds),
        )
        if apart:  # each fold's states hold the duals of its absent samples at zero for good
            pairs, places, samples = members(self._block)
            fold, out = np.nonzero(~folds.trains[:, by_class[samples]])
            states = pairs[out] + fold * (pairs[-1] + 1)
            array_in(self._block, "vectors")[states, LOWER : UPPER + 1, places[out]] = 0

    def calls(self, subset: Subset) -> Ints:
        calls = vote(self._pair_values(subset), self._present.shape[1])
        return np.where(self._present.sum(axis=1) > 1, calls, self._present.argmax(axis=1))

    def decisions(self, subset: Subset) -> Floats:
        return vote_scores(self._pair_values(subset), self._present.shape[1])

    def losses(self, subsets: Sequence[Subset], costs: Ints, cutoff: Cutoff | None = None) -> Ints:
        return self._cross_validate(subsets, costs, cutoff, exact=False)

    def _pair_values(self, subset: Subset) -> Floats:
        self._cross_validate([subset], np.zeros(0, np.int64), None, exact=True)
        return array_in(self._block, "margins")[:, : self._block[0]["n_pairs"]]

    def _cross_validate(
        self, subsets: Sequence[Subset], costs: Ints, cutoff: Cutoff | None, *, exact: bool
    ) -> Ints:
        if not self._block.flags.writeable:  # as joblib hands it to a worker
            self._block = np.array(self._block)
        out = np.empty(len(subsets), np.int64)
        cutoff = cutoff or Cutoff(np.ones(len(subsets)), 0.0, NOT_BETTER, False)
        arguments, fresh = (*flatten(subsets), costs, *cutoff, out, exact), True
        while not kernels.cross_validate(self._block, fresh, EFFORT_OF_A_CALL, *arguments):
            fresh = False
        return out


def _fold_layout(y: Ints, folds: Folds, by_class: Ints) -> dict[str, Any]:
    """The workspace's fields for the folds, with samples taken in the order ``by_class``."""
    n_classes, n_tested = y.max() + 1, len(folds.tested)
    first, second = np.triu_indices(n_classes, 1)
    pair_of = np.zeros((n_classes, n_classes), np.int64)
    pair_of[first, second] = pair_of[second, first] = np.arange(len(first))
    present = folds.trains @ (y[:, None] == np.arange(n_classes))
    removed = ~folds.trains[:, by_class]
    first_is_out = ~folds.trains[np.arange(len(present)), folds.tested[folds.starts[:-1]]]
    return {
        "n_folds": len(present),
        "y": y[by_class],
        "pair_of": pair_of,
        "tested": np.argsort(by_class)[folds.tested],
        "test_starts": folds.starts,
        "costs": (n_tested,),
        "removed": np.nonzero(removed)[1],
        "removed_starts": np.cumsum([0, *removed.sum(axis=1)]),
        "alone": (np.diff(folds.starts) == 1) & (removed.sum(axis=1) == 1) & first_is_out,
        "present": present,
        "class_counts": present.sum(axis=1),
        "order": np.arange(len(present)),
        "rivals": (n_classes,),
        "leads": (n_classes,),
        "margins": (n_tested, len(first)),
    }


def _gamma_layout(gamma: float | str, X: Floats, folds: Folds) -> dict[str, Any]:
    if gamma != "scale":
        return {"gamma_rule": kernels.AUTO} if gamma == "auto" else {"gamma": gamma}
    shares, shifted = folds.trains.T / folds.trains.sum(axis=1), X.T - X.mean()
    moments = np.stack([shifted @ shares, shifted**2 @ shares], axis=1)
    return {"gamma_rule": kernels.SCALE, "moments": moments}
