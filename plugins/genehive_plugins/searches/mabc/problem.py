"""Gene selection on one objective, as a pymoo problem over bit masks."""

from typing import Any

import numpy as np
from pymoo.core.problem import Problem

from genehive.contracts import Bools, Objective


class SubsetProblem(Problem):
    """Minimises the negated objective. A subset that is refused, or not better, gets infinity.

    ``evaluate`` also takes ``below``, the value that a candidate has to get under to be of
    interest, and ``race``, which asks the same of it against each earlier one in the batch.
    """

    def __init__(self, objective: Objective) -> None:
        super().__init__(
            n_var=objective.n_genes,
            n_obj=objective.n_objectives,
            xl=0,
            xu=1,
            vtype=bool,
            requires_kwargs=True,
        )
        self.objective = objective

    def _evaluate(
        self, X: Bools, out: dict[str, Any], below: float = np.inf, race: bool = False, **_: Any
    ) -> None:
        subsets = [tuple(mask.nonzero()[0].tolist()) for mask in X]
        out["F"] = np.negative(self.objective.score(subsets, -below, race))[:, None]
