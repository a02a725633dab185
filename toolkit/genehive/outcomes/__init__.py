"""What is predicted, and how answers are judged."""

from collections.abc import Mapping
from typing import Any

from genehive.outcomes.base import WITHHELD, Answers, Outcome, Tested
from genehive.outcomes.classes import Classes
from genehive.outcomes.survival import Survival
from genehive.outcomes.times import follow_up

__all__ = [
    "WITHHELD",
    "Answers",
    "Classes",
    "Outcome",
    "Survival",
    "Tested",
    "follow_up",
    "outcome_from",
]

_KINDS: dict[str, type[Outcome]] = {each.kind: each for each in (Classes, Survival)}


def outcome_from(record: Mapping[str, Any]) -> Outcome:
    """Take what ``Outcome.to_dict`` returns."""
    return _KINDS[record["kind"]].from_dict(record)
