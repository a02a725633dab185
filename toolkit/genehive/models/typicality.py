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

# For each measure: the quantile of held-out samples that counts as usual, and how many times that
# a sample may reach. Together they withhold about 1 % of sound ones: studies/safeguards/typicality.
_USUAL_QUANTILES = (0.75, 0.9, 0.95, 0.9)
_MARGINS = np.array([1.9, 2.0, 1.39, 3.0])
_DISTANCE, _LEVEL = 0, 1
# A quantile of few samples is uncertain: with this many, margins count twice.
_FEW_SAMPLES = 4
_LEAST_USUAL_SHIFT = 0.04
STRANGE = 0.3
"""About one sound sample in ten is this far toward the bound."""

_ADAPT = "if it comes from another laboratory, platform or unit, use --adapt"
_SCALE = "it is on another scale: normalise it as the training samples were, or use --adapt"
_REASONS = np.array(
    [
        f"its panel fits no class that the model was taught: check the sample, or {_ADAPT}",
        _SCALE,
        f"its other genes are unlike the training samples': check the tissue, or {_ADAPT}",
        _SCALE,
    ],
    object,
)
_GAPS = "most of the panel's values are missing: measure the sample again"
_BLANK = "all of the panel's genes have the same value: measure the sample again"


@dataclass(frozen=True, kw_only=True)
class Typicality:
    """``usual`` and ``limits`` have an entry for each measure; one at its limit is enough.

    ``may_be_flat`` says whether a sound panel can have one value throughout.
    """

    centroids: Centroids
    profile: Profile | None
    usual: Floats
    limits: Floats
    may_be_flat: bool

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
        # An odd level counts only where it decides the call; elsewhere it is merely noted.
        odd = (excess[:, _LEVEL] > 0) & (excess[:, _DISTANCE] <= 1) & contradicted.any(axis=1)
        decides = np.zeros(len(raw), bool)
        if odd.any():
            decides[odd] = contradicted[odd, call(odd).clip(max=contradicted.shape[1] - 1)]
        excess[~decides, _LEVEL] = excess[~decides, _LEVEL].clip(max=STRANGE)
        total = np.sqrt(np.square(excess).sum(axis=1))
        reasons = np.where(total > 1, _REASONS[excess.argmax(axis=1)], "")
        if not self.may_be_flat:
            reasons[are_flat(panel)] = _BLANK
        reasons[np.isnan(panel).mean(axis=1) > 0.5] = _GAPS
        return reasons, total


def panel_measures(centroids: Centroids, X: Floats) -> Floats:
    return np.array([centroids.distances(X), centroids.levels(X)[0]])


def bounds(held_out: list[Floats]) -> tuple[Floats, Floats]:
    """Return ``usual`` and ``limits`` from each measure's values. One without any never counts."""
    usual = np.array(
        [
            np.quantile(values, share) if len(values) else 0.0
            for values, share in zip(held_out, _USUAL_QUANTILES, strict=True)
        ]
    )
    doubt = 1 + _FEW_SAMPLES / np.array([max(1, len(values)) for values in held_out])
    floored = np.where(usual > 0, np.maximum(usual, [0, 0, 0, _LEAST_USUAL_SHIFT]), 1.0)
    return floored, np.where(usual > 0, floored * _MARGINS**doubt, np.inf)


def are_flat(panel: Floats) -> Bools:
    return np.fmax.reduce(panel, axis=1) == np.fmin.reduce(panel, axis=1)
