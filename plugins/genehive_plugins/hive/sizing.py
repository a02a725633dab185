"""Reads a panel's size from the losses of held-out samples."""

import numpy as np

from genehive.contracts import Ints, Losses

# Once every call is right and sure, further genes only polish the Brier score.
_NEGLIGIBLE = 0.002
# Smaller panels are so often worse on real cohorts that they get no benefit of the doubt.
_FEWEST_IN_DOUBT = 5


def choose_size(sizes: Ints, losses: Losses) -> int:
    """Return which of the rising sizes is the first within a standard error of the best.

    The error is that of the difference, sample by sample. The usual unpaired one mostly measures
    how samples differ, and settles for far too few genes.
    """
    by_size, weights = losses
    excess = by_size - by_size[(by_size @ weights).argmin()]
    mean = excess @ weights
    error = np.sqrt(np.square(excess - mean[:, None]) @ np.square(weights))
    allowed = np.maximum(error * (sizes >= _FEWEST_IN_DOUBT), _NEGLIGIBLE)
    return int((mean <= allowed).argmax())
