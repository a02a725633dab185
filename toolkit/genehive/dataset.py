"""Expression values with their names, labels and groups."""

import hashlib
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from genehive.arrays import Bools, Ints, Truth
from genehive.contracts import Training
from genehive.outcomes import Classes, Outcome, Survival, follow_up
from genehive.values import Values, recognise_values

BY_SAMPLE = (
    "X",
    "y",
    "groups",
    "batches",
    "annotations",
    "survival",
    "covariates",
    "cohorts",
    "undetected",
)
"""The parts of a ``Dataset`` that have a row for each sample."""


@dataclass(frozen=True)
class Covariate:
    """How a clinical column becomes numbers. ``dataclasses.asdict`` gives its stored form.

    Without ``levels`` it is a number. Otherwise each level but the first has a column of 0 and 1.
    """

    name: str
    levels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "levels", tuple(self.levels))

    @property
    def columns(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels[1:]] or [self.name]


@dataclass(frozen=True)
class Asked:
    """How an outcome is read from a sheet, as options write it. ``column`` may be the event's."""

    column: str
    time_column: str | None = None
    merge: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """A cohort.

    Parameters
    ----------
    X
        Samples by genes, float64, with NaN for a missing value. Names are unique text.
    y, groups, batches
        The class, the patient (or other unit that must not be split) and the batch of each
        sample, as text, on the index of ``X``. ``y`` has None for a sample without a class.
    symbols
        A gene symbol for those columns of ``X`` that have one.
    positive_class
        Of two classes, the one that sensitivity is about.
    notes
        What was done to the file in reading it, in sentences for the user.
    annotations
        Everything else that the file and the sample sheet say about the samples, as text.
    values_kind
        What the values are, if that is settled.
    values_told
        Whether the user or the file said so, and it is no guess that was kept.
    label_name, outcome_columns
        The column that names the outcome, and all that it was read from, in any cohort.
    asked
        How the outcome was read, so that a model can read a new cohort's in the same way.
    survival
        In place of ``y``: the columns ``event`` (1 or 0) and ``time``, with NaN where unknown.
    covariates, encoding
        Clinical columns as numbers, with NaN for a gap, and how they were made.
    cohorts, cohort_values
        If several studies are pooled: the name of each sample's, and what each one's values were.
    undetected
        Marks the cells of ``X`` in which nothing was detected. They hold a stand-in for that.
    gaps
        What a blank means, if the user has said: "undetected" or "unmeasured".
    own_genes
        Columns that the user says are genes, whatever they look like.
    settled
        The annotations of which the user has said which entries they want.
    criteria
        The conditions that the samples were kept by, as options write them.
    """

    X: pd.DataFrame
    y: pd.Series | None = None
    groups: pd.Series | None = None
    batches: pd.Series | None = None
    symbols: pd.Series | None = None
    positive_class: str | None = None
    name: str = "data"
    notes: tuple[str, ...] = ()
    annotations: pd.DataFrame | None = None
    values_kind: str | None = None
    _: KW_ONLY
    values_told: bool = False
    label_name: str | None = None
    outcome_columns: tuple[str, ...] = ()
    asked: Asked | None = None
    survival: pd.DataFrame | None = None
    covariates: pd.DataFrame | None = None
    encoding: tuple[Covariate, ...] = ()
    cohorts: pd.Series | None = None
    cohort_values: Mapping[str, Values] = field(default_factory=dict)
    undetected: Bools | None = None
    gaps: str | None = None
    own_genes: tuple[str, ...] = ()
    settled: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()

    @cached_property
    def values(self) -> Values:
        """What the values are. Fits and models are told this, and do not guess again."""
        if len(set(self.cohort_values.values())) > 1:
            return Values("log")
        X, genes = self.X.to_numpy(np.float64), self.X.columns
        return recognise_values(X, self.values_kind, genes=genes, undetected=self.undetected)

    @property
    def made_logarithms(self) -> bool:
        """Whether cohorts of unlike values went through ``log_like``, as new samples then must."""
        return len({each.kind for each in self.cohort_values.values()}) > 1

    @property
    def outcome(self) -> Outcome:
        """What a panel is to predict."""
        if self.survival is not None:
            return Survival(name=self.label_name)
        return Classes(tuple(self.classes), self.positive_class, self.label_name)

    @property
    def has_outcome(self) -> bool:
        """Whether there are classes or survival times."""
        return self.y is not None or self.survival is not None

    @property
    def labelled(self) -> Bools:
        """Marks the samples whose outcome is known."""
        if self.survival is not None:
            return self.survival.notna().all(axis=1).to_numpy()
        return np.zeros(len(self.X), bool) if self.y is None else self.y.notna().to_numpy()

    @property
    def truth(self) -> Truth | None:
        """The outcome as stages take it. It means nothing for a sample that is not ``labelled``."""
        if self.survival is None:
            return codes(self.y)
        event, time = (self.survival[name].to_numpy() for name in ("event", "time"))
        return follow_up(event == 1, time, codes(self.cohorts))

    @cached_property
    def classes(self) -> list[str]:
        """The class names, in the order of their codes."""
        return [] if self.y is None else sorted(set(self.y.dropna()))

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the values, names and all that a fit is told, whatever file they came from."""
        digest = hashlib.sha256(np.ascontiguousarray(self.X.to_numpy(np.float64)).data)
        for names in (self.X.index, self.X.columns, self.y, self.groups):
            digest.update(repr(None if names is None else list(map(str, names))).encode())
        for table in (self.survival, self.covariates):
            if table is not None:
                digest.update(repr((list(table), table.to_numpy(np.float64).tolist())).encode())
        if self.cohorts is not None:
            digest.update(repr(pd.factorize(self.cohorts)[0].tolist()).encode())
        return digest.hexdigest()

    def take_samples(self, keep: Bools) -> Self:
        """Keep the marked samples."""
        if keep.all():
            return self
        parts = {name: getattr(self, name) for name in BY_SAMPLE}
        return replace(
            self, **{name: part[keep] for name, part in parts.items() if part is not None}
        )

    def take_genes(self, columns: Ints) -> Self:
        """Keep these columns. What the values are stays as it was judged from all of them."""
        undetected = None if self.undetected is None else self.undetected[:, columns]
        X = self.X.iloc[:, columns]
        return replace(self, X=X, undetected=undetected, values_kind=self.values.kind)

    def training(self, **fields: Any) -> Training:
        """Return all the samples as arrays."""
        return Training(
            np.ascontiguousarray(self.X.to_numpy(np.float64)),
            self.truth,
            codes(self.groups),
            self.X.columns.to_numpy(object),
            cohorts=codes(self.cohorts),
            covariates=None if self.covariates is None else self.covariates.to_numpy(np.float64),
            values=self.values,
            outcome=self.outcome,
            **fields,
        )


def codes(names: pd.Series | None) -> Ints | None:
    """Number the distinct names in their sorted order."""
    return None if names is None else pd.factorize(names, sort=True)[0].astype(np.int64)
