"""A piece of work that any process can do, and whose result is stored."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from genehive.contracts import Training


@dataclass(frozen=True)
class Job:
    """``work(training)`` returns a record of JSON values, which ``key`` identifies for good.

    The samples stand apart so that a cluster is sent them once. ``memory`` is in bytes.
    """

    key: str
    work: Callable[[Training], dict[str, Any]]
    training: Training
    memory: int = 1

    def __call__(self) -> dict[str, Any]:
        return self.work(self.training)


@dataclass(frozen=True)
class Crash:
    """Stands for the result of a job that takes down whichever worker runs it."""

    message: str = "Its worker process died, perhaps for lack of memory."
