"""One scale for every kind of values."""

import numpy as np

from genehive.arrays import Floats
from genehive.values.kinds import Values


def log_like(X: Floats, values: Values) -> Floats:
    """Return values that rise by about one when expression doubles, each from itself alone."""
    if values.kind == "ct":
        return -X
    if values.is_linear:
        logs = np.maximum(X, 0.0)
        logs += 1.0
        return np.log2(logs, out=logs)
    return X if values.log_base in (None, 2.0) else X * np.log2(values.log_base or 2.0)
