"""Each gene's sums by class, from which means, variances and the F-test follow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genehive.arrays import Floats, Ints

# A piece of the matrix that stays in the cache, with rows long enough to be read at full speed.
_BLOCK_CELLS, _BLOCK_GENES = 1 << 16, 8192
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
    def of(cls, X: Floats, y: Ints, rows: Ints | None = None) -> Sums:
        """Measure these rows, or all. Every class code up to the highest is in ``y``."""
        return cls.of_parts(X, y, [np.arange(len(y)) if rows is None else rows])[0]

    @classmethod
    def of_parts(cls, X: Floats, y: Ints, parts: Sequence[Ints]) -> list[Sums]:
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
                    ones = np.ones(len(block))
                    sums[code, genes] += ones @ block
                    squares[code, genes] += ones @ np.square(block, out=block)
        return cls(np.bincount(y[rows], minlength=len(origins)), origins, sums, squares)

    @classmethod
    def total(cls, parts: Sequence[Sums]) -> Sums:
        sizes = parts[0].sizes.copy()
        sums = parts[0].sums.copy()
        squares = parts[0].squares.copy()
        for part in parts[1:]:
            sizes += part.sizes
            sums += part.sums
            squares += part.squares
        return cls(sizes, parts[0].origins, sums, squares)

    @classmethod
    def side_by_side(cls, strips: Sequence[Sums]) -> Sums:
        """Join the sums of some genes each, over the same samples."""
        origins = np.hstack([each.origins for each in strips])
        sums = np.hstack([each.sums for each in strips])
        squares = np.hstack([each.squares for each in strips])
        return cls(strips[0].sizes, origins, sums, squares)

    def by_class(self) -> tuple[Floats, Floats]:
        """Return the mean and the plain variance of each class that is present."""
        present = slice(None) if self.sizes.all() else self.sizes > 0
        shares = 1 / self.sizes[present, None]
        shifts, squares = self.sums[present] * shares, self.squares[present] * shares
        variances = squares - shifts * shifts
        variances *= variances > _ROUNDING * squares
        return self.origins[present] + shifts, variances

    def shares_between(self) -> Floats:
        """The share of each gene's variance that lies between classes, which ranks as F does."""
        sizes, (means, variances) = self.sizes[self.sizes > 0], self.by_class()
        means -= means[0]  # so that a constant gene is exactly zero
        middle = sizes @ means / sizes.sum()
        between = sizes @ np.square(means - middle)
        total = between + sizes @ variances
        shares = between / np.where(total > 0, total, np.inf)
        return shares.round(12)  # ties go to the earlier gene, whatever the rounding
