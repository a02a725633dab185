"""The modified artificial bee colony of Moosa et al. (2016), as a pymoo algorithm.

``docs/methods/mabc.md`` lists the readings that we chose where the paper is silent or misprinted.
"""

import math
from collections.abc import Generator, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.termination.max_gen import MaximumGenerationTermination
from pymoo.util.display.single import SingleObjectiveOutput

from genehive.contracts import NOT_BETTER, Bools, Floats, Task
from genehive.options import resolve_options
from genehive_plugins.searches.mabc import OPTIONS, selection
from genehive_plugins.searches.mabc.local_search import LocalSearch, Request, Source
from genehive_plugins.searches.mabc.pheromone import Pheromone
from genehive_plugins.searches.mabc.problem import SubsetProblem
from genehive_plugins.searches.unit_scale import UnitScale

Flight = Generator[Request, list[float], None]


class MABC(Algorithm):
    """Minimises one objective over bit strings, without constraints.

    A generation is one cycle of employed bees, onlookers and scouts. Bees fly one after another,
    each seeing what the last one found, so a cycle sends its own batches to the problem: drive
    it with ``minimize``, ``run`` or ``next``, not with ``ask`` and ``tell``.

    Parameters
    ----------
    max_bits
        The most bits that may be on.
    unit_range
        Whether the negated objective lies in [0, 1], and so can weigh deposits as it is.
    **settings
        The options that ``genehive plugins mabc`` lists.

    Examples
    --------
    >>> result = pymoo.optimize.minimize(problem, MABC(colony_size=10), seed=1)  # doctest: +SKIP
    """

    def __init__(
        self, *, max_bits: int | None = None, unit_range: bool = False, **settings: Any
    ) -> None:
        super().__init__(output=SingleObjectiveOutput())
        self.settings = SimpleNamespace(**resolve_options(OPTIONS, settings, "mabc search"))
        # pymoo counts the first colony as a generation.
        self.termination = MaximumGenerationTermination(self.settings.iterations + 1)
        self.max_bits = max_bits
        self.quality = UnitScale(unit_range)

    def _setup(self, problem: Any, **_: Any) -> None:
        if problem.n_obj != 1 or problem.has_constraints():
            raise ValueError(
                "MABC takes one objective and no constraints; use a penalty for those."
            )
        self.most = self.max_bits or problem.n_var
        self.pheromone = Pheromone(problem.n_var, self.settings, self.random_state)
        self.local_search = LocalSearch(self.settings, self.most, self.random_state)
        self.failures = [0] * self.settings.colony_size

    def _initialize_infill(self) -> Population:
        positions = [self.pheromone.scout(self.most) for _ in range(self.settings.colony_size)]
        return Population.new(X=np.array(positions))

    def _initialize_advance(self, infills: Any = None, **_: Any) -> None:
        scores = np.nan_to_num(-infills.get("F")[:, 0], nan=NOT_BETTER, neginf=NOT_BETTER)
        self.sources = list(map(Source, infills.get("X"), scores.tolist()))
        self.own_bests = list(self.sources)
        self.best = max(self.sources, key=lambda source: source.score)

    def _advance(self, infills: Any = None, **_: Any) -> None:
        cycle = self._cycle()
        request: Request | None = next(cycle)
        while request:
            self.evaluator.n_eval += len(request.positions)
            values = self.problem.evaluate(
                request.positions, return_values_of=["F"], below=-request.beat, race=request.race
            )
            scores = [-value if value < np.inf else NOT_BETTER for (value,) in values.tolist()]
            try:
                request = cycle.send(scores)
            except StopIteration:
                request = None
        self.pop = _population(self.sources)

    def _set_optimum(self) -> None:
        # pymoo's default looks at the colony alone, which a scout may have emptied of the best.
        self.opt = _population([self.best])

    def _cycle(self) -> Flight:
        settings = self.settings
        for bee, source in enumerate(self.sources):
            position = source.position
            if bee and self.random_state.random() < settings.communication_rate:
                position = self._communicate(position, self.sources[bee - 1].position)
            yield from self._forage(bee, position, settings.employed_search)
        for bee in self._onlookers():
            yield from self._forage(bee, self.sources[bee].position, settings.onlooker_search)
        for bee, failures in enumerate(self.failures):
            if failures >= settings.limit:
                position = self.pheromone.scout(self.most)
                (score,) = yield Request(position[None])
                self._settle(bee, Source(position, score))
                self._deposit(bee)
        self.pheromone.end_cycle(self.n_iter - 1)

    def _forage(self, bee: int, position: Bools, local_search: str) -> Flight:
        """Try a neighbour, perhaps improved by local search, and keep it unless it is less fit."""
        neighbour, to_beat = self._neighbour(position), self.sources[bee].score
        just_under = math.nextafter(to_beat, NOT_BETTER)
        walks = self.random_state.random() < self.settings.local_search_rate
        (score,) = yield Request(neighbour[None], NOT_BETTER if walks else just_under)
        found = Source(neighbour, score)
        if walks:
            found = yield from self.local_search.run(local_search, found)
        if found.score > to_beat:
            self._settle(bee, found)
        else:
            self.failures[bee] += 1
            # Counts of right calls tie often, and drifting along a plateau finds ways off it.
            if found.score == to_beat > NOT_BETTER:
                self.sources[bee] = found
        self._deposit(bee)

    def _communicate(self, own: Bools, predecessor: Bools) -> Bools:
        """Equations 9 and 10: take the predecessor's bits that have a strong trail."""
        heard = predecessor & self.pheromone.strong()
        if self.settings.communication == "union":
            heard |= own
        return heard if 0 < heard.sum() <= self.most else own

    def _neighbour(self, position: Bools) -> Bools:
        """Drop a few bits at random; if none is left, add one by its trail."""
        on = position.nonzero()[0]
        drops = max(1, int(self.settings.drop_share * len(on)))
        neighbour = position.copy()
        neighbour[self.random_state.permutation(on)[:drops]] = False
        if drops >= len(on):
            neighbour[self.pheromone.draw_bit()] = True
        return neighbour

    def _onlookers(self) -> Iterator[int]:
        rule, rng = self.settings.selection, self.random_state
        if rule == "universal":
            yield from selection.universal(self._qualities(), rng).tolist()
            return
        for _ in self.sources:
            if rule == "roulette":
                yield selection.roulette(self._qualities(), rng)
            else:
                scores = np.array([source.score for source in self.sources])
                yield selection.tournament(scores, self.settings.tournament_size, rng)

    def _qualities(self) -> Floats:
        return np.array([self.quality(source.score) for source in self.sources])

    def _settle(self, bee: int, source: Source) -> None:
        self.sources[bee], self.failures[bee] = source, 0
        if source.score > self.own_bests[bee].score:
            self.own_bests[bee] = source
        if source.score > self.best.score:
            self.best = source
            self.pheromone.raise_ceiling(self.quality(source.score))

    def _deposit(self, bee: int) -> None:
        guides = (self.sources[bee], self.own_bests[bee], self.best)
        self.pheromone.deposit(*((each.position, self.quality(each.score)) for each in guides))


def _population(sources: list[Source]) -> Population:
    positions, scores = zip(*sources, strict=True)
    return Population.new(X=np.array(positions), F=-np.array(scores)[:, None])


def search(task: Task, **settings: Any) -> None:
    """Run the colony on a gene selection task."""
    objective = task.objective
    colony = MABC(max_bits=task.cap, unit_range=objective.fitness.unit_range, **settings)
    colony.setup(SubsetProblem(objective), seed=int(task.rng.integers(2**32))).run()
