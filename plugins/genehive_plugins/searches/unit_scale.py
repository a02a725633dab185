"""Maps scores to the [0, 1] that pheromone deposits and roulette wheels need."""

import math


class UnitScale:
    """Scores that are declared to lie in [0, 1] stay as they are.

    Any others are placed linearly between the worst (0) and the best (1) that this scale has seen.
    """

    def __init__(self, unit_range: bool) -> None:
        self._unit_range = unit_range
        self._worst, self._best = math.inf, -math.inf

    def __call__(self, score: float) -> float:
        if not math.isfinite(score):
            return 0.0
        if self._unit_range:
            return score
        self._worst, self._best = min(self._worst, score), max(self._best, score)
        span = self._best - self._worst
        return (score - self._worst) / span if span else 1.0
