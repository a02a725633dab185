"""Expression values with their names, labels and groups."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Ints, Training
from genehive.outcomes import Classes, Outcome
from genehive.values import Values, recognise_values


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
        What the values are, if the user or the file has said.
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

    @cached_property
    def values(self) -> Values:
        """What the values are. Fits and models are told this, and do not guess again."""
        return recognise_values(self.X.to_numpy(np.float64), self.values_kind)

    @property
    def outcome(self) -> Outcome:
        """What a panel is to predict."""
        return Classes(tuple(self.classes), self.positive_class)

    @cached_property
    def classes(self) -> list[str]:
        """The class names, in the order of their codes."""
        return [] if self.y is None else sorted(set(self.y.dropna()))

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the values, names, labels and groups, whatever file they came from."""
        digest = hashlib.sha256(np.ascontiguousarray(self.X.to_numpy(np.float64)).data)
        for names in (self.X.index, self.X.columns, self.y, self.groups):
            digest.update(repr(None if names is None else list(map(str, names))).encode())
        return digest.hexdigest()

    def take_samples(self, keep: Bools) -> Self:
        """Keep the marked samples."""
        if keep.all():
            return self
        parts = {
            name: getattr(self, name) for name in ("X", "y", "groups", "batches", "annotations")
        }
        return replace(
            self, **{name: part[keep] for name, part in parts.items() if part is not None}
        )

    def training(self, **fields: Any) -> Training:
        """Return all the samples as arrays."""
        return Training(
            np.ascontiguousarray(self.X.to_numpy(np.float64)),
            codes(self.y),
            codes(self.groups),
            self.X.columns.to_numpy(object),
            values=self.values,
            outcome=self.outcome,
            **fields,
        )


def codes(names: pd.Series | None) -> Ints | None:
    """Number the distinct names in their sorted order."""
    return None if names is None else pd.factorize(names, sort=True)[0].astype(np.int64)
