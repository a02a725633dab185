"""Checks of the samples: near-duplicates, strangers, and classes confounded with batch."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genehive.contracts import Floats, Ints
from genehive.dataset import Dataset, codes
from genehive.errors import counted, listing
from genehive.inspection.findings import Finding
from genehive.values import levels_differ

_GENES_COMPARED = 2000
_GENES_FOR_A_PROFILE = 100
_GENES_FOR_A_REACH = 10
_NEAR = 0.1
"""Near-duplicates lie within this share of the squared distance to their other neighbours."""
_FAR = 8
"""A stranger's neighbours are this many times as far as is usual, in squared distance."""
_NAME_ENDING = r"(?<=.)[-_. ][^-_. ]+$|(?<=\d)[A-Za-z]$|(?<=\d)(?:[Rr]ep|[Rr])\d+$"
_FEWEST_REPLICATED, _MOST_REPLICATES = 4, 8


@dataclass(frozen=True)
class Likeness:
    """How the samples relate.

    ``pairs`` are the near-duplicates. ``reach`` is each sample's squared distance to its
    neighbourhood, ``typicality`` its correlation with the median profile, and ``nearest`` the row
    of the sample most like it.
    """

    pairs: Ints
    reach: Floats
    typicality: Floats
    nearest: Ints


