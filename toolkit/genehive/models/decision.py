"""A cut-off that takes over a rule's calls."""

from dataclasses import dataclass

import numpy as np

from genehive.contracts import Floats, Ints


@dataclass(frozen=True)
class Decision:
    """Calls the ``positive`` class of two wherever its lead in evidence reaches ``threshold``."""

    positive: int
    threshold: float

    def calls(self, evidence: Floats) -> Ints:
        other = 1 - self.positive
        lead = evidence[:, self.positive] - evidence[:, other]
        return np.where(lead >= self.threshold, self.positive, other)
