"""What came of a fit. In a study one may fail, and the rest go on."""

from collections.abc import Iterable
from dataclasses import dataclass

from genehive.validation.outer import FoldResult


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a fit that raised an error."""

    message: str


Attempt = FoldResult | Failure


def successes(attempts: Iterable[Attempt]) -> list[FoldResult]:
    return [attempt for attempt in attempts if isinstance(attempt, FoldResult)]


def first_error(attempts: Iterable[Attempt]) -> str | None:
    return next((each.message for each in attempts if isinstance(each, Failure)), None)
