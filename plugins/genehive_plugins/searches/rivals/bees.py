"""The basic artificial bee colony, on DEAP.

Karaboga and Basturk 2007, Journal of Global Optimization 39:459. Employed bees, roulette onlookers,
and at most one scout a cycle. Ours: a neighbour takes one bit from a partner, as the paper's
equation does for one coordinate, or else is a random tweak, since copying alone brings in no new
gene; and the bees of a phase fly together, so that they are scored in batches.
"""

from collections.abc import Sequence
from typing import Any

from deap import base, tools

from genehive.contracts import Task
from genehive_plugins.searches.moves import Moves
from genehive_plugins.searches.rivals.toolbox import Panel, make_toolbox, rank, seeded
from genehive_plugins.searches.unit_scale import UnitScale

# Bees are scored in flights from similar sources, since a batch has one score to beat.
_FLIGHT = 8
_LEAST_APPEAL = 0.1


class _Appeal(base.Fitness):
    weights = (1.0,)


class Source:
    """A food source: a panel, the failed attempts to better it, and its share of the roulette."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.failures = 0
        self.appeal = _Appeal()


class Colony:
    """The sources, and the three phases that work on them."""

    def __init__(
        self, task: Task, *, start_genes: int, colony_size: int, limit: int, partner_rate: float
    ) -> None:
        self.limit, self.partner_rate = limit, partner_rate
        self.moves = Moves(task, start_genes)
        self.scale = UnitScale(task.objective.fitness.unit_range)
        self.toolbox = toolbox = make_toolbox(task, self.moves)
        toolbox.register("neighbour", self._neighbour)
        roulette = seeded(tools.selRoulette, self.moves.stream)
        toolbox.register("select", roulette, k=colony_size, fit_attr="appeal")
        self.sources = list(map(Source, toolbox.evaluate(toolbox.population(colony_size))))

    def cycle(self) -> None:
        self._forage(self.sources)
        for source in self.sources:
            share = self.scale(source.panel.score)
            source.appeal.values = (_LEAST_APPEAL + (1 - _LEAST_APPEAL) * share,)
        self._forage(self.toolbox.select(self.sources))
        stalest = max(self.sources, key=lambda source: source.failures)
        if stalest.failures > self.limit:
            (stalest.panel,) = self.toolbox.evaluate(self.toolbox.population(1))
            stalest.failures = 0

    def _forage(self, visited: Sequence[Source]) -> None:
        """Try a neighbour of each source, and keep it unless it is worse."""
        visited = sorted(visited, key=lambda source: rank(source.panel))
        for start in range(0, len(visited), _FLIGHT):
            flight = visited[start : start + _FLIGHT]
            trials = [self.toolbox.neighbour(source.panel) for source in flight]
            self.toolbox.evaluate(trials, min(source.panel.score for source in flight))
            for source, trial in zip(flight, trials, strict=True):
                # A trial below the flight's floor has no values, and so ranks below any source.
                found, held = rank(trial), rank(source.panel)
                source.failures = 0 if found > held else source.failures + 1
                if found >= held:
                    source.panel = trial

    def _neighbour(self, panel: Panel) -> Panel:
        draw = self.moves.stream.random
        if draw() >= self.partner_rate:
            return Panel(self.moves.tweak(panel.genes))
        partner = self.sources[int(draw() * len(self.sources))]
        return Panel(self.moves.approach(panel.genes, partner.panel.genes))


def search(task: Task, *, candidates: int, **settings: Any) -> None:
    """Run cycles until ``candidates`` have been scored."""
    colony = Colony(task, **settings)
    while task.budget.candidates < candidates:
        colony.cycle()
