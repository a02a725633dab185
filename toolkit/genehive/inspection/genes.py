"""Checks of the genes: constant, repeated, mangled by a spreadsheet, or the label in disguise."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Floats, Ints
from genehive.errors import counted, listing
from genehive.inspection.findings import Finding
from genehive.reading.matching import date_like
from genehive.reading.names import unsuffixed
from genehive.values.kinds import some_samples

_FEWEST_TO_RESTATE = 6


def varies(values: Floats) -> Bools:
    """Mark the genes that have two different values. A few samples settle nearly all."""
    varying = _differ(some_samples(values))
    varying[~varying] = _differ(values[:, ~varying])
    return varying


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


def gene_sums(values: Floats) -> Floats:
    """Sum each gene over three sets of samples, in one pass. A gene with a gap gets NaN."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.array([values[start::3].sum(axis=0) for start in range(3)])


def gene_findings(
    values: Floats, genes: pd.Index, varying: Bools, sums: Floats
) -> Iterator[Finding]:
    names: list[str] = genes.tolist()
    suffixed = [name for name in names if "__" in name and unsuffixed(name) != name]
    repeats = [name for name in suffixed if unsuffixed(name) in genes]
    dates, copies = date_like(names), genes[_copies(values, varying, sums)].tolist()
    for kind, found, title in (
        ("constant-genes", genes[~varying].tolist(), "Constant or empty"),
        ("repeated-genes", repeats, "Repeated names, kept apart by a suffix"),
        ("identical-genes", copies, "Equal to an earlier gene"),
        ("date-like-genes", dates, "Names that a spreadsheet seems to have turned into dates"),
    ):
        if found:
            message = f"{title}: {counted(len(found), 'gene')} ({listing(found, 3)})."
            yield Finding(kind, message, genes=tuple(found))


def _copies(values: Floats, varying: Bools, sums: Floats) -> list[int]:
    """Return the columns that equal an earlier one. Only those with equal sums are compared."""
    # Sums with a gap are all alike, so two samples' own values are compared as well.
    keys = pd.DataFrame(np.vstack([sums, values[0], values[-1]]).T)
    by_hash: dict[int, list[int]] = defaultdict(list)
    copies = []
    for column in np.flatnonzero(keys.duplicated(keep=False).to_numpy() & varying).tolist():
        earlier = by_hash[hash(values[:, column].tobytes())]
        if any(
            np.array_equal(values[:, each], values[:, column], equal_nan=True) for each in earlier
        ):
            copies.append(column)
        else:
            earlier.append(column)
    return copies


def _differ(values: Floats) -> Bools:
    return np.fmin.reduce(values) < np.fmax.reduce(values)
