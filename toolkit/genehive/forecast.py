"""Tells the user early when a run will take very long, and what would shorten it."""

import logging
import math
import time

from genehive.method import Method

_WORTH_SAYING_SECONDS = 15 * 60
_MEASURING_SECONDS = 3.0
# What the population searches score in one fit, at their defaults.
_TYPICAL_CANDIDATES = 40_000

_log = logging.getLogger("genehive")


class Forecast:
    """Watches the first of ``fits`` fits, and speaks at most once."""

    def __init__(self, method: Method, fits: int) -> None:
        self._method, self._fits = method, fits
        self._started = time.perf_counter()
        self._first: tuple[float, int] | None = None
        self._spoken = False

    def searching(self, candidates: int) -> None:
        """Judge by the pace of the search, leaving out its start, which may have compiled."""
        now = time.perf_counter()
        if self._first is None and candidates:
            self._first = now, candidates
        if self._first is None or now - self._first[0] < _MEASURING_SECONDS:
            return
        each = (now - self._first[0]) / max(candidates - self._first[1], 1)
        count = self._method.max_evaluations or _TYPICAL_CANDIDATES
        self._speak(
            min(each * count, self._method.time_limit or math.inf),
            f"A candidate takes {each * 1000:,.3g} ms, so at {count:,} candidates a fit, ",
            "--set fitness.cv=5 in place of leave-one-out, a smaller --max-evaluations or "
            "--time-limit, or --method hive",
        )

    def fitted(self) -> None:
        """Judge by the whole of the first fit."""
        seconds = time.perf_counter() - self._started
        remedy = "fewer --folds, --repeats or --permutations, or more --jobs"
        self._speak(seconds, f"One fit took {seconds:,.0f} s, so ", remedy)

    def _speak(self, per_fit: float, evidence: str, remedy: str) -> None:
        total = per_fit * self._fits
        if total > _WORTH_SAYING_SECONDS and not self._spoken:
            self._spoken = True
            span = f"{total / 3600:,.1f} hours" if total > 3600 else f"{total / 60:.0f} minutes"
            _log.warning(
                f"{evidence}{self._fits:,} fits will take about {span} on one core. "
                f"To be quicker, use {remedy}."
            )
