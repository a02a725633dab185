"""The regularised incomplete beta function, which gives the F-test its p-values.

SciPy has it, but takes longer to load than a small selection takes to fit its final model.
"""

from math import lgamma

import numpy as np

from genehive.arrays import Floats

_MOST_TERMS = 10_000
_SETTLED = 1e-14


def incomplete_beta(a: float, b: float, x: Floats) -> Floats:
    """Return ``scipy.special.betainc(a, b, x)``. It is NaN unless both ``a`` and ``b`` exceed 0."""
    result = np.full(len(x), np.nan)
    if min(a, b) > 0:
        # The fraction converges quickly below about the mean; above it, symmetry serves.
        middle = (a + 1) / (a + b + 2)
        result[x < middle] = _lower_tail(a, b, x[x < middle])
        result[x >= middle] = 1 - _lower_tail(b, a, 1 - x[x >= middle])
    return result


def _lower_tail(a: float, b: float, x: Floats) -> Floats:
    """Evaluate the continued fraction from its front, by Lentz's method."""
    fraction, upper, lower = np.ones(len(x)), np.ones(len(x)), np.zeros(len(x))
    for term in range(1, _MOST_TERMS):
        half = term // 2
        factor = -(a + half) * (a + b + half) if term % 2 else half * (b - half)
        numerator = factor / ((a + term - 1) * (a + term)) * x
        upper, lower = 1 + numerator / upper, 1 / (1 + numerator * lower)
        fraction *= (change := upper * lower)
        if term % 2 and np.abs(change - 1).max(initial=0) < _SETTLED:
            break
    log_beta = lgamma(a) + lgamma(b) - lgamma(a + b)
    with np.errstate(divide="ignore"):
        return np.exp(a * np.log(x) + b * np.log1p(-x) - log_beta) / (a * fraction)
