import math
import pickle

import numpy as np
import pytest
from pymoo.core.problem import Problem
from pymoo.indicators.igd import IGD
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from genehive_plugins.searches.amosa.annealing import AMOSA
from genehive_plugins.searches.amosa.archive import Archive, Point, domination


def uniform(rng):
    return rng.random(5)


def nudge(x, rng):
    x = x.copy()
    x[rng.integers(len(x))] += rng.laplace(scale=0.1)
    return x.clip(0, 1)


def point(*values):
    return Point(values, np.array(values, float))


def archive_of(rows, hard_limit=50, soft_limit=100):
    archive = Archive(len(rows[0]), hard_limit, soft_limit)
    for row in rows:
        archive.offer(point(*row))
    return archive


def walker(current, **options):
    algorithm = AMOSA(uniform, nudge, **options).setup(get_problem("zdt1", n_var=5), seed=0)
    algorithm.front = archive_of([(0, 8), (2, 4), (4, 2), (10, 0)])
    algorithm.current = point(*current)
    return algorithm


def share_of_moves(current, new, end, **options):
    algorithm, arrivals = walker(current, **options), 0
    for _ in range(4000):
        algorithm.current = point(*current)
        algorithm.consider(point(*new))
        arrivals += algorithm.current.solution == end
    assert len(algorithm.front) == 4
    return arrivals / 4000


def test_amount_of_domination_is_signed_and_skips_tied_objectives():
    members = np.array([[0.0, 8], [2, 4], [5, 2], [10, 0], [5, 6]])
    amounts = domination(members, np.array([7.0, 10]), np.array([5.0, 6]))
    assert amounts == pytest.approx([0, 0.3 * 0.2, 0.4, 0, 0, -0.2 * 0.4])


@pytest.mark.parametrize(
    ("current", "amount"),
    [
        pytest.param((5, 5), (0.4 * 2 / 8 + 0.2 * 4 / 8 + 0.1 / 8) / 3, id="case 1"),
        pytest.param((0, 8), (0.4 * 2 / 8 + 0.2 * 4 / 8) / 2, id="case 2a"),
    ],
)
@pytest.mark.parametrize(("acceptance", "temperature"), [("divide", 0.1), ("multiply", 10)])
def test_a_dominated_point_is_accepted_by_its_mean_amount(current, amount, acceptance, temperature):
    share = share_of_moves(
        current, (6, 6), (6, 6), acceptance=acceptance, max_temperature=temperature
    )
    assert share == pytest.approx(1 / (1 + math.exp(10 * amount)), abs=0.025)


def test_a_frozen_walk_never_takes_a_dominated_point():
    assert share_of_moves((5, 5), (6, 6), (6, 6), max_temperature=1e-300) == 0


def test_case_3a_jumps_to_the_member_that_dominates_least_or_else_moves():
    # Ranges are 10 and 10; (10, 0) dominates by 0.7, (4, 2) by 0.3, (2, 4) by 0.24.
    jumps = share_of_moves((10, 10), (10, 7), (2, 4))
    assert jumps == pytest.approx(1 / (1 + math.exp(-0.24)), abs=0.025)
    assert jumps + share_of_moves((10, 10), (10, 7), (10, 7)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("current", "new", "archived"),
    [
        pytest.param((0, 8), (3, 3), [(0, 8), (2, 4), (4, 2), (10, 0), (3, 3)], id="case 2b"),
        pytest.param((0, 8), (2, 2), [(0, 8), (10, 0), (2, 2)], id="case 2c"),
        pytest.param((2, 4), (1, 4), [(0, 8), (4, 2), (10, 0), (1, 4)], id="case 3b"),
        pytest.param((9, 9), (1, 1), [(0, 8), (10, 0), (1, 1)], id="case 3c"),
        pytest.param((0, 8), (2, 4), [(0, 8), (2, 4), (4, 2), (10, 0)], id="a tie"),
    ],
)
def test_an_undominated_point_is_taken_and_archived(current, new, archived):
    algorithm = walker(current)
    algorithm.consider(point(*new))
    assert algorithm.current.solution == new
    assert algorithm.front.solutions == archived
    assert algorithm.front.values.tolist() == [list(row) for row in archived]


def test_above_the_soft_limit_each_cluster_keeps_its_most_central_member():
    rows = [(x, 1000 * (30 - x)) for x in (0, 1, 2, 14, 15, 16, 30)]
    assert len(archive_of(rows, hard_limit=3, soft_limit=7)) == 7
    assert [x for x, _ in archive_of(rows, hard_limit=3, soft_limit=6).solutions] == [1, 15, 30]


def test_an_evenly_spaced_front_is_cut_to_exactly_the_hard_limit():
    assert len(archive_of([(x, 8 - x) for x in range(9)], hard_limit=4, soft_limit=8)) == 4


def test_the_default_schedule_reaches_the_front_of_zdt1():
    problem = get_problem("zdt1", n_var=5)
    result = minimize(problem, AMOSA(uniform, nudge), seed=1)
    assert result.algorithm.evaluator.n_eval == 2 * 100 + 132 * 100
    assert len(result.F) == 50
    assert problem.evaluate(result.X) == pytest.approx(result.F)
    assert IGD(problem.pareto_front())(result.F) < 0.03


def test_a_termination_ends_it_sooner_and_a_checkpoint_resumes():
    algorithm = AMOSA(uniform, nudge, moves=10, hard_limit=3, soft_limit=10)
    algorithm.setup(get_problem("zdt1", n_var=5), termination=("n_eval", 200), seed=3)
    for _ in range(5):
        algorithm.next()
    resumed = pickle.loads(pickle.dumps(algorithm))
    assert np.array_equal(algorithm.run().F, resumed.run().F)
    assert algorithm.evaluator.n_eval == 200
    assert len(algorithm.opt) <= 3


@pytest.mark.parametrize(("restart", "ends"), [(False, 1), (True, 2)])
def test_restarts_carry_a_cold_walk_to_both_ends_of_a_split_front(restart, ends):
    class TwoEnds(Problem):
        def _evaluate(self, X, out):
            out["F"] = np.hstack([X, -X])

    visited = set()
    algorithm = AMOSA(
        lambda rng: rng.integers(2, size=1),
        lambda x, rng: visited.add(int(x[0])) or x,
        moves=1,
        climbing_steps=0,
        restart=restart,
    )
    algorithm.setup(TwoEnds(n_var=1, n_obj=2), seed=0).run()
    assert len(visited) == ends


def test_solutions_may_be_any_objects_and_infinite_ones_are_rejected():
    class Knapsack(Problem):
        def _evaluate(self, X, out):
            out["F"] = np.array([[len(x), -sum(x) if len(x) <= 3 else np.inf] for x in X[:, 0]])

    def toggle(items, rng):
        return tuple(sorted(set(items) ^ {int(rng.integers(1, 6))}))

    algorithm = AMOSA(lambda rng: (), toggle, moves=20)
    result = algorithm.setup(Knapsack(n_var=1, n_obj=2), seed=0).run()
    assert set(result.X[:, 0]) == set(algorithm.front.solutions) == {(), (5,), (4, 5), (3, 4, 5)}


def test_what_it_cannot_do_is_refused():
    with pytest.raises(ValueError, match="constraints"):
        AMOSA(uniform, nudge).setup(get_problem("bnh"))
    with pytest.raises(ValueError, match="cooling"):
        AMOSA(uniform, nudge, cooling=1)
    with pytest.raises(TypeError):
        AMOSA(uniform, nudge, hard_limt=3)
