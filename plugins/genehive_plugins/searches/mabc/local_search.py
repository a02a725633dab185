"""mABC's three local searches (its algorithms 8 to 10), as generators.

Each yields a ``Request`` and is sent the scores, larger being better. It starts from a scored
position, and returns the best that it has seen.
"""

import math
from collections.abc import Generator
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from genehive.contracts import NOT_BETTER, Bools


class Request(NamedTuple):
    """Positions to score. A score is wanted only above ``beat``, and in a ``race`` only if it is
    also above the earlier ones; any other may come back as NOT_BETTER.
    """

    positions: Bools
    beat: float = NOT_BETTER
    race: bool = False


class Source(NamedTuple):
    position: Bools
    score: float


Walk = Generator[Request, list[float], Source]


class LocalSearch:
    """Walks from a position by flipping single bits. Positions keep at most ``most`` bits on."""

    def __init__(self, settings: SimpleNamespace, most: int, rng: np.random.Generator) -> None:
        self._settings, self._most, self._rng = settings, most, rng

    def run(self, name: str, start: Source) -> Walk:
        walks = {"hill-climbing": self.climb, "annealing": self.anneal}
        return walks.get(name, self.ascend)(start)

    def climb(self, best: Source) -> Walk:
        """Keep a flip only if it is fitter."""
        for _ in range(self._settings.climbing_steps):
            tweaked = self.tweaks(best.position, 1)
            (score,) = yield Request(tweaked, best.score)
            if score > best.score:
                best = Source(tweaked[0], score)
        return best

    def anneal(self, best: Source) -> Walk:
        """Keep a flip that is worse by d with probability exp(-d / temperature)."""
        current, temperature = best, self._settings.temperature
        for _ in range(self._settings.annealing_steps):
            tweaked = self.tweaks(current.position, 1)
            # Drawing the threshold first lets the scorer give up on a flip that falls short.
            threshold = current.score + temperature * math.log(1 - self._rng.random())
            (score,) = yield Request(tweaked, threshold)
            if score > threshold:
                current = Source(tweaked[0], score)
                best = current if score > best.score else best
            temperature *= self._settings.cooling
        return best

    def ascend(self, best: Source) -> Walk:
        """Steepest ascent with replacement: move to the best of several flips, even if worse."""
        current = best
        for rounds_left in reversed(range(self._settings.ascent_rounds)):
            tweaked = self.tweaks(current.position, self._settings.ascent_tweaks)
            scores = yield Request(tweaked, NOT_BETTER if rounds_left else best.score, race=True)
            score = max(scores)
            if score > NOT_BETTER:
                current = Source(tweaked[scores.index(score)], score)
                best = current if score > best.score else best
        return best

    def tweaks(self, position: Bools, count: int) -> Bools:
        """Flip one random bit in each of ``count`` copies. At the cap, a new bit replaces one."""
        copies = np.empty((count, len(position)), bool)
        copies[:] = position
        on, removal_rate = position.nonzero()[0], self._settings.removal_rate
        for row, (kind, which, other) in enumerate(self._rng.random((count, 3)).tolist()):
            removes = kind < removal_rate and len(on) > 1
            bit = on[int(which * len(on))] if removes else int(which * len(position))
            copies[row, bit] = adds = not position[bit]
            if adds and len(on) >= self._most:
                copies[row, on[int(other * len(on))]] = False
        return copies
