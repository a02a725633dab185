"""What ``select`` returns, and a run folder holds."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.files import read_csv, write_csv, write_json
from genehive.results.summary import summary_lines, verdict
from genehive.results.tables import TEXT_COLUMNS, front_table
from genehive.runs.folder import read_record


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A finished selection. Each key of ``result.json`` is also an attribute.

    Parameters
    ----------
    record
        The contents of ``result.json``: ``panel``, ``held_out``, ``search``, ``stability``,
        ``controls``, ``mlflow_run_id`` and more.
    genes
        ``panel.csv``: the panel, with each gene's fold frequency.
    predictions
        ``predictions.csv``: every held-out call.
    tracking
        Where the MLflow run is, or why there is none.
    fitted_model
        The model of a selection made in this process, which needs no loading, and so no trust.
    """

    record: Mapping[str, Any]
    genes: pd.DataFrame
    predictions: pd.DataFrame
    folder: Path
    tracking: str | None = None
    fitted_model: Any = None

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Result:
        """Read a run folder."""
        path = Path(folder)
        record = read_record(path)
        genes = read_csv(path / "panel.csv", TEXT_COLUMNS)
        return cls(record, genes, read_csv(path / "predictions.csv", TEXT_COLUMNS), path)

    def write(self, folder: Path) -> None:
        """Write the record and the tables."""
        write_json(self.record, folder / "result.json")
        write_csv(self.genes, folder / "panel.csv")
        write_csv(self.predictions, folder / "predictions.csv")
        if self.record["front"]:
            write_csv(front_table(self.record["front"]), folder / "front.csv")

    @cached_property
    def model(self) -> Any:
        """The saved model, which calls new samples."""
        from genehive.models.model import load

        return self.fitted_model or load(self.folder)

    @property
    def verdict(self) -> list[str]:
        """What the validation showed, in plain sentences."""
        return verdict(self.record)

    def __getattr__(self, name: str) -> Any:
        record = self.__dict__.get("record", {})
        if name not in record:
            raise AttributeError(f"A result has no {name!r}; its record has {', '.join(record)}.")
        return record[name]

    def __repr__(self) -> str:
        return "\n".join(summary_lines(self))

    def _repr_html_(self) -> str:
        from genehive.report import notebook_html

        return notebook_html(self)
