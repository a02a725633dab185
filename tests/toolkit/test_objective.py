import time

import numpy as np
import pytest

from genehive.contracts import NOT_BETTER, Budget, BudgetSpent, Fitness, Objective


class Sum(Fitness):
    """Gives up whenever it may."""

    stops_early = True

    def __init__(self, pause=0.0):
        self.seen, self.pause = [], pause

    def score(self, subsets, beat=None, race=False):
        self.seen += subsets
        time.sleep(self.pause * len(subsets))
        values = np.array([float(sum(subset)) for subset in subsets])
        return values if beat is None else np.where(values > beat, values, NOT_BETTER)


def test_forced_genes_are_added_and_subsets_over_the_cap_are_never_scored():
    fitness = Sum()
    objective = Objective(fitness, 5, cap=2, n_forced=1)
    assert objective.score([(), (1, 2), (1, 2, 3)]) == [5, 8, NOT_BETTER]
    assert fitness.seen == [(5,), (1, 2, 5)]
    assert Objective(Sum(), 5).score([()]) == [NOT_BETTER]


def test_a_bound_is_cached_as_a_bound():
    fitness = Sum()
    objective = Objective(fitness, 9)
    answers = [objective.score([(3,)], beat)[0] for beat in (5, 6, 4, 2, None, 3)]
    assert answers == [NOT_BETTER, NOT_BETTER, NOT_BETTER, 3, 3, NOT_BETTER]
    assert len(fitness.seen) == 3
    assert objective.budget.candidates == 6


def test_a_race_keeps_only_new_leaders():
    objective = Objective(Sum(), 9)
    values = objective.score([(2,), (1,), (0, 2), (7,), (4,)], race=True)
    assert values == [2, NOT_BETTER, NOT_BETTER, 7, NOT_BETTER]
    assert objective.trace == [(1, 2, 1), (4, 7, 1)]


def test_a_minimised_fitness_is_turned_round():
    class Least(Sum):
        maximize, stops_early = (False,), False

    objective = Objective(Least(), 9)
    assert objective.score([(4,), (2,)]) == [-4, -2]
    assert (objective.best, objective.trace[-1][1]) == ((2,), 2)


def test_the_budget_stops_within_a_batch_and_keeps_its_best():
    objective = Objective(Sum(), 20, budget=Budget(max_evaluations=6))
    with pytest.raises(BudgetSpent):
        objective.score([(gene,) for gene in range(20)])
    assert (objective.best, objective.budget.candidates) == ((5,), 6)
    assert objective.budget.cut_short == "max_evaluations"


def test_the_time_limit_stops_a_slow_fitness_within_a_batch():
    objective = Objective(Sum(pause=0.02), 5000, budget=Budget(time_limit=0.05))
    with pytest.raises(BudgetSpent):
        objective.score([(gene,) for gene in range(5000)])
    assert objective.budget.cut_short == "time_limit"
    assert objective.best is not None


def test_the_front_holds_what_nothing_dominates():
    class Two(Fitness):
        objectives, maximize = ("sum", "size"), (True, False)

        def score(self, subsets, beat=None, race=False):
            return np.array([[sum(subset), len(subset)] for subset in subsets], float)

    objective = Objective(Two(), 9)
    objective.score_objectives([(1,), (4,), (1, 2), (3, 4), (0, 3, 4)])
    subsets, values = objective.front()
    assert (subsets, values.tolist()) == ([(3, 4), (4,)], [[7, 2], [4, 1]])
