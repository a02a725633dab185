"""A tuned method remembers the samples that it was tuned on, and is never tested on them.

A sample is known again by its values or, once those were logged, normalised or filtered, by its
name. Cohorts share names such as ``S1``, so names count only if the samples that bear them
resemble each other as the tuning's did.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from genehive.contracts import Bools, Floats, Training
from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.reading.names import loosely
from genehive.validation.plan import OuterFold
from genehive.values import match_quantiles

# Of the other samples, a former nearest one outranks about half by chance, and nearly all if not.
_LEAST_OUTRANKED = 0.7
_FEWEST_TO_JUDGE = 6


def marks(samples: Dataset) -> list[str]:
    """For each sample, hashes of its values, the cohort, its name and its nearest sample's name."""
    values, names = _value_hashes(samples), _name_hashes(samples)
    cohort, nearest = _hash("".join(values).encode()), _likeness(samples).argmax(axis=1)
    return [
        f"{value}:{cohort}:{name}:{names[row]}"
        for value, name, row in zip(values, names, nearest, strict=True)
    ]


def recognise(dataset: Dataset, tuned_on: Iterable[str]) -> Bools:
    """Tell which samples have one of these marks."""
    values: list[str] = []
    nearest: dict[str, dict[str, str]] = defaultdict(dict)
    for mark in tuned_on:
        value, *rest = mark.split(":")
        values.append(value)
        if len(rest) == 3:
            nearest[rest[0]][rest[1]] = rest[2]
    if not values:
        return np.zeros(len(dataset.X), bool)
    seen, names = np.isin(_value_hashes(dataset), values), _name_hashes(dataset)
    for pairs in nearest.values():
        named = np.isin(names, list(pairs))
        if (named & ~seen).any() and _still_near(dataset.take_samples(named), pairs):
            seen |= named
    return seen


def on_unseen_samples(
    folds: Sequence[OuterFold], training: Training, seen: Bools
) -> list[OuterFold]:
    """Keep in each fold's test set only the samples, and the groups, that no tuning saw."""
    if not (folds and seen.any()):
        return list(folds)
    if training.groups is not None:
        seen = np.isin(training.groups, training.groups[seen])
    narrowed = [replace(fold, test=fold.test[~seen[fold.test]]) for fold in folds]
    kept = [fold for fold in narrowed if len(fold.test)]
    if len({code for fold in kept for code in training.strata[fold.test]}) < 2:
        raise InputError(
            "The method was tuned on these very samples, so they cannot validate it. "
            "Use other samples, or --no-validate."
        )
    return kept


def _still_near(samples: Dataset, nearest: dict[str, str]) -> bool:
    """With too few pairs to tell, it is safer to believe the names."""
    rows = {name: row for row, name in enumerate(_name_hashes(samples))}
    pairs = [(row, rows[nearest[name]]) for name, row in rows.items() if nearest[name] in rows]
    if len(pairs) < _FEWEST_TO_JUDGE:
        return True
    likeness = _likeness(samples)
    outranked = np.mean([(likeness[row] < likeness[row, other]).sum() - 1 for row, other in pairs])
    return bool(outranked >= _LEAST_OUTRANKED * (len(rows) - 2))


def _likeness(samples: Dataset) -> Floats:
    """Correlate the samples' ranks, less their class's: two cohorts may list classes alike."""
    ranks = match_quantiles(samples.X.to_numpy(np.float64), np.array([-1.0, 1.0]))
    ranks = np.nan_to_num(ranks, copy=False).astype(np.float32)
    classes = np.zeros(len(ranks)) if samples.y is None else samples.y.factorize()[0]
    for code in np.unique(classes):
        ranks[classes == code] -= ranks[classes == code].mean(axis=0)
    ranks /= ranks.std(axis=0) + 1e-6
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True) + 1e-6
    likeness = ranks @ ranks.T
    np.fill_diagonal(likeness, -np.inf)
    return likeness


def _value_hashes(samples: Dataset) -> list[str]:
    """The same however the genes are named and ordered."""
    X = samples.X.to_numpy(np.float64)
    return [_hash(np.sort(row[~np.isnan(row)]).astype(np.float32).tobytes()) for row in X]


def _name_hashes(samples: Dataset) -> list[str]:
    return [_hash(loosely(name).encode()) for name in samples.X.index]


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
