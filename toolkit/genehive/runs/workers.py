"""Runs whole fits side by side, here or on a Dask cluster. Results do not depend on where."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self

from genehive.errors import InputError
from genehive.options import Option
from genehive.runs.cluster import Cluster
from genehive.runs.jobs import Crash, Job

JOBS = Option("jobs", int, None, "Worker processes; -1 for one on each core", low=-1)

# About what starting workers costs, several times over.
_WORTH_WORKERS_SECONDS = 6.0
# Workers that nobody asked for share this much.
_BYTES_FOR_WORKERS = 2.5e9


class Workers:
    """Where fits run, for the length of a ``with`` block.

    Parameters
    ----------
    jobs
        Local processes, or -1 for one on each core. With None, jobs run in this process until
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
        self._processes = _cores() if jobs == -1 else jobs
        self._scheduler = scheduler
        self._cluster: Cluster | None = None
        self._seconds_here = 0.0

    def __enter__(self) -> Self:
        if self._scheduler:
            self._cluster = Cluster(self._scheduler)
        return self

    def __exit__(self, *_: object) -> None:
        if self._cluster:
            self._cluster.close()

    @property
    def width(self) -> int:
        """How many jobs can run at once."""
        return int(self._cluster.width if self._cluster else self._processes or 1)

    def as_completed(self, jobs: Sequence[Job]) -> Generator[tuple[int, Any]]:
        """Yield each job's position and result as soon as it is there."""
        if self._cluster:
            yield from self._cluster.as_completed(jobs)
            return
        waiting = dict(enumerate(jobs))
        while waiting and self._processes in (None, 1):
            index = next(iter(waiting))
            # CPU time: on a busy machine jobs only seem slow, and workers would not help.
            job, started = waiting.pop(index), time.process_time()
            result = job()
            seconds = time.process_time() - started
            self._seconds_here += seconds
            yield index, result
            ahead = seconds * len(waiting)
            if self._processes is None and max(ahead, self._seconds_here) > _WORTH_WORKERS_SECONDS:
                needed = max(each.memory for each in (job, *waiting.values()))
                self._processes = min(_cores(), max(1, int(_BYTES_FOR_WORKERS / needed)))
        while waiting:
            try:
                yield from self._in_processes(waiting)
            except BrokenProcessPool:
                yield from self._one_by_one(waiting)

    def _one_by_one(self, waiting: dict[int, Job]) -> Iterator[tuple[int, Any]]:
        """After a crash, run alone each job that may have caused it."""
        for index in list(waiting)[: self.width]:
            try:
                yield from self._in_processes({index: waiting.pop(index)})
            except BrokenProcessPool:
                yield index, Crash()

    def _in_processes(self, waiting: dict[int, Job]) -> Iterator[tuple[int, Any]]:
        from joblib import Parallel, delayed

        calls = [delayed(_numbered)(index, job) for index, job in waiting.items()]
        parallel = Parallel(
            self._processes,
            "loky",
            return_as="generator_unordered",
            batch_size=1,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
        )
        results = parallel(calls)
        try:
            for index, result in results:
                del waiting[index]
                yield index, result
        finally:
            with warnings.catch_warnings(action="ignore"):  # that unfinished jobs are dropped
                results.close()


def _cores() -> int:
    from joblib import cpu_count  # slow to load, and most small runs need no workers

    return int(cpu_count())


def _numbered(index: int, job: Job) -> tuple[int, Any]:
    return index, job()


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
