"""What ``compare`` and ``tune`` return, and their folders hold."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from genehive.errors import InputError, printable
from genehive.runs.folder import read_record

ONLY_BATCHES = "they cannot be left out, so every score may only measure batch."


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(ABC):
    """A finished study. ``record`` is its ``result.json``; ``tracking`` says where its run is."""

    kind: ClassVar[str]
    record: Mapping[str, Any]
    folder: Path
    tracking: str | None = None

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        """Read a study's folder."""
        record = read_record(Path(folder))
        if record.get("kind") != cls.kind:
            raise InputError(f"{folder} is not from genehive {cls.kind}. Give a folder that is.")
        return cls(record, Path(folder))

    @property
    @abstractmethod
    def failed(self) -> bool:
        """Whether a part of the result is missing, because fits failed."""

    @abstractmethod
    def write(self, folder: Path) -> None:
        """Write the tables and the report."""

    @abstractmethod
    def summary_lines(self) -> list[str]:
        """The findings, as the command prints them."""

    def __repr__(self) -> str:
        fits = self.record["fits"]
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


def across_batches(figures: Mapping[str, Any]) -> str:
    """Format a method's balanced accuracy on batches that were left out."""
    return shown((figures.get("batches") or {}).get("balanced_accuracy"), ".1%")


def with_interval(held_out: Mapping[str, Any] | None) -> str:
    """Format a held-out balanced accuracy with its interval."""
    if held_out is None:
        return "-"
    low, high = held_out["interval"]
    return f"{held_out['balanced_accuracy']:.1%} ({low:.0%} to {high:.0%})"
