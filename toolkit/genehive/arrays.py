"""The array types that signatures use, and ways to go through a matrix."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

Truth = NDArray[Any]
"""Each sample's outcome, in the form that its kind has: class codes, say."""

# On a large cohort, fresh memory for a whole result costs more than its arithmetic.
_BLOCK_CELLS = 1 << 16
# Long enough for a row to be read at full speed.
_TILE_GENES = 2048


def indicators(codes: Ints) -> Floats:
    """Return a column of 0 and 1 for each code that occurs."""
    return np.equal.outer(codes, np.unique(codes)).astype(np.float64)


def gene_means(X: Floats) -> Floats:
    """Return each gene's mean over its known values, or 0 if it has none."""
    known = ~np.isnan(X)
    return X.sum(axis=0, where=known) / known.sum(axis=0).clip(1)


def row_blocks(X: Floats) -> Iterator[slice]:
    """Cut the rows into blocks that stay in the processor's cache."""
    height = max(1, _BLOCK_CELLS // max(1, X.shape[1]))
    return (slice(top, top + height) for top in range(0, len(X), height))


def tiles(X: Floats) -> Iterator[tuple[slice, slice]]:
    """Cut the rows and the columns, for sums over the samples. Each tile stays in the cache."""
    width = min(max(1, X.shape[1]), _TILE_GENES)
    height = _BLOCK_CELLS // width
    for left, top in product(range(0, X.shape[1], width), range(0, len(X), height)):
        yield slice(top, top + height), slice(left, left + width)


def by_blocks(function: Callable[[Floats], Floats], X: Floats, *, overwrite: bool) -> Floats:
    """Return ``function(X)``, a few rows at a time. With ``overwrite``, ``X`` may be reused.

    A function that has nothing to change returns its argument, and then nothing is copied.
    """
    if len(X) and X.size <= _BLOCK_CELLS:
        return function(X)
    result = X
    for rows in row_blocks(X):
        given = X[rows]
        block = function(given)
        if block is given and result is X:
            continue
        if result is X and not overwrite:
            result = np.empty(X.shape)
            result[: rows.start] = X[: rows.start]
        result[rows] = block
    return result
