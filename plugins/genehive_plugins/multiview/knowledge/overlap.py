"""How much the rows of a sparse matrix share: GO terms, or neighbours in a network."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from genehive.compiled import kernel
from genehive_plugins.multiview.distances import Block

Compressed = tuple[NDArray[np.uint32], NDArray[np.uint32], Block]


def compressed(matrix: sparse.csr_array) -> Compressed:
    """Return the starts, sorted columns and values of the rows, in the types that kernels take."""
    matrix = matrix.tocsr().sorted_indices()
    starts, columns = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
    return starts, columns, matrix.data.astype(np.float32)


class Overlap:
    """For two rows, the sum over columns of the smaller entry. ``totals`` are the rows' sums."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.totals = matrix.sum(axis=1).astype(np.float32)
        self._rows, self._columns = compressed(matrix), compressed(matrix.T)

    def __call__(self, start: int, stop: int) -> Block:
        return _shared(self._rows, self._columns, start, stop)


@kernel()
def _shared(rows: Compressed, columns: Compressed, start: int, stop: int) -> Block:
    row_starts, held, weights = rows
    column_starts, holders, holder_weights = columns
    shared = np.zeros((stop - start, stop), np.float32)
    for row in range(start, stop):
        sums = shared[row - start]
        for entry in range(row_starts[row], row_starts[row + 1]):
            column, weight = held[entry], weights[entry]
            for other in range(column_starts[column], column_starts[column + 1]):
                if holders[other] >= stop:
                    break
                sums[holders[other]] += min(weight, holder_weights[other])
    return shared
