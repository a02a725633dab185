"""Runs jobs on a Dask cluster, sending each data set to a worker once."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from genehive.contracts import Training
from genehive.errors import InputError, import_extra
from genehive.runs.jobs import Crash, Job

_CONNECT_SECONDS = 10


class Cluster:
    """A connection to a scheduler that the user runs. It listens on no port."""

    def __init__(self, address: str) -> None:
        self._dask = import_extra("distributed", "dask")
        try:
            self._client = self._dask.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, TypeError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` "
                "printed, such as tcp://127.0.0.1:8786."
            ) from error
        self._sent: dict[int, tuple[Training, Any]] = {}

    @property
    def width(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def as_completed(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Any]]:
        """Yield each job's position and result. A lost worker's jobs go to the others."""
        positions = {self._submit(job): index for index, job in enumerate(jobs)}
        try:
            for future in self._dask.as_completed(positions, loop=self._client.loop):
                try:
                    result = future.result()
                except self._dask.KilledWorker:
                    result = Crash()
                except self._dask.CancelledError as error:
                    raise ConnectionError("The Dask scheduler has gone away.") from error
                yield positions.pop(future), result
        finally:
            for future in positions:
                future.release()

    def close(self) -> None:
        self._client.close()

    def _submit(self, job: Job) -> Any:
        """Send a job without its samples, which the workers get from one another."""
        return self._client.submit(job.work, self._shared(job.training), pure=False)

    def _shared(self, training: Training) -> Any:
        # A task rather than scattered data: the scheduler keeps it, so it outlives every worker.
        if id(training) not in self._sent:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._client.submit(partial(_samples, training), pure=False)
            self._sent[id(training)] = training, future
        return self._sent[id(training)][1]


def _samples(training: Training) -> Training:
    return training
