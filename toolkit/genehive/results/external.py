"""The record of a model's test on another cohort."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.files import read_csv, write_csv
from genehive.results.record import Record, unstored
from genehive.results.tables import TEXT_COLUMNS


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ExternalTest(Record):
    """What ``genehive predict --report`` writes.

    Parameters
    ----------
    held_out, training_held_out
        The figures of this cohort, if its outcomes are known, and those of the model's own run.
    trained_on
        How many of these samples trained the model.
    lines
        The findings, in sentences.
    calls, predictions
        ``calls.csv``, and ``predictions.csv``, which has the truth beside the scored calls.
    """

    kind = "predict"
    data: dict[str, Any]
    method: str
    panel: list[str]
    held_out: dict[str, Any] | None
    training_held_out: dict[str, Any] | None
    trained_on: int
    notes: list[str]
    lines: list[str]
    runs: list[dict[str, Any]]
    calls: pd.DataFrame = unstored()
    predictions: pd.DataFrame | None = unstored()

    def write_tables(self, folder: Path) -> None:
        write_csv(self.calls.reset_index(), folder / "calls.csv")
        if self.predictions is not None:
            write_csv(self.predictions, folder / "predictions.csv")

    @classmethod
    def _beside_record(cls, folder: Path, record: dict[str, Any]) -> dict[str, Any]:
        scored = read_csv(folder / "predictions.csv", TEXT_COLUMNS) if record["held_out"] else None
        calls = read_csv(folder / "calls.csv", (*TEXT_COLUMNS, "reason")).set_index("sample")
        return {"calls": calls, "predictions": scored}
