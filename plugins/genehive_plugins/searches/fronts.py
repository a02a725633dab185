"""Searches for a front of panels: AMOSA and pymoo's NSGA-II, with the same starts and moves.

The objective keeps the front of everything scored, and the fitness takes the panel from it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.crossover import Crossover
from pymoo.core.duplicate import DuplicateElimination
from pymoo.core.mutation import Mutation
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.core.sampling import Sampling

from genehive.contracts import Bools, Objective, Subset, Task
from genehive_plugins.searches.amosa.annealing import AMOSA
from genehive_plugins.searches.moves import Moves

Objects = NDArray[np.object_]


def amosa(task: Task, *, start_genes: int, **schedule: Any) -> None:
    """Anneal one panel, a gene at a time."""
    moves = Moves(task, start_genes)
    algorithm = AMOSA(lambda _: moves.sample(), lambda genes, _: moves.tweak(genes), **schedule)
    algorithm.setup(PanelProblem(task.objective), seed=task.rng).run()


def nsga2(
    task: Task, *, candidates: int, start_genes: int, population_size: int, crossover_rate: float
) -> None:
    """Evolve panels for as many generations as ``candidates`` allows."""
    moves = Moves(task, start_genes)
    algorithm = NSGA2(
        population_size,
        sampling=_Sampling(moves),
        crossover=_Crossover(moves, crossover_rate),
        mutation=_Mutation(moves),
        eliminate_duplicates=_Repeats(),
    )
    # Among few genes most children are repeats, and pymoo would mate 100 times to replace them.
    algorithm.mating.n_max_iterations = 1
    generations = ("n_gen", -(-candidates // population_size))
    algorithm.setup(PanelProblem(task.objective), termination=generations, seed=task.rng).run()


class PanelProblem(Problem):
    """Minimises the negated objectives. Its one variable is a subset."""

    def __init__(self, objective: Objective) -> None:
        super().__init__(n_var=1, n_obj=objective.n_objectives)
        self.objective = objective

    def _evaluate(self, X: Objects, out: dict[str, Any]) -> None:
        out["F"] = -self.objective.score_objectives(X[:, 0].tolist())


class _Sampling(Sampling):
    def __init__(self, moves: Moves) -> None:
        super().__init__()
        self.moves = moves

    def _do(self, problem: Problem, n_samples: int, **_: Any) -> Objects:
        return _column(self.moves.sample() for _sample in range(n_samples))


class _Crossover(Crossover):
    def __init__(self, moves: Moves, rate: float) -> None:
        super().__init__(n_parents=2, n_offsprings=2, prob=rate)
        self.moves = moves

    def _do(self, problem: Problem, X: Objects, **_: Any) -> Objects:
        pairs = map(self.moves.cross, X[0, :, 0], X[1, :, 0])
        return np.array([_column(children) for children in zip(*pairs, strict=True)])


class _Mutation(Mutation):
    def __init__(self, moves: Moves) -> None:
        super().__init__()
        self.moves = moves

    def _do(self, problem: Problem, X: Objects, **_: Any) -> Objects:
        return _column(map(self.moves.tweak, X[:, 0]))


class _Repeats(DuplicateElimination):
    def _do(self, pop: Population, other: Population | None, is_duplicate: Bools) -> Bools:
        seen = set() if other is None else {member.X[0] for member in other}
        for position, member in enumerate(pop):
            is_duplicate[position] = member.X[0] in seen
            seen.add(member.X[0])
        return is_duplicate


def _column(subsets: Iterable[Subset]) -> Objects:
    return np.fromiter(subsets, object)[:, None]
