"""Makes a rule's probabilities as sure as its calls on held-out samples were right."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genehive.contracts import Floats, Ints
from genehive.models.rules import softmax
from genehive.outcomes.metrics import sample_weights

# Falling, so that a tie goes to the more modest probabilities.
_TEMPERATURES = np.geomspace(1000, 1, 37)
# Short of 1, so that the call stays the likeliest class.
_MOST_HEDGE = 0.95


@dataclass(frozen=True)
class Calibration:
    """``temperature`` divides the log-odds, and ``hedge`` is a step of the way to an even split.

    The step is for rules such as trees, whose probabilities of 0 and 1 no temperature moves.
    Neither changes a call.
    """

    temperature: float = 1.0
    hedge: float = 0.0

    @classmethod
    def fit(cls, evidence: Floats, y: Ints) -> Self:
        """Minimise the class-balanced Brier score; log loss would let one wrong label rule."""
        if not len(y):
            return cls()
        weights, n_classes = sample_weights(y), evidence.shape[1]
        stated = softmax(evidence / _TEMPERATURES[:, None, None])
        errors, toward = stated - np.eye(n_classes)[y], 1 / n_classes - stated
        slope, curve = ((toward * each).sum(axis=2) @ weights for each in (errors, toward))
        hedges = (-slope / np.maximum(curve, 1e-12)).clip(0, _MOST_HEDGE)
        losses = np.square(errors).sum(axis=2) @ weights + hedges * (2 * slope + hedges * curve)
        best = int(losses.round(12).argmin())
        return cls(float(_TEMPERATURES[best]), float(hedges[best]))

    def probabilities(self, evidence: Floats) -> Floats:
        stated = softmax(evidence / self.temperature)
        return stated + self.hedge * (1 / evidence.shape[1] - stated)
