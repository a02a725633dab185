"""Shift and scale each gene. A gene that is constant in training stays constant."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genehive.contracts import Floats, Training, Transform


@dataclass(frozen=True)
class _Rescale(Transform):
    stored = ("origin", "factor", "offset")
    origin: Floats
    factor: Floats
    offset: float

    def transform(self, X: Floats) -> Floats:
        scaled = X - self.origin
        scaled *= self.factor
        scaled += self.offset
        return scaled


class MinMax(_Rescale):
    """Equation 1 of the mABC paper."""

    @classmethod
    def fit(cls, training: Training, *, lower: float, upper: float) -> Self:
        span = np.ptp(training.X, axis=0)
        return cls(training.X.min(axis=0), (upper - lower) / np.where(span, span, np.inf), lower)

    def describe(self) -> str:
        return "Each gene was scaled by its training range."


class ZScore(_Rescale):
    @classmethod
    def fit(cls, training: Training) -> Self:
        X = training.X
        return cls(X.mean(axis=0), 1 / np.where(np.ptp(X, axis=0), X.std(axis=0), np.inf), 0.0)

    def describe(self) -> str:
        return "Each gene was standardised by its training mean and standard deviation."
