"""What ``compare`` and ``tune`` return, and their folders hold."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.errors import printable
from genehive.results.record import Record


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyRecord(Record, ABC):
    """A finished study. ``design`` tells it from others in its folder; ``runs`` are MLflow's."""

    design: str
    validation: Any
    fits: dict[str, int]
    runs: list[dict[str, Any]]

    @property
    @abstractmethod
    def failed(self) -> bool:
        """Whether a part of the result is missing, because fits failed."""

    @abstractmethod
    def write_tables(self, folder: Path) -> None:
        """Write the files that go beside the record."""

    @abstractmethod
    def summary_lines(self) -> list[str]:
        """The findings, as the command prints them."""

    def across_batches(self, figures: Mapping[str, Any]) -> str:
        """Format a method's score on batches that were left out."""
        batches = figures.get("batches")
        return self.outcome.shown(batches[self.outcome.measure]) if batches else "-"

    def adapted(self, figures: Mapping[str, Any]) -> str:
        """Format a method's score on left-out cohorts that it was adapted to."""
        score = (figures.get("cohorts") or {}).get("adapted")
        return "-" if score is None else self.outcome.shown(score)

    def with_interval(self, held_out: Mapping[str, Any] | None) -> str:
        """Format a held-out score with its interval."""
        if held_out is None:
            return "-"
        span = self.outcome.shown_span(held_out["interval"], roughly=True)
        return f"{self.outcome.shown(held_out[self.outcome.measure])} ({span})"

    def __repr__(self) -> str:
        fits = self.fits
        places = {
            "Fits      ": f"{fits['computed']:,} computed, {fits['stored']:,} stored before",
            "Folder    ": self.folder,
            "MLflow run": self.tracking,
        }
        ending = [f"{label}  {place}" for label, place in places.items() if place]
        return "\n".join(map(printable, [*self.summary_lines(), "", *ending]))


def table_lines(table: pd.DataFrame) -> list[str]:
    """Lay out a table of text in columns."""
    rows = [list(map(printable, row)) for row in (table.columns, *table.to_numpy())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def shown(value: float | None, style: str) -> str:
    """Format a figure that may be undefined."""
    return "-" if value is None else format(value, style)
