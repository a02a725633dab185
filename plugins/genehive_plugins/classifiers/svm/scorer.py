"""Cross-validates an SVM on gene subsets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genehive.compiled import flatten
from genehive.contracts import NOT_BETTER, Cutoff, Floats, Ints, Scorer, Subset
from genehive.folds import Folds
from genehive.voting import vote, vote_scores
from genehive_plugins.classifiers.svm import kernels
from genehive_plugins.classifiers.svm.lanes import padded_zeros
from genehive_plugins.classifiers.svm.workspace import class_costs, make_splits, make_workspace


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
        warm_start: bool = True,
    ) -> None:
        self.truth = y[folds.tested]
        by_class = np.argsort(y, kind="stable")
        self._values = padded_zeros(X.shape[1], len(X))
        # Centring changes no decision, and keeps the kernel's values small.
        self._values[:, : len(X)] = (X[by_class] - X.mean(axis=0)).T
        costs = class_costs(y, C, class_weight)
        peaks = (0 if gamma else costs.max()) * np.abs(self._values).max(axis=1) ** 2
        self._work = make_workspace(np.bincount(y), costs, warm=warm_start)._replace(peaks=peaks)
        self._splits = make_splits(y, folds, by_class)
        self._gamma = gamma
        if gamma == "scale":
            shares = folds.trains / folds.trains.sum(axis=1, keepdims=True)
            shifted = X - X.mean()
            self._moments = (shares @ shifted).T, (shares @ shifted**2).T
        self._fixed_gamma = None if isinstance(gamma, str) else np.full((1, 1), float(gamma))

    def calls(self, subset: Subset) -> Ints:
        present = self._splits.present.repeat(np.diff(self._splits.test_starts), axis=0)
        calls = vote(self._pair_values(subset), present.shape[1])
        return np.where(present.sum(axis=1) > 1, calls, present.argmax(axis=1))

    def decisions(self, subset: Subset) -> Floats:
        return vote_scores(self._pair_values(subset), len(self._splits.pair_of))

    def losses(self, subsets: Sequence[Subset], costs: Ints, cutoff: Cutoff | None = None) -> Ints:
        out = np.empty(len(subsets), np.int64)
        if subsets:
            self._make_room(max(map(len, subsets)))
            cutoff = cutoff or Cutoff(np.ones(len(subsets)), 0.0, NOT_BETTER, False)
            data = self._values, *flatten(subsets), self._gammas(subsets)
            kernels.losses(self._work, self._splits, *data, costs, *cutoff, out)
        return out

    def _pair_values(self, subset: Subset) -> Floats:
        self._make_room(len(subset))
        out = np.full((len(self.truth), len(self._work.members)), np.nan)
        data = self._values, np.array(subset, np.int64), self._gammas([subset])
        kernels.decisions(self._work, self._splits, *data, out)
        return out

    def _make_room(self, n_genes: int) -> None:
        if len(self._work.panel) < n_genes:
            self._work = self._work._replace(panel=padded_zeros(2 * n_genes, self._values.shape[1]))

    def _gammas(self, subsets: Sequence[Subset]) -> Floats:
        if self._fixed_gamma is not None:
            return self._fixed_gamma
        sizes = np.array([[len(subset)] for subset in subsets])
        if self._gamma == "auto":
            return 1 / sizes
        means, squares = (
            np.array([m[list(s)].mean(axis=0) for s in subsets]) for m in self._moments
        )
        variances = squares - means**2
        return 1 / np.where(variances > 1e-14 * squares, sizes * variances, 1.0)
