"""What the DEAP searches share: their individuals, and a toolbox that scores them in batches."""

import math
import random
import threading
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from deap import base, tools

from genehive.contracts import NOT_BETTER, Objective, Subset, Task
from genehive_plugins.searches.moves import Moves

_GLOBAL_RANDOM = threading.Lock()


class Merit(base.Fitness):
    """The score, and then the size: of two equal scores, the smaller panel's is the better."""

    weights = (1.0, -1.0)


class Panel:
    """An individual. ``genes`` is a tuple, so copies can share it."""

    __slots__ = ("fitness", "genes")

    def __init__(self, genes: Subset) -> None:
        self.genes = genes
        self.fitness = Merit()

    @property
    def score(self) -> float:
        return self.fitness.wvalues[0]


rank = attrgetter("fitness.wvalues")
"""Orders panels as their fitnesses do, without a Python call for each comparison."""


def make_toolbox(task: Task, moves: Moves) -> base.Toolbox:
    """Register ``individual()``, ``population(n)`` and ``evaluate(panels, floor)``."""
    toolbox = base.Toolbox()
    toolbox.register("individual", tools.initIterate, Panel, moves.sample)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("evaluate", _evaluate, task.objective)
    return toolbox


def seeded(operator: Callable[..., Any], stream: random.Random) -> Callable[..., Any]:
    """Make a stock operator, which draws from the ``random`` module, follow ``stream``.

    The module's state is borrowed for the call alone, so neither the caller, a classifier nor
    a search in another thread shares draws with it.
    """
    return partial(_call_seeded, operator, stream)


def _call_seeded(
    operator: Callable[..., Any], stream: random.Random, *arguments: Any, **keywords: Any
) -> Any:
    with _GLOBAL_RANDOM:
        callers = random.getstate()
        try:
            random.seed(stream.getrandbits(64))
            return operator(*arguments, **keywords)
        finally:
            random.setstate(callers)


def _evaluate(
    objective: Objective, panels: Sequence[Panel], floor: float = NOT_BETTER
) -> list[Panel]:
    """Give a fitness to the panels that score at least ``floor``, and return those."""
    subsets = [panel.genes for panel in panels]
    scores = objective.score(subsets, math.nextafter(floor, NOT_BETTER))
    passed = []
    for panel, score in zip(panels, scores, strict=True):
        if score >= floor:
            panel.fitness.values = score, len(panel.genes)
            passed.append(panel)
    return passed
