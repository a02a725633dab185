"""Runs units on a Dask cluster, sending each data set to a worker once."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from genehive.contracts import Training
from genehive.errors import InputError, import_extra
from genehive.runs.workers import Crash, Unit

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

    def as_completed(self, units: Sequence[Unit]) -> Iterator[tuple[int, Any]]:
        """Yield each unit's position and outcome. A lost worker's units go to the others."""
        positions = {self._submit(unit): index for index, unit in enumerate(units)}
        try:
            for future in self._dask.as_completed(positions, loop=self._client.loop):
                try:
                    outcome = future.result()
                except self._dask.KilledWorker:
                    outcome = Crash()
                except self._dask.CancelledError as error:
                    raise ConnectionError("The Dask scheduler has gone away.") from error
                yield positions.pop(future), outcome
        finally:
            for future in positions:
                future.release()

    def close(self) -> None:
        self._client.close()

    def _submit(self, unit: Unit) -> Any:
        """Send a unit without its samples, which the workers get from one another."""
        whole = unit if isinstance(unit, partial) else partial(unit)
        samples = {at: arg for at, arg in enumerate(whole.args) if isinstance(arg, Training)}
        rest = [None if at in samples else arg for at, arg in enumerate(whole.args)]
        light = partial(_with_samples, whole.func, rest, whole.keywords, list(samples))
        return self._client.submit(light, *map(self._shared, samples.values()), pure=False)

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


def _with_samples(
    function: Callable[..., Any],
    arguments: list[Any],
    keywords: dict[str, Any],
    positions: list[int],
    *samples: Training,
) -> Any:
    filled = dict(enumerate(arguments)) | dict(zip(positions, samples, strict=True))
    return function(*filled.values(), **keywords)
