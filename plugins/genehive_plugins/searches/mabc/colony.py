"""The modified artificial bee colony of Moosa et al. (2016), as a pymoo algorithm.

``studies/papers/README.md`` lists our readings where the paper is silent or misprinted.
"""

from collections.abc import Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from pymoo.core.algorithm import Algorithm
from pymoo.core.population import Population
from pymoo.termination.max_gen import MaximumGenerationTermination
from pymoo.util.display.single import SingleObjectiveOutput

from genehive.contracts import NOT_BETTER, Floats, Subset, Task
from genehive.options import resolve_options
from genehive_plugins.searches.mabc import OPTIONS, selection
from genehive_plugins.searches.mabc.local_search import Source, Walk, just_under
from genehive_plugins.searches.mabc.pheromone import Pheromone
from genehive_plugins.searches.mabc.problem import Judge, SubsetProblem, bits_on
from genehive_plugins.searches.unit_scale import UnitScale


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
        self.judge = Judge(problem, self.evaluator)
        self.walk = partial(
            Walk, judge=self.judge, most=self.most, settings=self.settings, rng=self.random_state
        )
        self.failures = [0] * self.settings.colony_size

    def _initialize_infill(self) -> Population:
        positions = [self.pheromone.scout(self.most) for _ in range(self.settings.colony_size)]
        return Population.new(X=self.judge.masks(positions))

    def _initialize_advance(self, infills: Any = None, **_: Any) -> None:
        scores = np.nan_to_num(-infills.get("F")[:, 0], nan=NOT_BETTER, neginf=NOT_BETTER)
        self.sources = list(map(Source, map(bits_on, infills.get("X")), scores.tolist()))
        self.own_bests = list(self.sources)
        self.best = max(self.sources, key=lambda source: source.score)

    def _set_optimum(self) -> None:
        # pymoo's default looks at the colony alone, which a scout may have emptied of the best.
        self.opt = self._population([self.best])

    def _advance(self, infills: Any = None, **_: Any) -> None:
        settings = self.settings
        for bee, source in enumerate(self.sources):
            position = source.position
            if bee and self.random_state.random() < settings.communication_rate:
                position = self._communicate(position, self.sources[bee - 1].position)
            self._forage(bee, position, settings.employed_search)
        for bee in self._onlookers():
            self._forage(bee, self.sources[bee].position, settings.onlooker_search)
        for bee, failures in enumerate(self.failures):
            if failures >= settings.limit:
                position = self.pheromone.scout(self.most)
                (score,) = self.judge.score([position])
                self._settle(bee, Source(position, score))
                self._deposit(bee)
        self.pheromone.end_cycle(self.n_iter - 1)
        self.pop = self._population(self.sources)

    def _forage(self, bee: int, position: Subset, local_search: str) -> None:
        """Try a neighbour, perhaps improved by local search, and keep it unless it is less fit."""
        neighbour, to_beat = self._neighbour(position), self.sources[bee].score
        walks = self.random_state.random() < self.settings.local_search_rate
        # Steepest ascent leaves its start whatever that scores; the other walks compare with it.
        compared = walks and local_search != "steepest-ascent"
        (score,) = self.judge.score([neighbour], NOT_BETTER if compared else just_under(to_beat))
        found = Source(neighbour, score)
        if walks:
            found = self.walk(found, to_beat).run(local_search)
        if found.score > to_beat:
            self._settle(bee, found)
        else:
            self.failures[bee] += 1
            # Counts of right calls tie often, and drifting along a plateau finds ways off it.
            if found.score == to_beat > NOT_BETTER:
                self.sources[bee] = found
        self._deposit(bee)

    def _communicate(self, own: Subset, predecessor: Subset) -> Subset:
        """Equations 9 and 10: take the predecessor's bits that have a strong trail."""
        heard = self.pheromone.strong(predecessor)
        if self.settings.communication == "union":
            heard = tuple(sorted({*heard, *own}))
        return heard if 0 < len(heard) <= self.most else own

    def _neighbour(self, position: Subset) -> Subset:
        """Drop a few bits at random; if none is left, add one by its trail."""
        drops = max(1, int(self.settings.drop_share * len(position)))
        shuffled = list(position)
        self.random_state.shuffle(shuffled)
        return tuple(sorted(shuffled[drops:])) or (self.pheromone.draw_bit(),)

    def _onlookers(self) -> Iterator[int]:
        rule, rng = self.settings.selection, self.random_state
        if rule == "universal":
            yield from selection.universal(self._qualities(), rng).tolist()
            return
        for _ in self.sources:
            if rule == "roulette":
                yield selection.roulette(self._qualities(), rng)
            else:
                scores = [source.score for source in self.sources]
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

    def _population(self, sources: list[Source]) -> Population:
        positions, scores = zip(*sources, strict=True)
        return Population.new(X=self.judge.masks(positions), F=-np.array(scores)[:, None])


def search(task: Task, **settings: Any) -> None:
    """Run the colony on a gene selection task."""
    objective = task.objective
    colony = MABC(max_bits=task.cap, unit_range=objective.fitness.unit_range, **settings)
    colony.setup(SubsetProblem(objective), seed=int(task.rng.integers(2**32))).run()
