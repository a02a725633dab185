"""How the colony has positions scored: by any pymoo problem, or by a gene selection task."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pymoo.core.evaluator import Evaluator
from pymoo.core.problem import Problem

from genehive.contracts import NOT_BETTER, Bools, Objective, Subset


class SubsetProblem(Problem):
    """Minimises the negated objective over bit masks. A subset that is refused gets infinity."""

    def __init__(self, objective: Objective) -> None:
        super().__init__(
            n_var=objective.n_genes, n_obj=objective.n_objectives, xl=0, xu=1, vtype=bool
        )
        self.objective = objective

    def _evaluate(self, X: Bools, out: dict[str, Any]) -> None:
        out["F"] = np.negative(self.objective.score([bits_on(mask) for mask in X]))[:, None]


def bits_on(mask: Bools) -> Subset:
    return tuple(mask.nonzero()[0].tolist())


class Judge:
    """Scores positions, larger being better, and counts them. A ``SubsetProblem`` is told what is
    wanted, and can then save work; the answers that matter are the same."""

    def __init__(self, problem: Any, evaluator: Evaluator) -> None:
        self.n_bits: int = problem.n_var
        self._problem, self._evaluator = problem, evaluator
        self._objective = problem.objective if isinstance(problem, SubsetProblem) else None

    def masks(self, positions: Sequence[Subset]) -> Bools:
        masks = np.zeros((len(positions), self.n_bits), bool)
        for mask, position in zip(masks, positions, strict=True):
            mask.put(position, True)
        return masks

    def score(self, positions: Sequence[Subset], beat: float = NOT_BETTER) -> list[float]:
        """A score that is at most ``beat``, or an earlier one, may come back as NOT_BETTER."""
        self._evaluator.n_eval += len(positions)
        if self._objective:
            return self._objective.score(positions, beat, race=True)
        values = self._problem.evaluate(self.masks(positions), return_values_of=["F"])
        return [-value if value < math.inf else NOT_BETTER for (value,) in values.tolist()]

    def room(self, score: float) -> int:
        """The most bits that a position with this score can have on."""
        return self._objective.room(score) if self._objective else self.n_bits

    def pass_over(self, count: int) -> None:
        """Count positions that had too many bits on to be worth scoring."""
        self._evaluator.n_eval += count
        if self._objective:
            self._objective.pass_over(count)
