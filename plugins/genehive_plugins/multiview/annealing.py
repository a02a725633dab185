"""Runs AMOSA on solutions that are scored by a plain function."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from pymoo.core.problem import Problem

from genehive.contracts import BudgetSpent
from genehive_plugins.searches.amosa.annealing import AMOSA, Perturb, Sample


class _Scored(Problem):
    def __init__(self, costs: Callable[[Any], Sequence[float]], n_objectives: int) -> None:
        super().__init__(n_var=1, n_obj=n_objectives)
        self._costs = costs

    def _evaluate(self, X: Any, out: dict[str, Any], **_: Any) -> None:
        out["F"] = np.array([self._costs(solution) for solution in X[:, 0]])


def anneal(
    sample: Sample,
    perturb: Perturb,
    costs: Callable[[Any], Sequence[float]],
    n_objectives: int,
    rng: np.random.Generator,
    schedule: Mapping[str, Any],
) -> list[Any]:
    """Return the final archive, or the archive so far if ``costs`` raises ``BudgetSpent``."""
    algorithm = AMOSA(sample, perturb, **schedule)
    with suppress(BudgetSpent):
        algorithm.setup(_Scored(costs, n_objectives), seed=rng).run()
    algorithm.front.reduce()
    return algorithm.front.solutions
