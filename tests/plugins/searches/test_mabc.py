import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.optimize import minimize

from genehive import InputError, compose
from genehive.contracts import Budget, Objective, Task
from genehive.options import resolve_options
from genehive.testing import planted_training
from genehive_plugins.searches.mabc import OPTIONS, selection
from genehive_plugins.searches.mabc.colony import MABC
from genehive_plugins.searches.mabc.local_search import LocalSearch, Source
from genehive_plugins.searches.mabc.pheromone import Pheromone


def settings(**given):
    return SimpleNamespace(**resolve_options(OPTIONS, given, "mabc"))


class Knapsack(ElementwiseProblem):
    rng = np.random.default_rng(0)
    weights, values, room = rng.integers(1, 20, 14), rng.integers(1, 30, 14), 50

    def __init__(self):
        super().__init__(n_var=14, n_obj=1, xl=0, xu=1, vtype=bool)

    def _evaluate(self, x, out, *args, **kwargs):
        out["F"] = -self.values @ x + 100 * max(self.weights @ x - self.room, 0)


class Pattern(Problem):
    target = np.arange(30) % 4 == 0

    def __init__(self):
        super().__init__(n_var=30, n_obj=1, xl=0, xu=1, vtype=bool)
        self.seen = 0

    def _evaluate(self, X, out, *args, **kwargs):
        self.seen += len(X)
        out["F"] = (self.target != X).sum(axis=1) + 1000.0


def test_minimize_solves_a_knapsack():
    every = (np.arange(2**14)[:, None] >> np.arange(14)) & 1
    best = (every @ Knapsack.values)[every @ Knapsack.weights <= Knapsack.room].max()
    result = minimize(Knapsack(), MABC(colony_size=10), ("n_gen", 8), seed=1)
    assert -result.F[0] == best == Knapsack.values @ result.X


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"employed_search": "hill-climbing", "onlooker_search": "annealing", "temperature": 0.1},
        {"selection": "roulette", "inertia_rule": "random", "communication": "union"},
        {"selection": "universal", "scouting": "sigmoid", "communication_level": "tmax"},
        {"scouting": "inverse-sigmoid", "limit": 3, "removal_rate": 0.3},
    ],
)
def test_every_variant_finds_a_pattern_and_counts_its_evaluations(options):
    problem = Pattern()
    result = minimize(problem, MABC(colony_size=8, **options), seed=2)
    np.testing.assert_array_equal(result.X, Pattern.target)
    assert result.algorithm.evaluator.n_eval == problem.seen


def test_a_pickled_colony_resumes_to_the_same_end():
    colony = MABC(colony_size=4, iterations=4).setup(Pattern(), seed=5)
    colony.next()
    colony.next()
    resumed = pickle.loads(pickle.dumps(colony))
    np.testing.assert_array_equal(colony.run().pop.get("X"), resumed.run().pop.get("X"))


def test_a_misspelt_setting_is_refused():
    with pytest.raises(InputError, match="colony_size"):
        MABC(colony_sise=3)


def test_pheromone_follows_the_equations():
    rng = SimpleNamespace(random=lambda n=None: np.full(n, 0.5) if n else 0.5)
    pheromone = Pheromone(4, settings(inertia=0.5, iterations=10), rng)
    own, own_best, best = np.array([[1, 1, 0, 0], [0, 1, 1, 0], [0, 1, 0, 0]], bool)
    pheromone.deposit((own, 0.5), (own_best, 0.8), (best, 1.0))
    laid = 2.5 + 0.5 * np.array([0.6 * 0.5, 0.6 * 0.5 + 0.2 * 0.8 + 0.2, 0.2 * 0.8, 0])
    np.testing.assert_allclose(pheromone.trail, laid)
    pheromone.end_cycle(2)
    np.testing.assert_allclose(pheromone.trail, 0.8 * laid)
    assert pheromone.inertia == pytest.approx((0.5 - 0.4) * 8 / 10 + 0.4)
    pheromone.raise_ceiling(0.9)
    assert pheromone.tmax == pytest.approx(5 * (1 + 0.8 * 0.9))
    pheromone.inertia = 100
    pheromone.deposit((own, 1), (own, 1), (own, 1))
    assert (pheromone.trail == pheromone.tmax).all()


def test_scouts_follow_the_trail():
    pheromone = Pheromone(100, settings(start_genes=4), np.random.default_rng(0))
    pheromone.trail = np.where(np.arange(100) < 10, 9.0, 1.0)
    drawn = np.array([pheromone.scout(100) for _ in range(2000)])
    assert drawn[:, :10].sum() / drawn.sum() == pytest.approx(0.5, abs=0.03)
    assert drawn.sum(axis=1).mean() == pytest.approx(4, abs=0.2)


def test_selection_rules_have_their_textbook_frequencies():
    rng, qualities = np.random.default_rng(0), np.array([0.125, 0.0, 0.5, 0.375])
    spun = np.bincount([selection.roulette(qualities, rng) for _ in range(4000)]) / 4000
    np.testing.assert_allclose(spun, qualities, atol=0.03)
    counts = np.bincount(selection.universal(np.array([0.25, 0, 0.5, 0.25]), rng))
    assert counts.tolist() == [1, 0, 2, 1]
    won = np.bincount([selection.tournament(qualities, 2, rng) for _ in range(4000)]) / 4000
    np.testing.assert_allclose(won, np.array([3, 1, 7, 5]) / 16, atol=0.03)


def test_annealing_accepts_a_loss_with_the_boltzmann_probability():
    search = LocalSearch(settings(temperature=2.0), 5, np.random.default_rng(0))
    thresholds = [next(search.anneal(Source(np.ones(5, bool), 1.0))).beat for _ in range(4000)]
    assert np.mean(np.array(thresholds) < 0.0) == pytest.approx(np.exp(-1 / 2), abs=0.03)


def test_steepest_ascent_moves_on_when_worse_but_returns_the_best_seen():
    search = LocalSearch(settings(ascent_rounds=2, ascent_tweaks=2), 9, np.random.default_rng(1))
    start = Source(np.arange(9) < 4, 5.0)
    walk = search.ascend(start)
    first = next(walk).positions
    second = walk.send([1.0, 2.0]).positions
    assert (second != first[1]).sum(axis=1).tolist() == [1, 1]
    with pytest.raises(StopIteration) as end:
        walk.send([3.0, 4.0])
    assert end.value.value is start


@pytest.mark.parametrize("name", ["mabc", "mabc-2", "mabc-3"])
def test_cache_and_early_exit_change_no_decision(name):
    method = compose(name, options={"search.iterations": 2, "search.colony_size": 6})

    def asked(**switches):
        training, batches = planted_training(), []
        fitness = method.fitness.build(training, method.classifier)
        objective = Objective(fitness, 30, cap=6, **switches)
        score = objective.score
        objective.score = lambda subsets, *rest: batches.append(subsets) or score(subsets, *rest)
        method.search.build(Task(training, 6, training.X[:, :0], None, Budget(), objective))
        return batches, objective.trace

    batches, trace = asked()
    assert (batches, trace) == asked(cache=False, early_exit=False)
    assert max(len(subset) for batch in batches for subset in batch) <= 6
