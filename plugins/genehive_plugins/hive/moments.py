"""Class means and within-class spread, estimated as cautiously as a small cohort requires.

Variances are moderated as in Smyth (2004), but toward the median gene and with a fixed prior
weight. Every class counts equally, as it does in balanced accuracy.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from genehive.contracts import Floats, Ints
from genehive.outcomes.sums import Sums


@dataclass(frozen=True)
class Moments:
    """What the fitness and the classifier know of each gene.

    Parameters
    ----------
    means
        Classes by genes.
    spreads
        Each gene's own within-class standard deviation, or infinity if it has none.
    scales
        The same, moderated: always positive and finite.
    typical
        The median gene's variance.
    y
        Each sample's row of ``means``.
    weights
        Each sample's share in a pooled variance.
    freedom
        Samples less classes.
    """

    means: Floats
    spreads: Floats
    scales: Floats
    typical: float
    y: Ints
    weights: Floats
    freedom: int

    @classmethod
    def of(cls, X: Floats, y: Ints, prior: float) -> Moments:
        """Measure ``X``, whose class codes are ``y``, each of them present."""
        return cls.from_sums(Sums.of(X, y), y, prior)

    @classmethod
    def from_sums(cls, sums: Sums, y: Ints, prior: float) -> Moments:
        """Take the sums of the samples whose classes are ``y``. Absent classes get no row."""
        y = (np.cumsum(sums.sizes > 0) - 1)[y]
        sizes = np.bincount(y)
        pooling = (1 - 1 / sizes).sum() or 1.0
        means, by_class = sums.by_class()
        variances = by_class.sum(axis=0) / pooling
        varies, freedom = variances > 0, len(y) - len(sizes)
        typical = typical_variance(variances)
        scales = np.sqrt((freedom * variances + prior * typical) / (freedom + prior))
        spreads = np.where(varies, np.sqrt(variances), np.inf)
        return cls(means, spreads, scales, typical, y, 1 / (sizes[y] * pooling), freedom)

    def take(self, genes: Ints | slice) -> Moments:
        """Keep these genes, moderated as they were among all."""
        return replace(
            self, means=self.means[:, genes], spreads=self.spreads[genes], scales=self.scales[genes]
        )

    def residuals(self, X: Floats) -> Floats:
        """Return columns whose products with each other are within-class correlations."""
        residuals = self.means[self.y]
        np.subtract(X, residuals, out=residuals)
        residuals *= np.sqrt(self.weights)[:, None]
        residuals /= self.spreads
        return residuals

    def trust(self, prior: float) -> float:
        """Return the share of an observed correlation to believe."""
        return self.freedom / (self.freedom + prior)

    def correlations(self, X: Floats, prior: float) -> Floats:
        """Return the within-class correlations of a few genes, shrunken toward none."""
        residuals = self.residuals(X)
        correlations = self.trust(prior) * (residuals.T @ residuals)
        np.fill_diagonal(correlations, 1.0)
        return correlations


def typical_variance(variances: Floats) -> float:
    """Return the median over the genes that vary."""
    return positive_median(variances) or 1.0


def positive_median(values: Floats) -> float:
    """Return the median of the positive values, or 0. ``np.median`` takes six times as long."""
    if not len(positive := values[values > 0]):
        return 0.0
    positive.partition(middle := len(positive) // 2)
    return float(positive[middle] + positive[: len(positive) - middle].max()) / 2


def thinned(y: Ints, most: int) -> Ints:
    """Return about ``most`` rows, evenly spaced within each class, or all if there are no more."""
    codes = np.unique(y)
    share = max(2, most // len(codes)) if len(y) > most else len(y)
    members = (np.flatnonzero(y == code) for code in codes)
    return np.sort(np.concatenate([rows[:: -(-len(rows) // share)] for rows in members]))
