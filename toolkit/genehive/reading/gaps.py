"""Gives a value to the cells in which nothing was detected."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genehive.arrays import Bools
from genehive.dataset import Dataset
from genehive.errors import counted
from genehive.values.kinds import LAST_CYCLE

GAPS = ("undetected", "unmeasured")
_EARLIEST_LAST_CT = 28.0
"""Ct values that all come before this cycle are differences from a reference gene."""


def undetected_level(dataset: Dataset) -> float:
    """Return what stands for "nothing detected" here: about half the least that was."""
    X, kind = dataset.X.to_numpy(np.float64), dataset.values.kind
    if kind in ("counts", "tpm"):
        return 0.0
    detected = True if dataset.undetected is None else ~dataset.undetected
    if kind == "intensity":
        return float(np.fmin.reduce(X, None, where=detected & (X > 0), initial=np.nan)) / 2
    if kind != "ct":
        return float(np.fmin.reduce(X, None, where=detected, initial=np.nan)) - 1
    latest = float(np.fmax.reduce(X, None, where=detected, initial=np.nan))
    return latest + 1 if latest < _EARLIEST_LAST_CT else float(np.fmax(latest, LAST_CYCLE))


def as_undetected(dataset: Dataset, cells: Bools | None = None) -> Dataset:
    """Count these gaps, or else all of them, as too low to detect. No outcome is consulted."""
    X = dataset.X.to_numpy(np.float64)
    if cells is None:
        dataset = replace(dataset, gaps="undetected")
    empty = np.isnan(X) if cells is None else np.isnan(X) & cells
    if not (count := int(np.count_nonzero(empty))):
        return dataset
    marks = empty if dataset.undetected is None else empty | dataset.undetected
    # The kind is fixed before filling, since a pile of stand-ins would look like another kind.
    dataset = replace(dataset, undetected=marks)
    level, kind = undetected_level(dataset), dataset.values.kind
    shown = f"cycle {level:.4g}" if kind == "ct" else f"{level:.4g}"
    return replace(
        dataset,
        X=pd.DataFrame(np.where(empty, level, X), dataset.X.index, dataset.X.columns, copy=False),
        values_kind=kind,
        notes=(*dataset.notes, f"Undetected, and counted as {shown}: {counted(count, 'value')}."),
    )
