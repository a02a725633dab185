"""Sums up every gene by class, in the form that the formulas take."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from genehive.contracts import Bools, Floats, Ints
from genehive_plugins.prefilters.formulas import LEVELS, level_cut, squares_about_mean

_BLOCK_VALUES = 50_000
_FEWEST_IN_BLOCK = 128


def gene_blocks(X: Floats) -> Iterator[slice]:
    """Cut the columns into blocks small enough to stay in the processor's cache."""
    width = max(_BLOCK_VALUES // len(X), _FEWEST_IN_BLOCK)
    return (slice(start, start + width) for start in range(0, X.shape[1], width))


def memberships(y: Ints) -> Bools:
    """Return a row for each class, true at its samples."""
    return y == np.arange(y.max() + 1)[:, None]


class Summary:
    """Class sizes, means, sums of squares and level counts. Row i counts ``copies[i]`` times."""

    def __init__(self, X: Floats, y: Ints, copies: Floats | None = None) -> None:
        self._X = X
        self._weights = memberships(y) * (1.0 if copies is None else copies)
        self.counts = self._weights.sum(axis=1)
        totals, totals_of_squares = np.empty((2, len(self.counts), X.shape[1]))
        for block in gene_blocks(X):
            # Measured from the first sample, a constant gene is exactly zero and no digit is lost.
            shifted = X[:, block] - X[0, block]
            totals[:, block] = self._weights @ shifted
            totals_of_squares[:, block] = self._weights @ np.square(shifted, out=shifted)
        sizes = self.counts[:, None]
        mean = totals.sum(axis=0) / self.counts.sum()
        self._centre = X[0] + mean
        squares = squares_about_mean(sizes, totals, totals_of_squares)
        self.moments = self.counts, totals / sizes - mean, squares

    def low_and_high(self) -> tuple[Bools, Bools]:
        """Say which values are at the lowest of the three levels, and which at the highest."""
        cut = level_cut(*self.moments)
        return np.less(self._X, self._centre - cut), np.greater(self._X, self._centre + cut)

    @cached_property
    def levels(self) -> tuple[Floats, Floats]:
        """The class sizes, and the count of samples by class, level and gene."""
        low, high = self.low_and_high()
        weights = self._weights.astype(np.float32)
        table = np.empty((len(self.counts), LEVELS, self._X.shape[1]))
        for block in gene_blocks(self._X):
            table[:, 0, block] = weights @ low[:, block].astype(np.float32)
            table[:, 2, block] = weights @ high[:, block].astype(np.float32)
        table[:, 1] = self.counts[:, None] - table[:, 0] - table[:, 2]
        return self.counts, table
