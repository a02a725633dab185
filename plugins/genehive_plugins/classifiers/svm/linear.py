"""The linear SVM as a scikit-learn classifier, on the solver that scores subsets.

It gives the answers of ``SVC(kernel="linear")``, and ends promptly where that does not: with a
large C on overlapping or unscaled data.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genehive.contracts import Floats, Ints
from genehive.models.freezing import linear_svm_rule
from genehive.models.rules import Rule
from genehive.models.voting import vote, vote_scores
from genehive_plugins.classifiers.block import array_in
from genehive_plugins.classifiers.svm.solver import optimise
from genehive_plugins.classifiers.svm.workspace import (
    DUAL,
    EFFORT_OF_A_CALL,
    MOST_C_TIMES_KERNEL,
    class_costs,
    make_workspace,
    members,
)


class PairSolver:
    """Solves every class pair for the kernel matrix in ``gram``, starting from its last solution.

    Samples are sorted by class. ``costs`` bounds each class's duals.
    """

    def __init__(self, sizes: Ints, costs: Floats) -> None:
        self._block, self._most = make_workspace(sizes, costs), costs.max()
        self.gram = array_in(self._block, "gram")[:, : sizes.sum()]
        self._states, self._vectors = (
            array_in(self._block, name) for name in ("states", "vectors")
        )
        self._pairs, self._places, self._samples = members(self._block)

    def solve(self, rank: int) -> tuple[Floats, Floats]:
        """Return each pair's signed duals and bias, positive for the first of the pair.

        ``rank`` bounds the rank of the kernel matrix.
        """
        shrink = 1 / max(self._most * self.gram.diagonal().max() / MOST_C_TIMES_KERNEL, 1)
        w = self._block[0]
        w["rank"], w["shrink"], w["solving"] = rank, shrink, 0
        self._states["kernel"] += 1
        self._states["stale"] = True
        while w["solving"] >= 0:
            w["effort"] = EFFORT_OF_A_CALL
            optimise(w, len(self._states) - 1)
        duals = np.zeros((len(self._states), len(self.gram)))
        duals[self._pairs, self._samples] = shrink * self._vectors[self._pairs, DUAL, self._places]
        return duals, self._states["bias"].copy()


def solve_pairs(gram: Floats, y: Ints, costs: Floats, rank: int) -> tuple[Floats, Floats]:
    """``PairSolver.solve``, once, for samples in any order."""
    by_class, solver = np.argsort(y, kind="stable"), PairSolver(np.bincount(y), costs)
    solver.gram[:] = gram[np.ix_(by_class, by_class)]
    duals, biases = solver.solve(rank)
    return duals.take(np.argsort(by_class), axis=1), biases


class LinearSVM(ClassifierMixin, BaseEstimator):
    """One-against-one linear SVM. ``coef_`` and ``intercept_`` are laid out as ``SVC``'s are."""

    def __init__(self, C: float = 1.0, class_weight: Any = None) -> None:
        self.C = C
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("An SVM needs at least two classes; got one class.")
        weights = self.class_weight
        if isinstance(weights, dict):
            weights = {code: weights.get(name, 1.0) for code, name in enumerate(self.classes_)}
        centre = values.mean(axis=0)
        centred = values - centre
        costs = class_costs(codes, self.C, weights)
        duals, biases = solve_pairs(centred @ centred.T, codes, costs, rank=values.shape[1])
        self.coef_ = self._sign() * (duals @ centred)
        self.intercept_ = self._sign() * biases - self.coef_ @ centre
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        scores = vote_scores(self._pair_values(X), len(self.classes_))
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Any:
        codes = vote(self._pair_values(X), len(self.classes_))
        return self.classes_[codes]

    def to_rule(self) -> Rule:
        """The fitted state, as a saved model stores it."""
        return linear_svm_rule(self)

    def _sign(self) -> float:
        """With two classes, scikit-learn points the hyperplane at the second."""
        return -1.0 if len(self.classes_) == 2 else 1.0

    def _pair_values(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        return self._sign() * (values @ self.coef_.T + self.intercept_)
