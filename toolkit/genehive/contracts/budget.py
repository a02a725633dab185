"""The limits on one fit's search, and its progress."""

import math
import time
from collections.abc import Callable

Progress = Callable[[int], None]
"""Receives the number of candidates so far."""

_PROGRESS_SECONDS = 0.1


class BudgetSpent(Exception):
    """Ends a search at its limit. The toolkit catches it, and takes the best subset so far."""


class Budget:
    """Counts candidates and time. ``cut_short`` names the limit that was reached, if any."""

    def __init__(
        self,
        max_evaluations: int | None = None,
        time_limit: float | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.max_evaluations = max_evaluations
        self.time_limit = time_limit
        self.candidates = 0
        self.cut_short: str | None = None
        self._started = self._reported = time.perf_counter()
        self._deadline = math.inf
        self._progress = progress

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    def take(self, wanted: int) -> int:
        """Return how many of ``wanted`` more candidates may be scored, and count them.

        The time limit runs from the end of the first request, which may have to compile.
        """
        now = time.perf_counter()
        if self._progress and now - self._reported > _PROGRESS_SECONDS:
            self._reported = now
            self._progress(self.candidates)
        if self.time_limit and self.candidates and self._deadline == math.inf:
            self._deadline = now + self.time_limit
        if now > self._deadline:
            self.cut_short = "time_limit"
            return 0
        if self.max_evaluations is not None and self.candidates + wanted > self.max_evaluations:
            self.cut_short = "max_evaluations"
            wanted = self.max_evaluations - self.candidates
        self.candidates += wanted
        return wanted
