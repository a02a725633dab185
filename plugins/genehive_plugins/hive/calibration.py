"""Reads a temperature and a panel size from the log-likelihoods of held-out samples."""

import numpy as np
from scipy.special import softmax

from genehive.contracts import Floats, Ints

# Falling, so that a tie goes to the more modest probabilities.
_TEMPERATURES = np.geomspace(1000, 1, 37)
# Once every call is right and sure, further genes only polish the Brier score.
_NEGLIGIBLE = 0.002
# Smaller panels are so often worse on real cohorts that they get no benefit of the doubt.
_FEWEST_IN_DOUBT = 5


def calibrate(likelihoods: Floats, y: Ints) -> tuple[float, Floats]:
    """Return the temperature with the best class-balanced Brier score, and each sample's loss.

    The log loss would let one mislabelled sample flatten every probability.
    """
    probabilities = softmax(likelihoods.T / _TEMPERATURES[:, None, None], axis=1)
    losses = np.square(probabilities).sum(axis=1) - 2 * probabilities[:, y, np.arange(len(y))] + 1
    best = int((losses @ _balanced(y)).argmin())
    return float(_TEMPERATURES[best]), losses[best]


def choose_size(sizes: Ints, losses: Floats, y: Ints) -> int:
    """Return which of the rising sizes is the first within a standard error of the best.

    The error is that of the difference, sample by sample. The usual unpaired one mostly measures
    how samples differ, and settles for far too few genes.
    """
    weights = _balanced(y)
    excess = losses - losses[(losses @ weights).argmin()]
    mean = excess @ weights
    error = np.sqrt(np.square(excess - mean[:, None]) @ np.square(weights))
    allowed = np.maximum(error * (sizes >= _FEWEST_IN_DOUBT), _NEGLIGIBLE)
    return int((mean <= allowed).argmax())


def _balanced(y: Ints) -> Floats:
    weights = 1 / np.bincount(y)[y]
    return weights / (weights.sum() or 1.0)
