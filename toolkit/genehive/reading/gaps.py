"""Gives a value to the cells in which nothing was detected."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genehive.arrays import Bools, Floats
from genehive.dataset import Dataset
from genehive.errors import counted
from genehive.reading.names import as_text

GAPS = ("undetected", "unmeasured")
_LAST_CYCLE = 40.0
_EARLIEST_LAST_CT = 28.0
"""Ct values that all come before this cycle are differences from a reference gene."""


def undetected_level(X: Floats, kind: str) -> float:
    """Return the value that stands for "nothing detected" among these. It asks no outcome."""
    if kind in ("counts", "tpm"):
        return 0.0
    if kind != "ct":
        return float(np.nan_to_num(np.fmin.reduce(X, None)))
    latest = float(np.fmax.reduce(X, None))
    return latest if latest < _EARLIEST_LAST_CT else float(np.fmax(latest, _LAST_CYCLE))


def as_undetected(dataset: Dataset, cells: Bools | None = None) -> Dataset:
    """Count these cells, or else all the gaps, as too low to detect."""
    X, kind = dataset.X.to_numpy(np.float64), dataset.values.kind
    cells = np.isnan(X) if cells is None else np.isnan(X) & cells
    if not (count := np.count_nonzero(cells)):
        return dataset
    level = undetected_level(X, kind)
    shown = f"{'cycle ' * (kind == 'ct')}{as_text(round(level, 3))}"
    return replace(
        dataset,
        X=pd.DataFrame(np.where(cells, level, X), dataset.X.index, dataset.X.columns, copy=False),
        undetected=cells if dataset.undetected is None else cells | dataset.undetected,
        values_kind=kind,
        notes=(*dataset.notes, f"Undetected, and counted as {shown}: {counted(count, 'value')}."),
    )
