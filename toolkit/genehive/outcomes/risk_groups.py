"""What became of the patients who were called low and high risk."""

import math
from typing import Any

import numpy as np

from genehive.arrays import Bools, Floats, Truth
from genehive.outcomes.cox import RiskSets, fit_cox
from genehive.outcomes.metrics import Z_95

_MOST_MARKS = 6
_MOST_CURVE_POINTS = 400
# An error this large on the log scale means that the likelihood has no maximum.
_UNBOUNDED_ERROR = 10.0


def round_times(horizon: float) -> Floats:
    """A few evenly spaced round times, from 0 up to ``horizon``."""
    if horizon <= 0:
        return np.zeros(1)
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(horizon / _MOST_MARKS))
    step = steps[horizon / steps <= _MOST_MARKS][0]
    return (step * np.arange(horizon // step + 1)).round(12)


def kaplan_meier(y: Truth, marks: Floats) -> dict[str, Any]:
    """The curve's corners with Greenwood's 95 % band, and the numbers at risk at the ``marks``."""
    times, place, counts = np.unique(y["time"], return_inverse=True, return_counts=True)
    events, at_risk = np.bincount(place, y["event"]), counts[::-1].cumsum()[::-1]
    # SciPy's ecdf would do, but that its band warns and is NaN wherever the curve is at 0 or 1.
    surviving = np.cumprod(1 - events / at_risk)
    error = np.sqrt(np.cumsum(events / (at_risk * (at_risk - events).clip(1))))
    inside = np.where((surviving > 0) & (surviving < 1), surviving, np.e)
    stretch = np.exp(Z_95 * error / np.log(inside))
    shown = np.unique(np.linspace(0, len(times) - 1, _MOST_CURVE_POINTS).round().astype(int))
    halved = times[surviving <= 0.5]
    return {
        "samples": len(y),
        "events": int(y["event"].sum()),
        "median": float(halved[0]) if len(halved) else None,
        "at_risk": (y["time"] >= marks[:, None]).sum(axis=1).tolist(),
        "time": times[shown].tolist(),
        "surviving": surviving[shown].tolist(),
        "low": (surviving ** (1 / stretch))[shown].tolist(),
        "high": (surviving**stretch)[shown].tolist(),
        "censored": (counts > events)[shown].tolist(),
    }


def log_rank(y: Truth, high: Bools, evidence: float = 1.0) -> dict[str, float] | None:
    """The log-rank test, within cohorts.

    ``p_value`` is the textbook's. Held-out groups depend on each other's outcomes, which makes it
    too small, so ``corrected_p_value`` counts a patient as only so much ``evidence``.
    """
    sets = RiskSets(y)
    at_risk = sets.last + 1 - sets.bounds[np.searchsorted(sets.bounds, sets.last, "right") - 1]
    members, tied = high[sets.order].astype(np.float64), sets.last + 1 - sets.first
    share = sets.sums(members)[np.searchsorted(sets.events, sets.first)] / at_risk
    variance = (share * (1 - share)) @ ((at_risk - tied) / (at_risk - 1).clip(1))
    if not variance:
        return None
    statistic = float((members[sets.events] - share).sum() ** 2 / variance)
    return {
        "statistic": statistic,
        "p_value": math.erfc(math.sqrt(statistic / 2)),
        "corrected_p_value": math.erfc(math.sqrt(statistic * evidence / 2)),
    }


def hazard_ratio(y: Truth, values: Floats, evidence: float = 1.0) -> dict[str, Any] | None:
    """The hazard ratio for one unit of ``values``, with an interval that is corrected likewise."""
    (weight,), ((information,),) = fit_cox(values[:, None], RiskSets(y))
    if information < _UNBOUNDED_ERROR**-2:
        return None
    reach = Z_95 / np.sqrt(information * evidence)
    return {
        "ratio": float(np.exp(weight)),
        "interval": np.exp([weight - reach, weight + reach]).tolist(),
    }
