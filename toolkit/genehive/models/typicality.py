"""The one check of whether a sample is like the training samples, and so may have a call.

It measures the panel's distance from the nearest class and, where a file has further genes, their
flares; and the level of both, unless preprocessing takes that out. Each measure has a ``usual``
upper end among held-out training samples. What they pass those by is added up against one bound.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from genehive.contracts import Bools, Floats, Ints
from genehive.models.centroids import Centroids
from genehive.models.profile import Profile

# The quantiles that count as usual, and how many times those a sample may reach. With the rest,
# they withhold 1 to 2 % of sound samples: see studies/safeguards/typicality.py.
_HELD_OUT_DISTANCE, _OWN_DISTANCE, _DISTANCE_MARGIN = 0.6, 0.9, 1.9
_USUAL_LEVEL, _LEVEL_MARGIN, _SHIFT_MARGIN, _LEAST_USUAL_SHIFT = 0.9, 2.0, 3.0, 0.04
# Flares are close to log-normal. These are standard deviations above their mean.
_USUAL_FLARE, _FLARE_LIMIT = 1.0, 3.0
# Where further genes have a say, the panel gives up some of its share of the errors.
_SHARED = 1.1
# A bound from few samples is uncertain: with this many, margins count twice.
_FEW_SAMPLES = 4
_DISTANCE, _LEVEL, _FLARE, _SHIFT = range(4)
STRANGE = 0.3
"""About one sound sample in ten is this far toward the bound."""

_SCALE = "it is on another scale: normalise it as the model's samples were"
_REASONS = np.array(
    [
        "its panel fits no class that the model was taught: check the sample",
        _SCALE,
        "its other genes are unlike those of the model's samples: check the tissue",
        _SCALE,
    ],
    object,
)
_OR_ADAPT = ", or use --adapt if it is from another laboratory, platform or unit"
_GAPS = "most of the panel's values are missing: measure the sample again"
_BLANK = "all of the panel's genes have the same value: measure the sample again"


@dataclass(frozen=True, kw_only=True)
class Typicality:
    """``usual`` and ``limits`` have an entry for each measure; one at its limit is enough.

    A measure without a limit can make a sample strange, but withholds no call.

    ``may_be_flat`` says whether a sound panel can have one value throughout.
    """

    centroids: Centroids
    profile: Profile | None
    usual: Floats
    limits: Floats
    may_be_flat: bool
    is_adapted: bool = False

    def run(
        self, raw: Floats, panel: Floats, normalised: Floats, call: Callable[[Bools], Ints]
    ) -> tuple[np.ndarray, Floats]:
        """Return any reason to withhold each sample's call, and how far it is toward the bound.

        ``raw`` has all of the predictor's columns, and ``panel`` is cut from it. ``call`` gives
        the class that some of the samples would get, as a row of the centroids.
        """
        further = self.profile.measures(raw) if self.profile else np.zeros((len(raw), 2))
        levels, contradicted = self.centroids.levels(normalised)
        # Further genes vouch for the scale better than a panel can.
        levels[(further[:, -1] > 0) & (further[:, -1] <= self.usual[-1])] = 0
        measures = np.column_stack([self.centroids.distances(normalised), levels, further])
        excess = np.log((measures / self.usual).clip(1)) / np.log(self.limits / self.usual)
        excess[measures[:, _FLARE] > 0, _DISTANCE] /= _SHARED
        # An odd level counts only where it decides the call; elsewhere it is merely noted.
        odd = (excess[:, _LEVEL] > 0) & (excess[:, _DISTANCE] <= 1) & contradicted.any(axis=1)
        decides = np.zeros(len(raw), bool)
        if odd.any():
            decides[odd] = contradicted[odd, call(odd).clip(max=contradicted.shape[1] - 1)]
        excess[~decides, _LEVEL] = excess[~decides, _LEVEL].clip(max=STRANGE)
        total = np.sqrt(np.square(excess).sum(axis=1))
        noted = ((measures > self.usual) & np.isinf(self.limits)).any(axis=1)
        remedy = "" if self.is_adapted else _OR_ADAPT
        reasons = np.where(total > 1, _REASONS[excess.argmax(axis=1)] + remedy, "")
        if not self.may_be_flat:
            reasons[are_flat(panel)] = _BLANK
        reasons[np.isnan(panel).mean(axis=1) > 0.5] = _GAPS
        return reasons, np.maximum(total, STRANGE * noted)


def panel_measures(centroids: Centroids, X: Floats) -> Floats:
    return np.column_stack([centroids.distances(X), centroids.levels(X)[0]])


def bounds(own: Floats, held_out: Floats, further: Floats) -> tuple[Floats, Floats]:
    """Return ``usual`` and ``limits``. A measure that has no values never counts.

    ``own`` are the ``panel_measures`` of the samples that chose the panel, which are too small, and
    ``held_out`` those under the panels of inner folds, which are too varied. ``further`` are a
    profile's.
    """
    held_out = held_out if len(held_out) else own
    typical = np.quantile(held_out[:, _DISTANCE], _HELD_OUT_DISTANCE)
    distance = max(typical, np.sqrt(typical * np.quantile(own[:, _DISTANCE], _OWN_DISTANCE)))
    level = max(np.quantile(each[:, _LEVEL], _USUAL_LEVEL) for each in (own, held_out))
    usual = np.array([distance, level, 0.0, 0.0])
    margins = np.array([_DISTANCE_MARGIN, _LEVEL_MARGIN, 1.0, _SHIFT_MARGIN])
    margins **= 1 + _FEW_SAMPLES / len(own)
    if len(further) and further[:, 0].all():
        flares, shifts = np.log(further[:, 0]), further[:, 1]
        spread = flares.std(ddof=1) * (1 + _FEW_SAMPLES / len(flares))
        usual[_FLARE] = np.exp(flares.mean() + _USUAL_FLARE * spread)
        margins[_FLARE] = np.exp((_FLARE_LIMIT - _USUAL_FLARE) * spread)
        usual[_SHIFT] = shifts.any() * max(np.quantile(shifts, _USUAL_LEVEL), _LEAST_USUAL_SHIFT)
    counts = (usual > 0) & (margins > 1)
    return np.where(counts, usual, 1.0), np.where(counts, usual * margins, np.inf)


def are_flat(panel: Floats) -> Bools:
    return np.fmax.reduce(panel, axis=1) == np.fmin.reduce(panel, axis=1)
