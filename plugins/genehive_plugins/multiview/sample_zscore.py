"""The normalisation of the UMVMO-select paper."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from genehive.contracts import Floats, Training, Transform


@dataclass(frozen=True)
class SampleZScore(Transform):
    """Gives each sample mean 0 and variance 1 over its genes."""

    per_gene: ClassVar[bool] = False

    @classmethod
    def fit(cls, training: Training) -> Self:
        return cls()

    def transform(self, X: Floats) -> Floats:
        spreads = np.where(np.ptp(X, axis=1), X.std(axis=1), np.inf)
        return (X - X.mean(axis=1, keepdims=True)) / spreads[:, None]

    def describe(self) -> str:
        return "Each sample was given mean 0 and variance 1 over its genes."