def compare_samples(values: Floats, varying: Ints) -> Likeness:
    """Compare all samples on evenly spaced genes, whatever the scale of each sample."""
    count = len(values)
    if count < 4 or not len(varying):
        return Likeness(
            np.empty((0, 2), np.int64), np.zeros(count), np.ones(count), np.arange(count)
        )
    some = values[:, varying[:: -(-len(varying) // _GENES_COMPARED)]]
    observed = ~np.isnan(some)
    some = np.where(observed, some, 0)
    has_profile = some.shape[1] >= _GENES_FOR_A_PROFILE
    # arcsinh is a log that takes zeros and negative values, and bends log values only gently.
    size = np.abs(some).sum(axis=1, keepdims=True) / observed.sum(axis=1, keepdims=True).clip(1)
    some = np.arcsinh(some / np.maximum(size if has_profile else size.mean(), 1e-300))
    some = np.where(observed, some, some.sum(axis=0) / observed.sum(axis=0))
    typicality = np.ones(count)
    if has_profile:
        typicality = _unit_rows(some) @ _unit_rows(np.median(some, axis=0)[None])[0]
    some = _unit_rows(some.T).T.astype(np.float32 if has_profile else np.float64)

    neighbour = min(10, max(2, count // 4))
    squares = np.einsum("ij,ij->i", some, some)
    # With few genes, unrelated samples come close by chance.
    near = min(_NEAR, (1e-3 / (neighbour * count)) ** (2 / some.shape[1]))
    reach, nearest, close = np.empty(count), np.empty(count, np.int64), []
    for start in range(0, count, 1000):
        rows = slice(start, start + 1000)
        distances = (squares[rows, None] + squares - 2 * some[rows] @ some.T).clip(0)
        reach[rows] = np.partition(distances, neighbour, axis=1)[:, neighbour]
        reach[rows] *= reach[rows] > 1e-4 * squares.mean()  # what is less is rounding
        limit = near * reach[rows, None]
        close += np.add(np.argwhere(distances < limit), (start, 0)).tolist()
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest[rows] = distances.argmin(axis=1)
    one_way = set(map(tuple, close))
    mutual = [
        (first, second) for first, second in close if first < second and (second, first) in one_way
    ]
    reach *= some.shape[1] >= _GENES_FOR_A_REACH
    return Likeness(np.array(mutual, np.int64).reshape(-1, 2), reach, typicality, nearest)


def duplicate_sets(dataset: Dataset, likeness: Likeness) -> list[Ints]:
    """Return the rows of each set of near-duplicates. A whole class is tight, not duplicated."""
    return _shared_sets(linked(len(dataset.X), likeness.pairs), dataset)


def replicate_sets(dataset: Dataset, likeness: Likeness) -> list[Ints]:
    """Return the rows of samples whose names differ only at the end, if those resemble each other.

    Noisy replicates, such as ``P01_rep1`` and ``P01_rep2``, are too far apart for near-duplicates.
    """
    if dataset.groups is not None:
        return []
    stems, names = pd.factorize(dataset.X.index.str.replace(_NAME_ENDING, "", regex=True))
    # Subjects are numbered; conditions, such as WT_ctrl or LumA, are not.
    numbered = names.str.contains(r"\d")[stems]
    sets = [
        rows
        for rows in _shared_sets(stems, dataset)
        if len(rows) <= _MOST_REPLICATES and numbered[rows[0]]
    ]
    if len(sets) < _FEWEST_REPLICATED:
        return []
    rows = np.concatenate(sets)
    return sets if np.mean(stems[likeness.nearest[rows]] == stems[rows]) >= 0.5 else []


def _shared_sets(owners: Ints, dataset: Dataset) -> list[Ints]:
    """Return the rows of each owner that has several, unless they are a whole class."""
    sets = [np.flatnonzero(owners == owner) for owner in np.flatnonzero(np.bincount(owners) > 1)]
    if (y := codes(dataset.y)) is None:
        return sets
    return [rows for rows in sets if not np.isin(np.flatnonzero(y == y[rows[0]]), rows).all()]


def linked(count: int, pairs: Ints) -> Ints:
    """Return for each row the lowest row that a chain of pairs joins it to."""
    owners = np.arange(count)
    while (owners[pairs[:, 0]] != owners[pairs[:, 1]]).any():
        np.minimum.at(owners, pairs, owners[pairs].min(axis=1, keepdims=True))
        owners = owners[owners]
    return owners


def duplicate_findings(dataset: Dataset, sets: list[Ints]) -> Iterator[Finding]:
    named = [tuple(dataset.X.index[rows]) for rows in sets]
    if named:
        shown = listing((" = ".join(each) for each in named), 5)
        message = f"Near-duplicate samples stay in one fold: {shown}."
        yield Finding("near-duplicates", message, sum(named, ()))
    y = dataset.y
    if mixed := [each for each in named if y is not None and y[list(each)].nunique() > 1]:
        shown = listing((" = ".join(each) for each in mixed), 5)
        message = f"Near-duplicate samples have different classes, so check them: {shown}."
        yield Finding("conflicting-labels", message, sum(mixed, ()))


def replicate_findings(dataset: Dataset, sets: list[Ints]) -> Iterator[Finding]:
    if named := [tuple(dataset.X.index[rows]) for rows in sets]:
        shown = listing((" = ".join(each) for each in named), 3)
        message = f"Samples that are alike in name and in values stay in one fold: {shown}. "
        message += "If they are separate subjects, give --group-column the sample IDs."
        yield Finding("replicates", message, sum(named, ()))


def stranger_findings(dataset: Dataset, likeness: Likeness) -> Iterator[Finding]:
    usual = np.median(likeness.typicality)
    strange = (usual > 0.5) & (likeness.typicality < usual / 3)
    strange |= likeness.reach > _FAR * (np.quantile(likeness.reach, 0.75) or np.inf)
    if samples := tuple(dataset.X.index[strange]):
        yield Finding(
            "outliers",
            f"{counted(len(samples), 'sample')} {'is' if len(samples) == 1 else 'are'} unlike "
            f"all the others, as after a failed assay or a mix-up of genes: {listing(samples)}.",
            samples,
        )


def batch_alone(dataset: Dataset) -> float | None:
    """The balanced accuracy of calling each sample by its batch, if there are batches."""
    if dataset.y is None or dataset.batches is None or not dataset.classes:
        return None
    return float(
        pd.crosstab(dataset.batches, dataset.y, normalize="columns").max(axis=1).sum()
        / len(dataset.classes)
    )


def batch_findings(dataset: Dataset) -> Iterator[Finding]:
    if dataset.y is None or dataset.batches is None:
        return
    from scipy.special import chdtrc  # Most cohorts have no batches, and need not wait for this.

    table = pd.crosstab(dataset.batches, dataset.y).to_numpy()
    if min(table.shape) < 2:
        return
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    chi_square = ((table - expected) ** 2 / expected).sum()
    strength = np.sqrt(chi_square / table.sum() / (min(table.shape) - 1))
    p_value = chdtrc((table.shape[0] - 1) * (table.shape[1] - 1), chi_square)
    if ((table > 0).sum(axis=1) == 1).all() or (strength >= 0.3 and p_value < 0.05):
        guessed = table.max(axis=1).sum() / table.sum()
        yield Finding(
            "batch-confounded",
            f"Classes are confounded with batch (Cramér's V {strength:.2f}): the batch alone "
            f"gives the class of {guessed:.0%} of the samples, so a panel may only tell batches "
            "apart.",
        )


def brightness_findings(values: Floats, y: Ints | None, scale: str) -> Iterator[Finding]:
    """Look for classes that differ in every gene at once, as scanner settings or depth do."""
    if y is None or y.max() < 1 or scale not in ("linear", "counts") or values.shape[1] < 10:
        return
    some = values[y >= 0, :: 1 + values.shape[1] // _GENES_COMPARED]
    levels = np.nansum(np.abs(some), axis=1) / np.isfinite(some).sum(axis=1).clip(1) + 1e-9
    if (means := levels_differ(levels, y[y >= 0], ratio=1.5, alpha=0.001)) is not None:
        yield Finding(
            "brightness-confounded",
            f"Classes differ {np.exp(np.ptp(means)):.1f}-fold in their samples' overall level. "
            "That is usually technical, and a method that does not normalise may learn it.",
        )


def _unit_rows(values: Floats) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
