"""A frozen map from another laboratory's panel values to the training samples'."""

from dataclasses import dataclass

import numpy as np

from genehive.contracts import Floats
from genehive.models.centroids import logs_of

# Of a logarithm that is turned back, so that nothing overflows.
_LARGEST_LOG = 200


@dataclass(frozen=True, kw_only=True)
class Adaptation:
    """On a log-like scale, each gene becomes ``(value - centre) * factor + target``.

    Parameters
    ----------
    bends, target_bends
        Intensities are taken as ``asinh(x / bend)``, there and in training. None for logarithms.
    samples, labelled, shares
        How many samples it was learned from, how many had a label, and their classes' shares.
    """

    bends: Floats | None
    centres: Floats
    factors: Floats
    targets: Floats
    target_bends: Floats | None
    samples: int
    labelled: int
    shares: Floats

    def transform(self, X: Floats) -> Floats:
        moved = (logs_of(X, self.bends) - self.centres) * self.factors + self.targets
        if self.target_bends is None:
            return moved
        return np.sinh(moved.clip(-_LARGEST_LOG, _LARGEST_LOG)) * self.target_bends
