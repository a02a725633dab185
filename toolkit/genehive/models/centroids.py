"""Where the training samples' panels lie, and how far a new one is from the nearest class."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from genehive.arrays import gene_means
from genehive.contracts import Bools, Floats, Ints

# The share of a gene's mean intensity below which it is mostly background.
_BEND = 0.2
# In degrees of freedom: how far a gene's variance, or a class's, is drawn toward the mean one.
_POOLED_VARIANCE = 15
# Below 2, so that many genes that are a little off weigh more than one stray value.
_POWER = 1.5
# Ordinary genes that every panel is padded with, so that a short one's distance is no wilder.
_STEADYING_GENES = 5
# In squared deviations. If its genes all move one way, a panel has no shape to tell classes by.
_CLEARLY_WORSE = 4.0
_TINY = 1e-12


@dataclass(frozen=True, kw_only=True)
class Centroids:
    """The panel's ``means`` in each class, and its ``spreads`` about them, on a log-like scale.

    Parameters
    ----------
    bends
        Intensities are taken as ``asinh(x / bend)``. None for logarithms.
    shares
        Of the training samples, by class.
    coherence
        For each class, how much correlation widens the samples along the way to that class.
    breadths
        Each class's own variance along that way, as a share of all classes'.
    level_spread
        How much the genes rise and fall together. None if preprocessing takes that out.
    """

    bends: Floats | None
    means: Floats
    spreads: Floats
    shares: Floats
    coherence: Floats
    breadths: Floats
    level_spread: float | None = None

    @classmethod
    def fit(cls, X: Floats, populations: Ints, *, linear: bool, has_level: bool) -> Self:
        bends = bends_of(X) if linear else None
        logs = logs_of(X, bends)
        logs = np.where(np.isnan(logs), gene_means(logs), logs)
        _, codes, sizes = np.unique(populations, return_inverse=True, return_counts=True)
        means = np.eye(len(sizes))[codes].T @ logs / sizes[:, None]
        residuals, freedom = logs - means[codes], max(1, len(X) - len(sizes))
        squares = np.square(residuals).sum(axis=0)
        pooled = _POOLED_VARIANCE * squares.mean() / freedom
        spreads = np.sqrt((squares + pooled) / (freedom + _POOLED_VARIANCE)) + _TINY
        levels = np.average(residuals, axis=1, weights=spreads**-2)
        ways = (means - sizes @ means / len(X)) / spreads**2
        independent = np.square(ways * spreads).sum(axis=1) + _TINY
        along = np.square(residuals @ ways.T) + _TINY
        own = np.bincount(codes, along[np.arange(len(X)), codes]) / along.mean(axis=0)
        return cls(
            bends=bends,
            means=means,
            spreads=spreads,
            shares=sizes / len(X),
            coherence=along.sum(axis=0) / freedom / independent,
            breadths=(own + _POOLED_VARIANCE) / (sizes + _POOLED_VARIANCE),
            level_spread=float(np.sqrt(levels @ levels / freedom) + _TINY) if has_level else None,
        )

    def mixed(self, shares: Floats) -> tuple[Floats, Floats]:
        """Return each gene's mean and standard deviation in a cohort with these class shares."""
        centres = shares @ self.means
        return centres, np.sqrt(self.spreads**2 + shares @ np.square(self.means - centres))

    def distances(self, X: Floats) -> Floats:
        """Return each sample's distance from its nearest class: about 1 for a typical one."""
        gaps, known = self._gaps(X)
        total = (np.abs(gaps) ** _POWER).sum(axis=2).min(axis=1) + _STEADYING_GENES
        return total / (known.sum(axis=1) + _STEADYING_GENES)

    def levels(self, X: Floats) -> tuple[Floats, Bools]:
        """Fit each sample as a class with all its genes raised or lowered alike.

        Return the size of that step in ``level_spread``, and the classes that then clearly fit
        worse than the best: a call of one of those would be the step's doing.
        """
        if not self.level_spread:
            return np.zeros(len(X)), np.zeros((len(X), len(self.means)), bool)
        gaps, known = self._gaps(X)
        way = (known / self.spreads)[:, None]
        steps = (gaps * way).sum(axis=2) / (np.square(way).sum(axis=2) + _TINY)
        misfits = np.square(gaps - steps[:, :, None] * way).sum(axis=2)
        best = np.abs(steps[np.arange(len(X)), misfits.argmin(axis=1)]) / self.level_spread
        worse = misfits - misfits.min(axis=1, keepdims=True) > _CLEARLY_WORSE
        return best, worse | (len(self.means) == 1)

    def _gaps(self, X: Floats) -> tuple[Floats, Bools]:
        """Return samples by classes by genes, in ``spreads``, and which values are known."""
        logs = logs_of(np.ascontiguousarray(X), self.bends)
        known = ~np.isnan(logs)
        return np.where(known[:, None], (logs[:, None] - self.means) / self.spreads, 0.0), known


def bends_of(X: Floats) -> Floats:
    return _BEND * gene_means(np.abs(X)) + _TINY


def logs_of(X: Floats, bends: Floats | float | None) -> Floats:
    return X if bends is None else np.arcsinh(X / bends)
