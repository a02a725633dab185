import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from pymoo.core.evaluator import Evaluator
from pymoo.core.problem import ElementwiseProblem, Problem
from pymoo.optimize import minimize

from genehive import InputError, compose
from genehive.contracts import Fitness, Objective
from genehive.options import resolve_options
from genehive.testing import planted_training
from genehive_plugins.searches.mabc import OPTIONS, selection
from genehive_plugins.searches.mabc.colony import MABC
from genehive_plugins.searches.mabc.local_search import Source, Walk
from genehive_plugins.searches.mabc.pheromone import Pheromone
from genehive_plugins.searches.mabc.problem import Judge, SubsetProblem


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
    own, own_best, best = (0, 1), (1, 2), (1,)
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
    drawn = np.concatenate([pheromone.scout(100) for _ in range(2000)])
    assert np.mean(drawn < 10) == pytest.approx(0.5, abs=0.03)
    assert len(drawn) / 2000 == pytest.approx(4, abs=0.2)


def test_selection_rules_have_their_textbook_frequencies():
    rng, qualities = np.random.default_rng(0), np.array([0.125, 0.0, 0.5, 0.375])
    spun = np.bincount([selection.roulette(qualities, rng) for _ in range(4000)]) / 4000
    np.testing.assert_allclose(spun, qualities, atol=0.03)
    counts = np.bincount(selection.universal(np.array([0.25, 0, 0.5, 0.25]), rng))
    assert counts.tolist() == [1, 0, 2, 1]
    won = np.bincount([selection.tournament(qualities, 2, rng) for _ in range(4000)]) / 4000
    np.testing.assert_allclose(won, np.array([3, 1, 7, 5]) / 16, atol=0.03)


class Given(Problem):
    """Scores a position by how many bits are on."""

    def __init__(self, by_size):
        super().__init__(n_var=1000, n_obj=1, xl=0, xu=1, vtype=bool)
        self.by_size = np.array(by_size, float)

    def _evaluate(self, X, out, *args, **kwargs):
        out["F"] = -self.by_size[X.sum(axis=1)]


def walk_from_no_bits(by_size, rng, **given):
    judge = Judge(Given(by_size), Evaluator())
    start = Source((), by_size[0])
    return Walk(start, -np.inf, judge=judge, most=9, settings=settings(**given), rng=rng)


def test_annealing_accepts_a_loss_with_the_boltzmann_probability():
    rng, given = np.random.default_rng(0), {"temperature": 2.0, "annealing_steps": 2}
    ends = [walk_from_no_bits([1, 0, 5], rng, **given).run("annealing") for _ in range(2000)]
    assert np.mean([end.score == 5 for end in ends]) == pytest.approx(np.exp(-1 / 2), abs=0.03)


@pytest.mark.parametrize(("name", "size"), [("steepest-ascent", 2), ("hill-climbing", 0)])
def test_only_steepest_ascent_crosses_a_valley_and_it_returns_the_best_seen(name, size):
    walk = walk_from_no_bits([5, 1, 6, 2], np.random.default_rng(1), ascent_rounds=3)
    assert len(walk.run(name).position) == size


class Rugged(Fitness):
    """A few levels of accuracy, scattered over the subsets, less a price for each gene."""

    unit_range = stops_early = True

    def __init__(self, price):
        self.price, self.scored = price, 0

    def ceiling(self, size):
        return 1 - self.price * size

    def score(self, subsets, beat=None, race=False):
        self.scored += len(subsets)
        errors = [min(hash(subset) % 7, max(0, 5 - len(subset))) for subset in subsets]
        return np.array([self.ceiling(len(subset)) for subset in subsets]) - 0.1 * np.array(errors)


@pytest.mark.parametrize("price", [0, 0.005])
@pytest.mark.parametrize(("genes", "cap", "forced"), [(12, 12, 0), (80, 80, 1), (40, 4, 0)])
@pytest.mark.parametrize(
    "options",
    [{}, {"employed_search": "hill-climbing"}, {"removal_rate": 0.1}, {"ascent_tweaks": 1}],
    ids=str,
)
def test_walks_that_are_cut_short_leave_the_same_colony(options, genes, cap, forced, price):
    def run(saving):
        objective = Objective(
            Rugged(price), genes, cap=cap, n_forced=forced, cache=saving, early_exit=saving
        )
        colony = MABC(max_bits=cap, unit_range=True, colony_size=6, iterations=8, **options)
        colony.setup(SubsetProblem(objective), seed=3).run()
        end = colony.sources, colony.failures, objective.trace, objective.budget.candidates
        return end, objective.fitness.scored

    (end, scored), (plain_end, all_scored) = run(True), run(False)
    assert end == plain_end
    if price and genes == 80 and not options:
        assert scored < all_scored / 2


@pytest.mark.parametrize("name", ["mabc", "mabc-2", "mabc-3", "mabc-lean"])
def test_the_svms_short_cuts_change_no_decision(name):
    method = compose(name, options={"search.iterations": 2, "search.colony_size": 6})

    def run(**switches):
        training = planted_training()
        objective = Objective(method.fitness.build(training, method.classifier), 30, **switches)
        colony = MABC(unit_range=True, **method.search.options)
        colony.setup(SubsetProblem(objective), seed=0).run()
        return colony.sources, objective.trace

    assert run(cap=6) == run(cap=6, cache=False, early_exit=False)


def test_the_third_setting_has_the_papers_tweak_and_a_stored_one_keeps_its_own():
    assert compose("mabc-3").search.options["removal_rate"] == 0
    stored = compose("mabc-lean").to_dict() | {"name": "mabc-3"}
    assert compose(stored).search.options["removal_rate"] == 0.5
