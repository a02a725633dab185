"""Keeps genes that are rarely detected out of panels, by giving each a single value.

Among thousands of such genes, some happen to be seen in a few samples of one class only. A marker
that is off in one class is seen in most samples of another, and stays.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from genehive.contracts import Bools, Floats, Training, Transform
from genehive.errors import counted
from genehive.values import some_samples

# In a large class, a share that is surely above this will do: a marker of some tumours only.
_RARE, _ERRORS = 0.2, 3.0
_SUSPECT_BELOW = 0.7
_FEWEST_AT_A_LIMIT = 3


def has_rare_genes(training: Training) -> bool:
    some = some_samples(training.X)
    some = -some if training.values.kind == "ct" else some
    return training.values.kind != "discrete" and bool(_suspects(some, _limit(some)).any())


@dataclass(frozen=True)
class Detected(Transform):
    """The ``rare`` genes all get the ``level`` that stands for nothing detected, or else a gap."""

    stored = ("rare", "level")
    rare: Bools
    level: float | None

    @classmethod
    def fit(cls, training: Training, *, share: float) -> Self:
        X, y, some = training.X, training.y, some_samples(training.X)
        rare = _suspects(some, limit := _limit(some))
        seen = X.compress(rare, axis=1) > limit
        populations = np.zeros(len(X)) if y is None else training.outcome.populations(y)
        kept = np.zeros(seen.shape[1], bool)
        for code in np.unique(populations):
            size = np.count_nonzero(rows := populations == code)
            enough = min(share, _RARE + _ERRORS * np.sqrt(_RARE * (1 - _RARE) / size))
            kept |= np.count_nonzero(seen[rows], axis=0) >= enough * size
        rare[rare] = ~kept
        # Where nothing better is left, as in a table of mutations, these are the genes.
        rare &= np.count_nonzero(~rare) >= max(2, training.max_genes or 0)
        return cls(rare, limit if np.isfinite(limit) else None)

    def applied(self, training: Training, *, overwrite: bool) -> Training:
        X = self._levelled(training.X) if overwrite else self.transform(training.X)
        return replace(training, X=X)

    def transform(self, X: Floats) -> Floats:
        return self._levelled(X.copy()) if self.rare.any() else X

    def describe(self) -> str:
        if not (count := int(self.rare.sum())):
            return ""
        return f"Left out, as rarely detected in every class: {counted(count, 'gene')}."

    def _levelled(self, X: Floats) -> Floats:
        """Write the level into ``X`` itself."""
        X[:, self.rare] = np.nan if self.level is None else self.level
        return X


def _limit(some: Floats) -> float:
    """Return the lowest value, if it is shared as a limit of detection is."""
    least = np.fmin.reduce(some, axis=None)
    return float(least) if np.count_nonzero(some == least) >= _FEWEST_AT_A_LIMIT else -np.inf


def _suspects(some: Floats, limit: float) -> Bools:
    """Mark the genes that many of these samples lack."""
    return np.count_nonzero(some > limit, axis=0) < _SUSPECT_BELOW * len(some)
