"""Tells the user early when a run will take very long, and what would shorten it."""

import logging
import math
import time
from collections.abc import Callable

from genehive.method import Method

_WORTH_SAYING_SECONDS = 15 * 60
_MEASURING_SECONDS = 3.0
# A first fit that is shorter than this may have spent its time compiling.
_COMPILING_SECONDS = 60.0
# What the population searches score in one fit, at their defaults.
_TYPICAL_CANDIDATES = 40_000

_log = logging.getLogger("genehive")


class Forecast:
    """Watches a run of ``fits`` fits, and speaks at most once."""

    def __init__(self, fits: int = 0, fewer: str = "--folds or --repeats") -> None:
        self.fits, self._fewer = fits, fewer
        self._first, self._timed, self._seconds = True, 0, 0.0
        self._spoken = False

    def fitted(self, seconds: float) -> None:
        """Judge by the fits so far, leaving out a first one that may have compiled."""
        if not self._first or seconds >= _COMPILING_SECONDS:
            self._timed, self._seconds = self._timed + 1, self._seconds + seconds
        self._first = False
        if not self._spoken and self._seconds >= _MEASURING_SECONDS:
            each = self._seconds / self._timed
            remedy = f"fewer {self._fewer}, or more --jobs"
            self._speak(each, f"A fit takes {each:,.3g} s, so ", remedy)

    def watching(self, method: Method) -> Callable[[int], None]:
        """Return what takes the number of candidates so far, during a search in this process."""
        first: tuple[float, int] | None = None

        def progress(candidates: int) -> None:
            nonlocal first
            now = time.perf_counter()
            # The search's start is left out, since it may have compiled.
            first = first or ((now, candidates) if candidates else None)
            if first and now - first[0] >= _MEASURING_SECONDS:
                self._searching(
                    method, (now - first[0]) / max(candidates - first[1], 1), candidates
                )

        return progress

    def _searching(self, method: Method, each: float, candidates: int) -> None:
        # A fitness that cross-validates nothing is quick, and leaves the verdict to whole fits.
        if not (method.fitness and "cv" in method.fitness.options):
            return
        count = method.max_evaluations or max(candidates, _TYPICAL_CANDIDATES)
        inner = "--set fitness.cv=5, " if method.fitness.options["cv"] == "loo" else ""
        duration = f"{each * 1000:.3g} ms" if each < 1 else f"{each:,.1f} s"
        self._speak(
            min(each * count, method.time_limit or math.inf),
            f"A candidate takes {duration}, so at {count:,} candidates a fit, ",
            f"{inner}--time-limit, a smaller --max-evaluations, fewer {self._fewer}, "
            "or the default method",
        )

    def _speak(self, per_fit: float, evidence: str, remedy: str) -> None:
        total = per_fit * self.fits
        if total > _WORTH_SAYING_SECONDS and not self._spoken:
            self._spoken = True
            span = f"{total / 3600:,.1f} hours" if total > 3600 else f"{total / 60:.0f} minutes"
            fits = "the fit" if self.fits == 1 else f"{self.fits:,} fits"
            _log.warning(
                f"{evidence}{fits} will take about {span} on one core. To be quicker, use {remedy}."
            )
