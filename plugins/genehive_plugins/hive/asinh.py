"""The inverse hyperbolic sine, which steadies the variance of intensities (Huber et al. 2002).

It is a logarithm for bright genes and a straight line through the background, where a logarithm
would magnify noise and negative values have none.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genehive.contracts import Floats, Training, Transform
from genehive_plugins.hive.moments import positive_median

_SAMPLES_EXAMINED = 16


@dataclass(frozen=True)
class Asinh(Transform):
    """``asinh(x / bend)``. No bend means that the values are logarithms already."""

    stored = ("bend",)
    bend: float | None

    @classmethod
    def fit(cls, training: Training, *, bend: float) -> Self:
        some = training.X[:: max(1, len(training.X) // _SAMPLES_EXAMINED)]
        return cls(bend * positive_median(some) or None)

    def transform(self, X: Floats) -> Floats:
        if self.bend is None:
            return X
        scaled = X / self.bend
        return np.arcsinh(scaled, out=scaled)

    def describe(self) -> str:
        if self.bend is None:
            return ""
        return f"Values were put on a log-like scale, as asinh(x / {self.bend:.3g})."
