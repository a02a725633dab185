"""Checks of the genes: constant, repeated, mangled by a spreadsheet, or the label in disguise."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Floats, Ints
from genehive.errors import counted, listing
from genehive.inspection.findings import Finding
from genehive.reading.names import unsuffixed

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(
    rf"(?i)\d\d?[-. ]{_MONTH}([- ]\d+)?|{_MONTH}[- ]\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}"
    r"|\d{4}-\d\d-\d\d([ T]00:00:00)?"
)
_DATE_SERIAL = re.compile(r"[34]\d{4}")
_FEWEST_TO_RESTATE = 6


def varies(values: Floats) -> Bools:
    """Mark the genes that have two different values."""
    return np.fmin.reduce(values) < np.fmax.reduce(values)


def restates_label(values: Floats, y: Ints, varying: Ints) -> Ints:
    """Return the columns with a single value in each class. No measurement is that clean."""
    rows = np.flatnonzero(y >= 0)
    if len(rows) - len(set(y[rows])) < _FEWEST_TO_RESTATE:
        return varying[:0]
    first = {code: row for row, code in reversed(list(enumerate(y.tolist())))}
    columns = varying
    for row in rows:
        if row != first[y[row]] and len(columns):
            columns = columns[~(np.abs(values[row, columns] - values[first[y[row]], columns]) > 0)]
    left = values[np.ix_(rows, columns)]
    mixed = [varies(left[y[rows] == code]) for code in set(y[rows])]
    return columns[varies(left) & ~np.any(mixed, axis=0) & (np.isnan(left).mean(axis=0) < 0.2)]


def gene_findings(values: Floats, genes: pd.Index, varying: Bools) -> Iterator[Finding]:
    names: list[str] = genes.tolist()
    stems = list(map(unsuffixed, names))
    known = set(names)
    repeats = [
        name for name, stem in zip(names, stems, strict=True) if stem != name and stem in known
    ]
    dates = [name for name, stem in zip(names, stems, strict=True) if _DATE.fullmatch(stem)]
    if sum(map(str.isdigit, stems)) < len(stems) / 10:
        dates += [name for name in names if _DATE_SERIAL.fullmatch(name)]
    for kind, found, title in (
        ("constant-genes", genes[~varying].tolist(), "Constant or empty"),
        ("repeated-genes", repeats, "Repeated names, kept apart by a suffix"),
        ("identical-genes", genes[_copies(values, varying)].tolist(), "Equal to an earlier gene"),
        ("date-like-genes", dates, "Names that a spreadsheet seems to have turned into dates"),
    ):
        if found:
            message = f"{title}: {counted(len(found), 'gene')} ({listing(found, 3)})."
            yield Finding(kind, message, genes=tuple(found))


def _copies(values: Floats, varying: Bools) -> list[int]:
    """Return the columns that equal an earlier one. Only those with equal sums are compared."""
    with np.errstate(over="ignore", invalid="ignore"):
        sums = pd.DataFrame({start: values[start::3].sum(axis=0) for start in range(3)})
    by_hash: dict[int, list[int]] = defaultdict(list)
    copies = []
    for column in np.flatnonzero(sums.duplicated(keep=False).to_numpy() & varying).tolist():
        earlier = by_hash[hash(values[:, column].tobytes())]
        if any(
            np.array_equal(values[:, each], values[:, column], equal_nan=True) for each in earlier
        ):
            copies.append(column)
        else:
            earlier.append(column)
    return copies
