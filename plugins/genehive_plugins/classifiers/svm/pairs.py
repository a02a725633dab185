"""Fits the SVM of every class pair, on the solver that scores subsets."""

from typing import Any

import numpy as np

from genehive.contracts import Floats, Ints, Training
from genehive.models.rules import Linear, Pairwise, Rule
from genehive_plugins.classifiers.block import LANES, array_in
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
        self._block = make_workspace(sizes, costs, genes=(1,), values=(1, sizes.sum() + LANES))
        self._most = costs.max()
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


def hyperplanes(X: Floats, y: Any, C: float, class_weight: Any) -> Pairwise:
    classes, codes = np.unique(y, return_inverse=True)
    if isinstance(class_weight, dict):
        class_weight = {code: class_weight.get(name, 1.0) for code, name in enumerate(classes)}
    centre = X.mean(axis=0)
    centred, costs = X - centre, class_costs(codes, C, class_weight)
    duals, biases = solve_pairs(centred @ centred.T, codes, costs, rank=X.shape[1])
    weights = duals @ centred
    return Pairwise(classes, weights, biases - weights @ centre)


def rule(training: Training, *, C: float, class_weight: Any) -> Rule:
    """Fit the linear SVM without scikit-learn, whose import would outlast a short search."""
    X, y = np.asarray(training.X, np.float64), training.labels
    if (y == y[0]).all():
        return Linear(y[:1], np.zeros((1, X.shape[1])), np.zeros(1))
    return hyperplanes(X, y, C, class_weight)
