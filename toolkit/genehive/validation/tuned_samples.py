"""A tuned method remembers the samples that it was tuned on, and is never tested on them.

Where the tuning was repeated without each fold, that fold tests what the repeat arrived at.

A sample is known again by its values or, once those were logged, normalised or filtered, by its
name. Cohorts share names such as ``S1``, so names count only if the samples that bear them
resemble each other as the tuning's did.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from genehive.contracts import Bools, Floats, Ints, Training
from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.method import Method
from genehive.pipeline.seeds import RunStream, Seed, child_seed
from genehive.reading.names import loosely
from genehive.validation.plan import OuterFold
from genehive.values import match_quantiles

# Of the other samples, a former nearest one outranks about half by chance, and nearly all if not.
_LEAST_OUTRANKED = 0.7
_FEWEST_TO_JUDGE = 6


def marks(samples: Dataset) -> list[str]:
    """For each sample, hashes of its values, the cohort, its name and its nearest sample's name."""
    values, names = _value_hashes(samples), _name_hashes(samples)
    cohort = _hash("".join(values).encode())
    nearest = _likeness(samples).argmax(axis=1)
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


@dataclass(frozen=True)
class Exposure:
    """The samples that tuned a method, and those of them that each of its tuned folds never saw."""

    seen: Bools
    unseen: list[Bools]

    @classmethod
    def of(cls, method: Method, as_read: Dataset, prepared: Dataset) -> Self:
        if not method.tuned_on:
            return cls(np.zeros(len(prepared.X), bool), [])
        # A method file may know its samples with or without the columns that were set aside.
        forms = [as_read, prepared] if as_read.X.shape != prepared.X.shape else [prepared]

        def among(test: Callable[[Dataset], Bools]) -> Bools:
            return prepared.X.index.isin(
                [name for form in forms for name in form.X.index[test(form)]]
            )

        seen = among(partial(recognise, tuned_on=method.tuned_on))
        unseen = [seen & among(partial(_bear, marks=each.unseen)) for each in method.tuned_folds]
        return cls(seen, unseen)

    def fold_for(self, test: Ints) -> int | None:
        """Return which tuned fold can be tested on most of these rows, if any can."""
        counts = [int(each[test].sum()) for each in self.unseen]
        return int(np.argmax(counts)) if any(counts) else None

    def seen_by(self, test: Ints) -> Bools:
        """The samples that were seen in tuning the method that these rows will test."""
        fold = self.fold_for(test)
        return self.seen if fold is None else self.seen & ~self.unseen[fold]


def own_folds(exposure: Exposure, training: Training, seed: Seed) -> list[OuterFold]:
    """Return the folds that judged a tuning, with any other samples dealt among them."""
    tests = [each.copy() for each in exposure.unseen if each.any()]
    units = np.arange(len(training.X)) if training.groups is None else training.groups
    others = np.unique(units[~exposure.seen])
    folds, repeat, tested = list[OuterFold](), 0, np.zeros(len(units), bool)
    for index, test in enumerate(tests):
        test |= np.isin(units, others[index :: len(tests)]) & ~exposure.seen
        if (test & tested).any():
            repeat, tested = repeat + 1, np.zeros(len(units), bool)
        tested |= test
        place = sum(fold.repeat == repeat for fold in folds)
        train = np.flatnonzero(~np.isin(units, units[test]))
        fit_seed = child_seed(seed, RunStream.FOLD_FITS, repeat, place)
        folds.append(OuterFold(repeat, place, train, np.flatnonzero(test), fit_seed))
    return folds


def on_unseen_samples(
    folds: Sequence[OuterFold], training: Training, exposures: Sequence[Exposure]
) -> list[OuterFold]:
    """Keep in each fold's test set only the samples, and the groups, that no tuning saw."""
    if not (folds and any(each.seen.any() for each in exposures)):
        return list(folds)
    kept = []
    for fold in folds:
        seen = np.any([each.seen_by(fold.test) for each in exposures], axis=0)
        if training.groups is not None:
            seen = np.isin(training.groups, training.groups[seen])
        if len(test := fold.test[~seen[fold.test]]):
            kept.append(replace(fold, test=test))
    if len({code for fold in kept for code in training.strata[fold.test]}) < 2:
        raise InputError(
            "The method was tuned on these very samples, so they cannot validate it. "
            "Use other samples, or --no-validate."
        )
    return kept


def _bear(samples: Dataset, marks: Sequence[str]) -> Bools:
    """Among samples that were recognised, tell those with these marks: by values, else by name."""
    values, _, names, _ = zip(*(mark.split(":") for mark in marks), strict=True)
    by_values = np.isin(_value_hashes(samples), values)
    return by_values if by_values.any() else np.isin(_name_hashes(samples), names)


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
