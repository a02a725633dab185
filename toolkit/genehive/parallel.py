"""Runs whole fits side by side. Results do not depend on how many workers there are."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

Outcome = TypeVar("Outcome")

# About what starting workers costs, several times over.
_WORTH_WORKERS_SECONDS = 6.0


def run_units(units: Sequence[Callable[[], Outcome]], jobs: int | None = None) -> Iterator[Outcome]:
    """Yield the result of each unit, in order.

    With ``jobs`` None, units run here until the rest promise to be slow enough to pay for
    starting a worker on every core.
    """
    done = 0
    while jobs in (None, 1) and done < len(units):
        started = time.perf_counter()
        outcome = units[done]()
        done += 1
        ahead = (time.perf_counter() - started) * (len(units) - done)
        yield outcome
        if jobs is None and ahead > _WORTH_WORKERS_SECONDS:
            jobs = cpu_count()
    if rest := units[done:]:
        yield from Parallel(jobs, return_as="generator")(delayed(unit)() for unit in rest)
