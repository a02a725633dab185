"""Runs whole fits side by side, here or on a Dask cluster. Results do not depend on where."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from joblib import Parallel, cpu_count, delayed, effective_n_jobs

from genehive.contracts import Training
from genehive.errors import InputError
from genehive.method import Method
from genehive.options import Option

Unit = Callable[[], Any]
"""A piece of work that can be pickled, usually a ``functools.partial``."""

JOBS = Option("jobs", int, None, "Worker processes; -1 for one on each core", low=-1)

# About what starting workers costs, several times over.
_WORTH_WORKERS_SECONDS = 6.0
# A fit holds about three copies of its samples. Workers that nobody asked for share this much.
_COPIES_IN_A_FIT, _BYTES_FOR_WORKERS = 3, 2.5e9


@dataclass(frozen=True)
class Crash:
    """Stands for the outcome of a unit that takes down whichever worker runs it."""

    message: str = "Its worker process died, perhaps for lack of memory."


class Workers:
    """Where units run, for the length of a ``with`` block.

    Parameters
    ----------
    jobs
        Local processes, or -1 for one on each core. With None, units run in this process until
        they prove slow enough to pay for starting a worker on every core, or on as many as
        a few gigabytes allow.
    scheduler
        The address of a Dask scheduler to use instead.
    """

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs == 0:
            raise InputError("jobs must be at least 1, or -1 for one on each core; got 0.")
        if scheduler and jobs is not None:
            raise InputError("A cluster has its own workers. Drop --jobs, or --scheduler.")
        self._jobs = jobs and effective_n_jobs(jobs)
        self._scheduler = scheduler
        self._cluster: Any = None
        self._seconds_here = 0.0

    def __enter__(self) -> Self:
        if self._scheduler:
            from genehive.runs.cluster import Cluster

            self._cluster = Cluster(self._scheduler)
        return self

    def __exit__(self, *_: object) -> None:
        if self._cluster:
            self._cluster.close()

    @property
    def width(self) -> int:
        """How many units can run at once."""
        return int(self._cluster.width if self._cluster else self._jobs or 1)

    def run(self, units: Sequence[Unit]) -> Iterator[Any]:
        """Yield the outcome of each unit, in order."""
        early, due = {}, 0
        with closing(self.as_completed(units)) as outcomes:
            for index, outcome in outcomes:
                if isinstance(outcome, Crash):
                    raise ChildProcessError(f"A fit failed. {outcome.message} Try --jobs 1.")
                early[index] = outcome
                while due in early:
                    yield early.pop(due)
                    due += 1

    def as_completed(self, units: Sequence[Unit]) -> Generator[tuple[int, Any]]:
        """Yield each unit's position and outcome as soon as it is there."""
        if self._cluster:
            yield from self._cluster.as_completed(units)
            return
        waiting = dict(enumerate(units))
        while waiting and self._jobs in (None, 1):
            index = next(iter(waiting))
            # CPU time: on a busy machine units only seem slow, and workers would not help.
            unit, started = waiting.pop(index), time.process_time()
            outcome = unit()
            seconds = time.process_time() - started
            self._seconds_here += seconds
            yield index, outcome
            ahead = seconds * len(waiting)
            if self._jobs is None and max(ahead, self._seconds_here) > _WORTH_WORKERS_SECONDS:
                affordable = map(_affordable_workers, [unit, *waiting.values()])
                self._jobs = min(cpu_count(), *affordable)
        while waiting:
            try:
                yield from self._in_processes(waiting)
            except BrokenProcessPool:
                yield from self._one_by_one(waiting)

    def _one_by_one(self, waiting: dict[int, Unit]) -> Iterator[tuple[int, Any]]:
        """After a crash, run alone each unit that may have caused it."""
        for index in list(waiting)[: self.width]:
            try:
                yield from self._in_processes({index: waiting.pop(index)})
            except BrokenProcessPool:
                yield index, Crash()

    def _in_processes(self, waiting: dict[int, Unit]) -> Iterator[tuple[int, Any]]:
        calls = [delayed(_numbered)(index, unit) for index, unit in waiting.items()]
        parallel = Parallel(
            self._jobs,
            "loky",
            return_as="generator_unordered",
            batch_size=1,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
        )
        outcomes = parallel(calls)
        try:
            for index, outcome in outcomes:
                del waiting[index]
                yield index, outcome
        finally:
            with warnings.catch_warnings(action="ignore"):  # that unfinished units are dropped
                outcomes.close()


def _affordable_workers(unit: Unit) -> int:
    arguments = unit.args if isinstance(unit, partial) else ()
    per_pair = sum(
        each.search.spec.bytes_per_pair for each in arguments if isinstance(each, Method)
    )
    needed = sum(
        _COPIES_IN_A_FIT * each.X.nbytes + per_pair * each.X.shape[1] ** 2
        for each in arguments
        if isinstance(each, Training)
    )
    return max(1, int(_BYTES_FOR_WORKERS / (needed or 1)))


def _numbered(index: int, unit: Unit) -> tuple[int, Any]:
    return index, unit()


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
