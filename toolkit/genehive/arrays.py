"""The array types that signatures use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Truth = NDArray[Any]
"""Each sample's outcome, in the form that its kind has: class codes, say."""
