"""Sums up every gene by class, in the form that the formulas take."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from genehive.compiled import kernel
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
        copies = np.ones(len(y)) if copies is None else copies
        self._samples = np.ascontiguousarray(X), y, copies
        self.counts = np.bincount(y, copies).astype(np.float64)
        totals, totals_of_squares = np.zeros((2, len(self.counts), X.shape[1]))
        _add_sums(*self._samples, totals, totals_of_squares)
        sizes = self.counts[:, None]
        mean = totals.sum(axis=0) / self.counts.sum()
        self._centre = X[0] + mean
        squares = squares_about_mean(sizes, totals, totals_of_squares)
        self.moments = self.counts, totals / sizes - mean, squares

    @cached_property
    def cuts(self) -> tuple[Floats, Floats]:
        """For each gene, the values that low ones are below and high ones above."""
        reach = level_cut(*self.moments)
        return self._centre - reach, self._centre + reach

    @cached_property
    def levels(self) -> tuple[Floats, Floats]:
        """The class sizes, and the count of samples by class, level and gene."""
        table = np.zeros((len(self.counts), LEVELS, len(self._centre)))
        _add_levels(*self._samples, *self.cuts, table)
        table[:, 1] = self.counts[:, None] - table[:, 0] - table[:, 2]
        return self.counts, table


@kernel()
def _add_sums(X: Floats, y: Ints, copies: Floats, totals: Floats, of_squares: Floats) -> None:
    for sample in range(len(X)):
        c, weight = y[sample], copies[sample]
        for gene in range(X.shape[1]):
            # Measured from the first sample, a constant gene is exactly zero and no digit is lost.
            shifted = X[sample, gene] - X[0, gene]
            totals[c, gene] += weight * shifted
            of_squares[c, gene] += weight * shifted * shifted


@kernel()
def _add_levels(
    X: Floats, y: Ints, copies: Floats, lower: Floats, upper: Floats, table: Floats
) -> None:
    for sample in range(len(X)):
        c, weight = y[sample], copies[sample]
        for gene in range(X.shape[1]):
            value = X[sample, gene]
            table[c, 0, gene] += weight * (value < lower[gene])
            table[c, 2, gene] += weight * (value > upper[gene])
