"""How far a held-out balanced accuracy may be from the final model's on new samples.

Repeats call the same samples again, and a patient's samples are alike, so neither adds evidence:
sample sizes here count independent units. A study simulates the coverage.
"""

import numpy as np

from genehive.arrays import Floats, Ints
from genehive.outcomes.metrics import Z_95, sample_weights

# Folds share most of their training samples, and the final model is none of theirs: taken at face
# value, the samples give an interval that covers only four times in five.
EVIDENCE_PER_SAMPLE = 0.5


def effective_samples(truth: Ints, units: Ints) -> float:
    """The number of independent samples whose plain mean would be as precise (Kish)."""
    weights = np.bincount(units * (truth.max() + 1) + truth, sample_weights(truth))
    return float(1 / (weights @ weights))


def wilson_interval(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95 % score interval."""
    z2 = Z_95**2
    centre = (share + z2 / (2 * n)) / (1 + z2 / n)
    reach = Z_95 * np.sqrt(share * (1 - share) / n + z2 / (4 * n * n)) / (1 + z2 / n)
    return float(np.clip(centre - reach, 0, share)), float(np.clip(centre + reach, share, 1))


def accuracy_interval(
    estimate: float, truth: Ints, units: Ints, evidence: float = EVIDENCE_PER_SAMPLE
) -> tuple[float, float]:
    """The 95 % interval, given the class and the unit of each sample that was ever held out."""
    return wilson_interval(estimate, evidence * effective_samples(truth, units))


def difference_interval(gains: Floats, truth: Ints, units: Ints) -> tuple[float, float]:
    """The 95 % interval of a paired difference, from each sample's mean gain over the repeats."""
    weights = sample_weights(truth)
    estimate = weights @ gains
    by_unit = np.bincount(units, weights * (gains - estimate))
    reach = Z_95 * np.sqrt(by_unit @ by_unit / EVIDENCE_PER_SAMPLE)
    return float(estimate - reach), float(estimate + reach)
