"""The normalisation of the UMVMO-select paper."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from genehive.contracts import Floats, Training, Transform


@dataclass(frozen=True)
class SampleZScore(Transform):
    """Gives each sample mean 0 and variance 1 over its known values. Gaps stay gaps."""

    per_gene: ClassVar[bool] = False

    @classmethod
    def fit(cls, training: Training) -> Self:
        return cls()

    def transform(self, X: Floats) -> Floats:
        counts = np.count_nonzero(~np.isnan(X), axis=1).clip(1)
        # Shifted first, so that a constant sample becomes exactly 0.
        centred = X - np.fmin.reduce(X, axis=1, keepdims=True)
        for sample, count in zip(centred, counts, strict=True):
            sample -= np.nansum(sample) / count
            sample /= np.sqrt(np.nansum(sample**2) / count) or np.inf
        return centred

    def describe(self) -> str:
        return "Each sample was given mean 0 and variance 1 over its genes."
