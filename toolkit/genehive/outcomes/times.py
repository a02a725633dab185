"""Follow-up as an array: whether each patient had the event, and when they were last seen."""

import numpy as np
from numpy.typing import ArrayLike

from genehive.arrays import Ints, Truth

_FIELDS = np.dtype([("event", np.bool_), ("time", np.float64), ("cohort", np.int64)])


def follow_up(event: ArrayLike, time: ArrayLike, cohorts: Ints | None = None) -> Truth:
    """Return ``y`` for survival. Patients are compared only with those of their own cohort."""
    y = np.zeros(np.shape(time), _FIELDS)
    y["event"], y["time"], y["cohort"] = event, time, 0 if cohorts is None else cohorts
    return y


def cohorts_of(y: Truth) -> Ints:
    """The code of each sample's cohort. scikit-survival's arrays have none, and are one cohort."""
    return y["cohort"] if "cohort" in (y.dtype.names or ()) else np.zeros(len(y), np.int64)
