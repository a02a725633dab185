"""Class means and within-class spread, estimated as cautiously as a small cohort requires.

Variances are moderated as in Smyth (2004), but toward the median gene and with a fixed prior
weight. Every class counts equally, as it does in balanced accuracy.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from genehive.contracts import Floats, Ints

_BLOCK_CELLS, _BLOCK_GENES = 1 << 16, 4096
# A variance that is this small beside the mean square is what rounding left of none.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Sums:
    """Each class's sums and sums of squares, classes by genes, over some of the samples.

    They are measured from ``origins``, so that a constant gene is exactly zero and little cancels.
    """

    sizes: Ints
    origins: Floats
    sums: Floats
    squares: Floats

    @classmethod
    def of(cls, X: Floats, y: Ints, parts: Sequence[Ints]) -> list[Sums]:
        """Measure each part, a set of rows, in one pass and without a copy of the matrix."""
        origins = X[np.unique(y, return_index=True)[1]]
        return [cls._of_part(X, y, rows, origins) for rows in parts]

    @classmethod
    def _of_part(cls, X: Floats, y: Ints, rows: Ints, origins: Floats) -> Sums:
        sums, squares = np.zeros((2, *origins.shape))
        height = _BLOCK_CELLS // min(max(1, X.shape[1]), _BLOCK_GENES)
        for code, origin in enumerate(origins):
            members = rows[y[rows] == code]
            for left in range(0, X.shape[1], _BLOCK_GENES):
                genes = slice(left, left + _BLOCK_GENES)
                for top in range(0, len(members), height):
                    block = X[members[top : top + height], genes]
                    block -= origin[genes]
                    sums[code, genes] += np.ones(len(block)) @ block
                    squares[code, genes] += np.einsum("sg,sg->g", block, block)
        return cls(np.bincount(y[rows], minlength=len(origins)), origins, sums, squares)

    @classmethod
    def total(cls, parts: Sequence[Sums]) -> Sums:
        sizes, sums, squares = parts[0].sizes.copy(), parts[0].sums.copy(), parts[0].squares.copy()
        for part in parts[1:]:
            sizes += part.sizes
            sums += part.sums
            squares += part.squares
        return cls(sizes, parts[0].origins, sums, squares)

    def by_class(self) -> tuple[Floats, Floats]:
        """Return the mean and the plain variance of each class that is present."""
        present = slice(None) if self.sizes.all() else self.sizes > 0
        shares = 1 / self.sizes[present, None]
        shifts, squares = self.sums[present] * shares, self.squares[present] * shares
        variances = squares - shifts * shifts
        variances *= variances > _ROUNDING * squares
        return self.origins[present] + shifts, variances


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
        return cls.from_sums(Sums.of(X, y, [np.arange(len(y))])[0], y, prior)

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
