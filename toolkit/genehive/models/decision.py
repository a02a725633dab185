"""A cut-off between two classes, which takes over a rule's calls."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genehive.contracts import Floats, Ints

# Stands for the logarithm of 0, so that sure votes can be ranked and interpolated too.
_NO_EVIDENCE = -1e6


@dataclass(frozen=True)
class Decision:
    """Calls the ``positive`` class wherever its lead in evidence reaches ``threshold``."""

    positive: int
    threshold: float

    @classmethod
    def for_sensitivity(cls, evidence: Floats, y: Ints, positive: int, target: float) -> Self:
        return cls(positive, _passed_by(target, _leads(evidence, positive)[y == positive]))

    @classmethod
    def for_specificity(cls, evidence: Floats, y: Ints, positive: int, target: float) -> Self:
        bar = -_passed_by(target, -_leads(evidence, positive)[y != positive])
        return cls(positive, float(np.nextafter(bar, np.inf)))

    def calls(self, evidence: Floats) -> Ints:
        reached = _leads(evidence, self.positive) >= self.threshold
        return np.where(reached, self.positive, 1 - self.positive)


def _leads(evidence: Floats, positive: int) -> Floats:
    finite = evidence.clip(_NO_EVIDENCE)
    return finite[:, positive] - finite[:, 1 - positive]


def _passed_by(share: float, leads: Floats) -> float:
    """A new sample falls below the k-th lowest of n others with a chance of k / (n + 1)."""
    ordered, rank = np.sort(leads), (1 - share) * (len(leads) + 1)
    if rank >= 1 or len(leads) < 3:
        return float(np.interp(rank - 1, np.arange(len(leads)), ordered))
    # Too few samples to see so far down, so the tail is taken to thin out exponentially.
    spacing = (ordered[1] - ordered[0] + 2 * (ordered[2] - ordered[1])) / 2
    return float(ordered[0] + spacing * np.log(max(rank, 1 / len(leads))))
