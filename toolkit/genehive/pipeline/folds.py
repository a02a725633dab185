"""Splits of the samples: stratified by class, and never through a group."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from genehive.contracts import Bools, Floats, Ints
from genehive.errors import InputError

Split = tuple[Ints, Ints]


@dataclass(frozen=True)
class Folds:
    """Splits, also in the flat form that compiled scorers take.

    Fold ``f`` tests ``tested[starts[f]:starts[f + 1]]``, and trains where ``trains[f]`` is true.
    """

    splits: list[Split]
    tested: Ints
    starts: Ints
    trains: Bools

    @classmethod
    def of(cls, splits: Iterable[Any], n_samples: int) -> "Folds":
        """Build from pairs of training and test rows."""
        rows = np.arange(n_samples)
        try:
            pairs = [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]
        except (IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"cv must be 'loo', a number of folds, a splitter, or pairs of training and test "
                f"rows below {n_samples} ({error})."
            ) from error
        if not pairs or not all(len(train) and len(test) for train, test in pairs):
            raise InputError("cv must give at least one split, each with training and test rows.")
        trains = np.zeros((len(pairs), n_samples), bool)
        for fold, (train, _) in enumerate(pairs):
            trains[fold, train] = True
        starts = np.cumsum([0, *(len(test) for _, test in pairs)])
        return cls(pairs, np.concatenate([test for _, test in pairs]), starts, trains)

    @property
    def repeats_rows(self) -> bool:
        """Whether a training set holds a row twice, which ``trains`` cannot express."""
        return bool(self.trains.sum() != sum(len(train) for train, _ in self.splits))


def make_folds(
    cv: Any, y: Ints, groups: Ints | None = None, rng: np.random.Generator | None = None
) -> Folds:
    """Split by ``cv``: ``"loo"``, a number of folds, a scikit-learn splitter, or the splits."""
    if isinstance(cv, str) and cv == "loo":
        cv = leave_one_out(len(y), groups)
    elif isinstance(cv, Integral):
        cv = stratified_splits(int(cv), y, groups, rng)
    elif hasattr(cv, "get_n_splits"):
        cv = cv.split(np.zeros((len(y), 1)), y, groups)
    return Folds.of(cv, len(y))


def leave_one_out(n_samples: int, groups: Ints | None) -> list[Split]:
    """Leave out each sample in turn, or each group."""
    units = np.arange(n_samples) if groups is None else groups
    _require_two(units)
    return [_split(units == unit) for unit in np.unique(units)]


def stratified_splits(
    n_folds: int, y: Ints, groups: Ints | None, rng: np.random.Generator | None
) -> list[Split]:
    """Make up to ``n_folds`` folds: fewer if the samples cannot fill them. ``rng`` shuffles."""
    if n_folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds; got {n_folds}.")
    units = np.arange(len(y)) if groups is None else groups
    # A group counts once in each of its classes. Weighed by size, unequal groups never reshuffle.
    rows = np.unique(units * (y.max() + 1) + y, return_index=True)[1]
    n_folds = min(n_folds, int(np.bincount(y[rows]).max()), _require_two(units))
    if n_folds < 2:
        return leave_one_out(len(y), groups)
    seed = None if rng is None else int(rng.integers(2**32))
    if groups is None:
        folds = _deal(y, n_folds, seed)
        return [_split(folds == fold) for fold in range(n_folds)]
    units = np.unique(units, return_inverse=True)[1]
    held = np.zeros((units.max() + 1, y.max() + 1))
    held[units, y] = 1
    folds = _deal_groups(held[:, held.any(axis=0)], n_folds, seed)[units]
    return [_split(folds == fold) for fold in np.unique(folds)]


def _deal(y: Ints, n_folds: int, seed: int | None) -> Ints:
    """Return each sample's fold, as ``StratifiedKFold`` would, without a second of imports."""
    shuffler = None if seed is None else np.random.RandomState(seed)
    folds, dealt = np.empty(len(y), np.int64), 0
    for first in np.sort(np.unique(y, return_index=True)[1]):
        members = np.flatnonzero(y == y[first])
        own = np.sort(np.arange(dealt, dealt := dealt + len(members)) % n_folds)
        folds[members] = own if shuffler is None else shuffler.permutation(own)
    return folds


def _deal_groups(held: Floats, n_folds: int, seed: int | None) -> Ints:
    """Return each group's fold, as ``StratifiedGroupKFold`` would. ``held`` is groups by classes.

    Each group in turn goes where it leaves the classes most evenly spread, or to a smaller fold
    that is as good.
    """
    order = np.arange(len(held))
    if seed is not None:
        np.random.RandomState(seed).shuffle(order)
    folds, totals = np.empty(len(held), np.int64), held.sum(axis=0)
    counts, placings = np.zeros((n_folds, len(totals))), np.eye(n_folds)[:, :, None]
    for group in order[np.argsort(-held[order].std(axis=1), kind="stable")]:
        costs = ((counts + placings * held[group]) / totals).std(axis=1).mean(axis=1).tolist()
        best, sizes = 0, counts.sum(axis=1).tolist()
        for fold in range(1, n_folds):
            excess = costs[fold] - costs[best]
            if excess < 0 or (excess <= 1e-8 + 1e-5 * costs[best] and sizes[fold] < sizes[best]):
                best = fold
        folds[group] = best
        counts[best] += held[group]
    return folds


def _split(tested: Bools) -> Split:
    return np.flatnonzero(~tested), np.flatnonzero(tested)


def _require_two(units: Ints) -> int:
    count = len(np.unique(units))
    if count < 2:
        raise InputError(
            "Cross-validation needs at least two samples or groups in every training set. "
            "Check the group column, or add samples."
        )
    return count
