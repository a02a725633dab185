"""A detection floor, for sequencing values that no longer tell how many reads they came from.

In TPM, normalised counts and their logarithms, a shallow library still misses more genes and has
noisier faint ones, and a search among thousands of genes finds them. The reads cannot be thinned,
so where the training classes differ in depth, whatever is too faint for the shallowest class
becomes one value.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genehive.contracts import Bools, Floats, Training, Transform
from genehive.values import levels_differ, some_samples, undetected

_CONFOUNDED_P = 0.01
_CONFOUNDED_ODDS = 1.1
_LEAST_TYPICAL_SHORTFALL = 0.04
_MOST_FLOORED = 0.5
_SAMPLES_EXAMINED = 32
_LEAST_Z = 2.0
_FEWEST_MISSED = 0.01


def misses_genes(training: Training) -> bool:
    """Whether some genes went undetected. The floor that arrays are often cut at does not count."""
    X, kind = training.X, training.values.kind
    if kind in ("discrete", "ct"):
        return False
    missed, by_gaps = undetected(some := some_samples(X))
    without_reads = by_gaps or kind != "intensity" or (some[missed] == 0).all()
    return bool(missed.mean() >= _FEWEST_MISSED and without_reads)


@dataclass(frozen=True)
class Floor(Transform):
    """Raises smaller values to ``level``. None means that the classes detect genes alike.

    In the ``faint`` genes, a gap stands for a gene that was not detected, and is raised too.
    """

    stored = ("level", "faint")
    level: float | None = None
    faint: Bools | None = None

    @classmethod
    def fit(cls, training: Training, *, reach: float) -> Self:
        if training.y is None or not reach:
            return cls()
        X, y = training.X, training.outcome.populations(training.y)
        missed, by_gaps = undetected(X)
        counts = missed.sum(axis=1)
        odds = (counts + 1) / (X.shape[1] - counts + 1)
        if (means := levels_differ(odds, y, _CONFOUNDED_ODDS, _CONFOUNDED_P)) is None:
            return cls()
        shallow, deep = (np.flatnonzero(y == code) for code in (means.argmax(), means.argmin()))
        rates = missed[shallow].mean(axis=0), missed[deep].mean(axis=0)
        shortfalls = rates[0] - rates[1]
        # Depth moves most genes at the edge of detection a little; markers are few, and move far.
        marginal = (np.abs(np.mean(rates, axis=0) - 0.5) < 0.4) & (shortfalls < 0.5)
        agree = np.sign(shortfalls[marginal]).sum() > _LEAST_Z * np.sqrt(marginal.sum())
        if not agree or np.median(shortfalls[marginal]) < _LEAST_TYPICAL_SHORTFALL:
            return cls()
        rows = shallow[:: 1 + len(shallow) // _SAMPLES_EXAMINED]
        seen = np.where(missed[rows], np.nan, X[rows])
        known, at_edge = (part[~np.isnan(part)] for part in (seen, seen[:, marginal]))
        # Gaps that fall on bright genes too, such as flagged spots, say nothing of depth.
        if not len(at_edge) or (by_gaps and np.mean(known < np.median(at_edge)) > 0.35):
            return cls()
        level = np.quantile(known, min(reach * rates[0].mean(), _MOST_FLOORED))
        return cls(float(level), missed.sum(axis=0) > 0 if by_gaps else None)

    def transform(self, X: Floats) -> Floats:
        if self.level is None:
            return X
        raised = np.maximum(X, self.level)
        if self.faint is not None:
            raised[np.isnan(X) & self.faint] = self.level
        return raised

    def describe(self) -> str:
        if self.level is None:
            return ""
        gaps = "" if self.faint is None else "gaps and "
        return (
            "The classes differ in how many genes were detected, as with unequal sequencing "
            f"depth, so {gaps}values below {self.level:.3g} were raised to it."
        )
