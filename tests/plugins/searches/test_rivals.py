from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from genehive import InputError, compose
from genehive.pipeline.fitting import fit
from genehive_plugins.searches.moves import Moves
from genehive_plugins.searches.rivals.ants import Trails
from genehive_plugins.searches.rivals.bees import Colony

HIDDEN = (3, 40, 41, 77, 120, 150, 188, 199)


def distance(subset):
    return len(set(subset) ^ set(HIDDEN))


@pytest.mark.parametrize("name", ["abc", "ga", "aco"])
@pytest.mark.parametrize(
    ("function", "scale"),
    [
        pytest.param(lambda s: 1 - distance(s) / 200, {"unit": True}, id="unit range"),
        pytest.param(lambda s: 1e6 + distance(s), {"maximize": (False,)}, id="minimised"),
        pytest.param(lambda s: np.nan if len(s) == 12 else -distance(s), {}, id="some NaN"),
    ],
)
def test_rivals_find_a_hidden_subset(name, function, scale, task_for, search):
    task = task_for(function, 200, **scale)
    search(name, task, candidates=20_000)
    assert task.objective.best == HIDDEN
    assert 20_000 <= task.budget.candidates < 20_200


def test_random_search_keeps_the_smallest_of_its_best_draws(task_for, search):
    task = task_for(lambda subset: 0 in subset, 30)
    search("random", task, candidates=250)
    assert task.budget.candidates == 250
    assert task.objective.best == min((s for s in task.objective.seen if 0 in s), key=len)


@pytest.mark.parametrize(("n_genes", "cap"), [(1, 1), (3, 3), (6, 1), (9, 4)])
def test_moves_give_sorted_subsets_within_the_cap(n_genes, cap, task_for):
    moves = Moves(task_for(len, n_genes, cap=cap), 10)
    valid = {s for size in range(1, cap + 1) for s in combinations(range(n_genes), size)}
    for _ in range(500):
        first, second = moves.sample(), moves.sample()
        children = moves.cross(first, second)
        assert {first, moves.tweak(first), moves.approach(first, second), *children} <= valid
        assert set(children[0] + children[1]) == set(first + second)
        assert set(first) & set(second) <= set(children[0]) & set(children[1])


def test_a_tweak_drops_swaps_or_adds_with_equal_chances(task_for):
    moves = Moves(task_for(len, 1000), 10)
    sizes = Counter(len(moves.tweak((1, 2, 3))) for _ in range(3000))
    assert [sizes[size] for size in (2, 3, 4)] == pytest.approx([1000] * 3, rel=0.1)


def test_a_cycle_sends_every_bee_as_many_onlookers_and_one_scout_at_most(task_for):
    task = task_for(lambda subset: 0.5, 1, unit=True)
    colony = Colony(task, start_genes=1, colony_size=10, limit=5, partner_rate=0.5)
    costs = []
    for _ in range(12):
        before = task.budget.candidates
        colony.cycle()
        costs.append(task.budget.candidates - before)
    assert (costs[0], costs[-1], set(costs)) == (20, 21, {20, 21})


def test_onlookers_visit_sources_in_proportion_to_their_appeal(task_for):
    colony = Colony(task_for(len, 9), start_genes=1, colony_size=2, limit=5, partner_rate=0.5)
    weak, strong = colony.sources
    weak.appeal.values, strong.appeal.values = (0.25,), (0.75,)
    assert colony.toolbox.select(colony.sources, k=4000).count(strong) == pytest.approx(
        3000, abs=90
    )


def test_trails_evaporate_to_their_bounds_and_set_each_genes_chance(task_for):
    trails = Trails(task_for(len, 100), start_genes=10, evaporation=0.5, straying=1)
    trails.lay((0, 1, 2), 0.8)
    assert trails.levels[[0, 3]] == pytest.approx([0.05 + 0.4, 0.05])
    for _ in range(20):
        trails.lay((0, 1, 2), 1.0)
    assert trails.levels[[0, 3]] == pytest.approx([0.75, 0.01])
    taken = Counter(gene for panel in trails.walk(4000) for gene in panel.genes)
    assert (taken[0], taken.total()) == pytest.approx((3000, 4000 * (2.25 + 0.97)), rel=0.04)


@pytest.mark.parametrize("name", ["amosa", "nsga2"])
def test_fronts_equal_the_exhaustive_one(name, task_for, search):
    worth = np.random.default_rng(0).random(25)
    task = task_for(
        lambda subset: (worth[list(subset)].sum(), len(subset)), 25, cap=5, maximize=(True, False)
    )
    search(name, task)
    best = np.argsort(-worth).tolist()
    assert task.objective.front()[0] == [tuple(sorted(best[:size])) for size in (5, 4, 3, 2, 1)]


@pytest.mark.parametrize("name", ["amosa", "nsga2"])
def test_the_panel_is_the_fronts_lowest_error(name, planted):
    method = compose("amosa", search=name, classifier="knn", max_evaluations=1500)
    fitted = fit(method, planted(60, 300, classes=3, shift=1.5).training())
    panels, values = zip(*fitted.search.front, strict=True)
    assert len(panels) > 1
    assert [len(panel) for panel in panels] == [point["size"] for point in values]
    assert fitted.search.score == min(point["error"] for point in values)
    assert fitted.panel.tolist() == max(panels, key=len).tolist()


@pytest.mark.parametrize(
    "options", [{"search.hard_limit": 101}, {"search.min_temperature": 500}, {"search.cooling": 1}]
)
def test_a_schedule_that_cannot_work_is_refused(options):
    with pytest.raises(InputError, match=next(iter(options)).removeprefix("search.")):
        compose("amosa", options=options)


@pytest.mark.parametrize("name", ["abc", "ga", "aco", "amosa"])
def test_rival_methods_differ_from_mabc_in_their_search_alone(name):
    rival, mabc = compose(name).to_dict(), compose("mabc").to_dict()
    assert rival["search"]["name"] == name
    differing = {key for key in mabc if rival[key] != mabc[key]}
    assert differing == {"name", "search", *(["fitness"] if name == "amosa" else [])}
