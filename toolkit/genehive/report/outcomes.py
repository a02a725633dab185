"""What a page shows for each kind of outcome. No other part of the report asks which it is."""

from collections.abc import Mapping
from typing import Any, Protocol

import pandas as pd

from genehive.outcomes import Outcome
from genehive.report import classes, survival
from genehive.report.sections import Section, Tile


class View(Protocol):
    """A module that presents the held-out answers of one kind of outcome."""

    def sections(
        self, outcome: Any, held_out: Mapping[str, Any], predictions: pd.DataFrame
    ) -> list[Section]:
        """``predictions`` may lack ``repeat`` and ``fold``, and may have a column ``patient``."""

    def tiles(self, outcome: Any, held_out: Mapping[str, Any]) -> list[Tile]:
        """The figures that follow the headline."""

    def methods(self, outcome: Any, held_out: Mapping[str, Any]) -> list[str]:
        """Sentences for a manuscript."""


_VIEWS: dict[str, View] = {"classes": classes, "survival": survival}


def view_of(outcome: Outcome) -> View:
    return _VIEWS[outcome.kind]


def tiles(outcome: Outcome, held_out: Mapping[str, Any]) -> list[Tile]:
    """The figures at the head of a page."""
    found = view_of(outcome).tiles(outcome, held_out)
    if (score := held_out[outcome.measure]) is not None:
        span = outcome.shown_span(held_out["interval"], roughly=True)
        chance = outcome.shown(held_out["chance"], roughly=True)
        note = f"95% interval {span}; chance is {chance}"
        found.insert(0, Tile(outcome.shown(score), outcome.label, note))
    if withheld := held_out["withheld"]:
        found.append(Tile(f"{withheld:.1%}", "got no call", "which counts against the score"))
    return found
