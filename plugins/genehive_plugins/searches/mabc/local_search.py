"""mABC's three local searches (its algorithms 8 to 10).

A walk draws all its flips first. So it can tell when no later position could be small enough to
reach the score that is wanted, and ends there, with the result that going on would have had.
"""

import math
from collections.abc import Iterator
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from genehive.contracts import NOT_BETTER, Floats, Subset
from genehive_plugins.searches.mabc.problem import Judge
from genehive_plugins.searches.moves import flipped


class Source(NamedTuple):
    position: Subset
    """The bits that are on."""
    score: float


def just_under(score: float) -> float:
    """What to ask a candidate to beat when a tie is of interest too."""
    return math.nextafter(score, NOT_BETTER)


class Walk:
    """Flips single bits, keeping at most ``most`` on. ``best`` is the best position seen.

    A ``best`` that scores less than ``wanted`` is of no use to the caller, and may not be the best.
    """

    def __init__(
        self,
        start: Source,
        wanted: float,
        *,
        judge: Judge,
        most: int,
        settings: SimpleNamespace,
        rng: np.random.Generator,
    ) -> None:
        self.current = self.best = start
        self._wanted, self._judge, self._most = wanted, judge, most
        self._settings, self._rng = settings, rng

    def run(self, name: str) -> Source:
        {"hill-climbing": self.climb, "annealing": self.anneal}.get(name, self.ascend)()
        return self.best

    def climb(self) -> None:
        """Keep a flip only if it is fitter."""
        draws = self._rng.random((self._settings.climbing_steps, 1, 3))
        for tweaked, floor in self._steps(draws, may_stay=True):
            self._try(tweaked, max(self.best.score, floor))

    def anneal(self) -> None:
        """Keep a flip that is worse by d with probability exp(-d / temperature)."""
        draws = self._rng.random((self._settings.annealing_steps, 1, 4))
        temperature, chances = self._settings.temperature, draws[:, 0, 3].tolist()
        for step, (tweaked, floor) in enumerate(self._steps(draws[..., :3], may_stay=True)):
            # Drawing the threshold first lets the scorer give up on a flip that falls short.
            threshold = self.current.score + temperature * math.log(1 - chances[step])
            self._try(tweaked, max(threshold, floor))
            temperature *= self._settings.cooling

    def ascend(self) -> None:
        """Steepest ascent with replacement: move to the best of several flips, even if worse."""
        rounds = self._settings.ascent_rounds
        draws = self._rng.random((rounds, self._settings.ascent_tweaks, 3))
        for step, (tweaked, floor) in enumerate(self._steps(draws, may_stay=False), 1):
            self._try(tweaked, max(self.best.score, floor) if step == rounds else floor)

    def _try(self, positions: list[Subset], beat: float) -> None:
        """Move to the first of the best positions, if it scores above ``beat``."""
        scores = self._judge.score(positions, beat)
        score = max(scores)
        if score > beat:
            self.current = Source(positions[scores.index(score)], score)
            self.best = self.current if score > self.best.score else self.best

    def _steps(self, draws: Floats, *, may_stay: bool) -> Iterator[tuple[list[Subset], float]]:
        """Yield each step's positions, and a score at or below which they cannot matter.

        ``draws`` has three random numbers for each flip of each step.
        """
        bits = (draws[..., 1] * self._judge.n_bits).astype(int).tolist()
        removes = (draws[..., 0] < self._settings.removal_rate).any(axis=1).tolist()
        best = None
        for step, flips in enumerate(bits):
            if best is not self.best:
                best, wanted = self.best, max(self._wanted, self.best.score)
                room = self._judge.room(wanted)
            on = self.current.position
            hopeful = self._hopeful_steps(bits[step:], removes[step:], room, may_stay)
            if hopeful:
                plain = not removes[step] and len(on) < self._most
                tweaked = (
                    [flipped(on, bit) for bit in flips] if plain else self._tweaks(draws[step])
                )
                yield tweaked, NOT_BETTER if hopeful > 1 else just_under(wanted)
            if hopeful <= 1:
                self._judge.pass_over((len(bits) - step - hopeful) * len(flips))
                return

    def _hopeful_steps(
        self, bits: list[list[int]], removes: list[bool], room: int, may_stay: bool
    ) -> int:
        """Say how many of the coming steps could lead within ``room``: none, the first, or all.

        A step can shrink a position only by flipping a bit that may be on by then. And, until the
        cap brings swaps, the walk can get below its present size only by losing present bits.
        """
        on = self.current.position
        if len(on) + 2 - may_stay <= room:
            return len(bits)
        least, untouched, maybe_on, removals, hopeful = len(on), set(on), set(on), 0, 0
        for step, flips in enumerate(bits):
            if removes[step] or not maybe_on.isdisjoint(flips):
                size, removals = least - 1, removals + removes[step]
                untouched.difference_update(flips)
            else:
                size = least + (least < self._most)
            if size < len(untouched) - removals and len(on) + step < self._most:
                size = len(untouched) - removals
            if size <= room:
                if step:
                    return len(bits)
                hopeful = 1
            if size < least or not may_stay:
                least = size
            maybe_on.update(flips)
        return hopeful

    def _tweaks(self, draws: Floats) -> list[Subset]:
        """Flip one bit in each copy of the current position. At the cap, a new bit replaces one."""
        on, removal_rate, tweaked = self.current.position, self._settings.removal_rate, []
        for kind, which, other in draws.tolist():
            removes = kind < removal_rate and len(on) > 1
            bit = on[int(which * len(on))] if removes else int(which * self._judge.n_bits)
            swaps = len(on) >= self._most and bit not in on
            tweaked.append(flipped(flipped(on, on[int(other * len(on))]) if swaps else on, bit))
        return tweaked
