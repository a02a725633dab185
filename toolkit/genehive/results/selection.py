"""The record of a selection."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

import pandas as pd

from genehive.files import read_csv, write_csv
from genehive.results.record import Record, unstored
from genehive.results.signal import Signal
from genehive.results.tables import TEXT_COLUMNS, front_table


class Search(TypedDict):
    """The final search's own figures, which are optimistic."""

    score: float
    accuracy: float | None
    candidates: int
    seconds: float


class Permutation(TypedDict):
    p_value: float
    scores: list[float]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SelectionRecord(Record):
    """docs/results.md describes each field. Those of the validation are None without one.

    ``genes`` is ``panel.csv``, and ``predictions`` is ``predictions.csv``.
    """

    kind = "select"
    panel: list[str]
    signal: Signal | None = None
    held_out: dict[str, Any] | None = None
    held_out_calls: int | None = None
    stability: float | None = None
    controls: dict[str, float] | None = None
    gain_over_controls: dict[str, list[float]] | None = None
    size_curve: list[dict[str, float]] | None = None
    batches: dict[str, Any] | None = None
    cohorts: dict[str, Any] | None = None
    confounders: dict[str, Any] | None = None
    permutation: Permutation | None = None
    validation: dict[str, Any] | None = None
    search: Search | None
    cut_short: str | None
    trace: list[dict[str, float]] | None
    front: list[dict[str, Any]] | None
    details: dict[str, Any]
    method: dict[str, Any]
    preprocessing: list[str]
    seed: int
    data: dict[str, Any]
    required_genes: int | None = None
    hedge: float = 0.0
    assumed_shares: dict[str, float] | None = None
    genes: pd.DataFrame = unstored()
    predictions: pd.DataFrame = unstored()

    def write_tables(self, folder: Path) -> None:
        write_csv(self.genes, folder / "panel.csv")
        write_csv(self.predictions, folder / "predictions.csv")
        if self.front:
            write_csv(front_table(self.front), folder / "front.csv")

    @classmethod
    def _beside_record(cls, folder: Path, record: dict[str, Any]) -> dict[str, Any]:
        return {
            "genes": _whole_table(folder / "panel.csv", len(record["panel"])),
            "predictions": _whole_table(folder / "predictions.csv", record["held_out_calls"] or 0),
        }


def _whole_table(path: Path, rows: int) -> pd.DataFrame:
    table = read_csv(path, TEXT_COLUMNS)
    if len(table) != rows or not path.read_bytes().endswith(b"\n"):
        raise ValueError(f"{path.name} should have {rows:,} whole rows")
    return table
