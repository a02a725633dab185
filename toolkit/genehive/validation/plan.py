"""How the samples are split for validation."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Ints, Training
from genehive.dataset import codes
from genehive.errors import InputError
from genehive.files import digest
from genehive.options import Option, resolve_options
from genehive.pipeline.folds import Split, leave_one_out, stratified_splits
from genehive.pipeline.seeds import RunStream, Seed, child_seed, generator

# A stray sample or two can neither teach a selection nor test one.
_FEWEST_ACROSS_BATCHES = 0.2

OPTIONS = (
    Option("folds", int, 5, "Outer folds, or leave-one-out", low=2, choices=("loo",)),
    Option("repeats", int, 2, "Times that the samples are split anew", low=1, high=10_000),
    Option("test_size", float, None, "Share held out in each repeat", above=0, high=0.9),
)


@dataclass(frozen=True)
class OuterFold:
    """A split, with the seed of its fit. If it leaves out a ``cohort``, its index is the code."""

    repeat: int
    index: int
    train: Ints
    test: Ints
    seed: np.random.SeedSequence
    cohort: bool = False


@dataclass(frozen=True)
class Plan:
    """Repeated stratified folds; or leave-one-out; or, with ``test_size``, repeated splits.

    Pooled cohorts are each left out instead.
    """

    folds: int | str = 5
    repeats: int = 2
    test_size: float | None = None

    def __post_init__(self) -> None:
        for name, value in resolve_options(OPTIONS, asdict(self), "validation").items():
            object.__setattr__(self, name, value)

    def describe(self) -> str:
        if self.test_size is not None:
            return f"{self.repeats} splits with {self.test_size:.0%} held out"
        return "leave-one-out" if self.folds == "loo" else f"{self.repeats} x {self.folds} folds"

    def to_dict(self, made: Sequence[OuterFold] = ()) -> dict[str, Any]:
        """The plan, described by the folds that were ``made``: small cohorts get fewer."""
        if made and made[0].cohort:
            return asdict(self) | {"description": "each cohort left out"}
        fewer = made and isinstance(self.folds, int) and self.test_size is None
        actual = replace(self, folds=max(2, 1 + max(f.index for f in made))) if fewer else self
        actual = replace(actual, repeats=len({fold.repeat for fold in made}) or self.repeats)
        return asdict(self) | {"description": actual.describe()}

    def split(self, training: Training, seed: Seed) -> list[OuterFold]:
        """Return the folds. They depend on labels, groups and seed alone, so methods share them."""
        if folds := cohort_folds(training, seed):
            return folds
        y, groups = training.strata, training.groups
        repeats: list[list[Split]] = []
        for repeat in range(self.repeats):
            rng = generator(seed, RunStream.SPLITS, repeat)
            if self.test_size is not None:
                repeats.append([_hold_out(self.test_size, y, groups, rng)])
            elif self.folds != "loo":
                repeats.append(stratified_splits(int(self.folds), y, groups, rng))
            elif repeat == 0:
                repeats.append(leave_one_out(len(y), groups))
        tests = [test for splits in repeats for _, test in splits]
        training.outcome.check_folds(training.labels, tests)
        return [
            OuterFold(
                repeat, index, train, test, child_seed(seed, RunStream.FOLD_FITS, repeat, index)
            )
            for repeat, splits in enumerate(repeats)
            for index, (train, test) in enumerate(splits)
        ]


def cohort_folds(training: Training, seed: Seed) -> list[OuterFold]:
    """Leave out each cohort whose classes the others can teach."""
    cohorts, strata = training.cohorts, training.strata
    if cohorts is None or len(np.unique(cohorts)) < 2:
        return []
    folds = []
    for code in np.unique(cohorts).tolist():
        train, test = _apart(cohorts == code, training)
        if len(np.unique(strata[train])) > 1:
            fit_seed = child_seed(seed, RunStream.COHORT_FITS, code)
            folds.append(OuterFold(0, code, train, test, fit_seed, cohort=True))
    if len({code for fold in folds for code in strata[fold.test]}) < 2:
        raise InputError(
            "The cohorts cannot test each other, as the outcome goes with the cohort: a panel "
            "would only tell the laboratories apart. Add a cohort that has every class."
        )
    return folds


def batch_folds(training: Training, names: pd.Series | None, seed: Seed) -> list[OuterFold]:
    """Leave out each of the named batches. A fold's index is its batch's code."""
    batches = codes(names)
    # A class that one batch has to itself can be neither learnt nor tested across batches.
    if batches is None or pd.Series(batches).groupby(training.strata).nunique().min() < 2:
        return []
    folds, fewest = [], len(batches) * _FEWEST_ACROSS_BATCHES
    for batch in range(int(batches.max()) + 1):
        train, test = _apart(batches == batch, training)
        if len(train) >= fewest and len(np.unique(training.strata[train])) > 1:
            folds.append(
                OuterFold(0, batch, train, test, child_seed(seed, RunStream.BATCH_FITS, batch))
            )
    return folds if sum(len(fold.test) for fold in folds) >= fewest else []


def identity_of(folds: Sequence[OuterFold], samples: pd.Index) -> str:
    """Two runs with the same one tested the same samples, in the same folds."""
    return digest([samples[fold.test].tolist() for fold in folds])[:8]


def _apart(tested: Bools, training: Training) -> Split:
    """Train on the other samples, less any that share a group with a tested one."""
    groups = training.groups
    related = tested if groups is None else np.isin(groups, groups[tested])
    return np.flatnonzero(~related), np.flatnonzero(tested)


def _hold_out(share: float, y: Ints, groups: Ints | None, rng: np.random.Generator) -> Split:
    """Hold out a share of the groups of each class, or of each mixture of classes."""
    units = np.arange(len(y)) if groups is None else groups
    strata: dict[frozenset[int], list[int]] = {}
    for unit in np.unique(units):
        strata.setdefault(frozenset(y[units == unit].tolist()), []).append(unit)
    held: list[int] = []
    for members in strata.values():
        count = min(max(1, round(share * len(members))), len(members) - 1)
        held += rng.permutation(members)[:count].tolist()
    if not held:
        return stratified_splits(2, y, groups, rng)[0]
    tested = np.isin(units, held)
    return np.flatnonzero(~tested), np.flatnonzero(tested)
