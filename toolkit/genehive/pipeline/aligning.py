"""Takes the differences between pooled cohorts out of the samples that genes are chosen on.

The rule is still fitted to the samples as they are. It will meet cohorts that nobody has aligned,
and so it must learn how much they differ.
"""

from dataclasses import replace

import numpy as np

from genehive.arrays import indicators
from genehive.contracts import Training

_ROUNDING = 1e-8


def align_cohorts(training: Training) -> Training:
    """Remove each cohort's shift in each gene.

    Shifts are fitted beside the classes' means, so that unequal shares of the classes are not taken
    for one. Cohorts that share no class therefore stay as they are.
    """
    cohorts, y = training.cohorts, training.y
    if cohorts is None or cohorts.min() == cohorts.max() or training.values.kind == "discrete":
        return training
    has_classes = y is not None and y.dtype.names is None
    in_cohort = indicators(cohorts)
    in_class = indicators(training.labels if has_classes else np.zeros_like(cohorts))
    beyond_class = in_cohort - in_class @ (in_class.T @ in_cohort / in_class.sum(axis=0)[:, None])
    beyond_class[np.abs(beyond_class) < _ROUNDING] = 0.0
    shifts = np.linalg.pinv(beyond_class, _ROUNDING) @ training.X
    moved = (in_cohort - in_cohort.mean(axis=0)) @ shifts
    return replace(training, X=np.subtract(training.X, moved, out=moved))


def beyond_covariates(training: Training) -> Training:
    """Take out of each gene what the covariates explain, for stages that look at genes alone."""
    if training.covariates is None or training.values.kind == "discrete":
        return training
    design = training.covariates - training.covariates.mean(axis=0)
    # Rounding must not make a constant gene vary.
    slopes = np.linalg.pinv(design, _ROUNDING) @ training.X * (np.ptp(training.X, axis=0) > 0)
    return replace(training, X=training.X - design @ slopes)
