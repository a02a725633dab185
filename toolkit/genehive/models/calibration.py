"""Turns a rule's evidence into probabilities that came true on held-out samples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from genehive.contracts import Floats, Ints
from genehive.models.rules import softmax
from genehive.outcomes.metrics import sample_weights

# Both run from modest to bold, so that a tie goes to the more modest probabilities.
_TEMPERATURES = np.geomspace(1000, 1, 28)
_HEDGES = np.array([0.95, 0.7, 0.4, 0.2, 0.1, 0.05, 0.02, 0.01, 0])
_LEAST_PROBABILITY = 1e-12


@dataclass(frozen=True)
class Calibration:
    """Changes no call.

    Parameters
    ----------
    temperature
        Divides the log-odds.
    hedge
        A step of the way to an even split, for rules whose 0 and 1 no temperature moves.
    tilt
        The log-odds that the rule grants each class for being common, which are taken off first.
    shares
        The class shares that the probabilities assume. None leaves them as the rule has them.
    """

    temperature: float = 1.0
    hedge: float = 0.0
    tilt: Floats | float = 0.0
    shares: Floats | None = None

    @classmethod
    def fit(cls, evidence: Floats, y: Ints, shares: Floats) -> Self:
        """Minimise the log loss, both at the training ``shares`` and with the classes balanced."""
        if not len(y):
            return cls(shares=shares)
        weights, even, losses = sample_weights(y), _HEDGES[:, None] / len(shares), {}
        evidence = np.asfortranarray(evidence)  # Sums over a few classes are then far quicker.
        tilts = (np.zeros(len(shares)), np.log(shares))
        for kind, tilt in enumerate(tilts):
            for temperature in _TEMPERATURES.tolist():
                stated, kept = softmax((evidence - tilt) / temperature), 1 - _HEDGES[:, None]
                right = (kept * stated[np.arange(len(y)), y] + even).clip(_LEAST_PROBABILITY)
                as_found = right * shares[y] / (kept * (stated @ shares) + even)
                loss = -np.log(right) @ weights - np.log(as_found).mean(axis=1)
                losses[kind, temperature, float(_HEDGES[loss.argmin()])] = round(loss.min(), 12)
        kind, temperature, hedge = min(losses, key=losses.__getitem__)
        return cls(temperature, hedge, tilts[kind], shares)

    def for_population(self, shares: Floats) -> Self:
        return replace(self, shares=shares)

    def probabilities(self, evidence: Floats) -> Floats:
        stated = softmax((evidence - self.tilt) / self.temperature)
        stated += self.hedge * (1 / evidence.shape[1] - stated)
        if self.shares is None:
            return stated
        stated *= self.shares
        return stated / stated.sum(axis=1, keepdims=True)

    def lead_at(self, probability: float, positive: int) -> float:
        """Of two classes, the positive one's lead in evidence at which it has this probability."""
        pair = [positive, 1 - positive]
        balanced = np.array([probability, 1 - probability])
        balanced /= 1 if self.shares is None else self.shares[pair]
        stated = (balanced / balanced.sum() - self.hedge / 2).clip(np.finfo(float).tiny)
        logs = self.temperature * np.log(stated) + np.broadcast_to(self.tilt, 2)[pair]
        return float(logs[0] - logs[1])
