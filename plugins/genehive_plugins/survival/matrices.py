"""Products of one small matrix with eight vectors, one in each lane.

They are in single precision, which doubles their speed. A matrix is ``in_pairs``, and is followed
in memory by rows of zeros, up to a ``padded`` count. Vectors are float64, and padded too.
"""

from typing import Any

import numba
import numpy as np

from genehive.compiled import called
from genehive.contracts import Floats
from genehive_plugins.classifiers.block import LANES
from genehive_plugins.classifiers.lanes import (
    add_up,
    load,
    paired,
    plus_paired_product,
    rows,
    spread,
    store,
    unpaired,
)

Rows = Any
"""What ``lanes.rows`` returns."""

# These allocate nothing, and so need not pay for counting references to their arrays.
helper = numba.njit(error_model="numpy", _nrt=False)  # type: ignore[call-overload]


@helper
def padded(count: int) -> int:
    return count + -count % (2 * LANES)


def in_pairs(values: Floats) -> Floats:
    """Round to single precision, pad the last axis, and view as float64."""
    singles = np.zeros((*values.shape[:-1], padded.py_func(values.shape[-1])), np.float32)
    singles[..., : values.shape[-1]] = values
    return singles.view(np.float64)


@called
def aligned_zeros(shape: tuple[int, ...]) -> Floats:
    """``padded_zeros`` for compiled code, whose shape is padded already."""
    count = 1
    for length in shape:
        count *= length
    memory = np.zeros(count + LANES)
    start = -np.int64(memory.ctypes.data) // memory.itemsize % LANES
    return memory[start : start + count].reshape(shape)


@helper
def multiply(matrix: Floats, vectors: Rows, out: Rows) -> None:
    """``out = matrix @ vectors``, which spoils ``vectors``."""
    for k in range(matrix.shape[1]):
        vectors[k] = paired(vectors[2 * k], vectors[2 * k + 1])
    _paired_products(matrix, vectors, out)
    for j in range(len(matrix)):
        even, odd = unpaired(out[j])
        out[j] = even + odd


@helper
def multiply_transposed(matrix: Floats, vectors: Rows, out: Rows, spare: Rows) -> None:
    """``out = matrix.T @ vectors``."""
    for j in range(len(matrix)):
        spare[j] = paired(vectors[j], vectors[j])
    _paired_products(matrix.T, spare, out)
    for k in range(matrix.shape[1] - 1, -1, -1):
        out[2 * k], out[2 * k + 1] = unpaired(out[k])


@helper
def _paired_products(matrix: Floats, factors: Rows, out: Rows) -> None:
    """Eight rows at once keep the multipliers busy. The last of them may be padding."""
    for block in range((len(matrix) + 7) // 8):
        row = 8 * block
        a = b = c = d = e = f = g = h = spread(0.0)
        for k in range(matrix.shape[1]):
            a = plus_paired_product(a, matrix[row, k], factors[k])
            b = plus_paired_product(b, matrix[row + 1, k], factors[k])
            c = plus_paired_product(c, matrix[row + 2, k], factors[k])
            d = plus_paired_product(d, matrix[row + 3, k], factors[k])
            e = plus_paired_product(e, matrix[row + 4, k], factors[k])
            f = plus_paired_product(f, matrix[row + 5, k], factors[k])
            g = plus_paired_product(g, matrix[row + 6, k], factors[k])
            h = plus_paired_product(h, matrix[row + 7, k], factors[k])
        out[row], out[row + 1], out[row + 2], out[row + 3] = a, b, c, d
        out[row + 4], out[row + 5], out[row + 6], out[row + 7] = e, f, g, h


@helper
def weighted_products(matrix: Floats, weights: Floats, out: Floats, spare: Rows) -> None:
    """``out = (matrix * weights) @ matrix.T``. The weights are ``in_pairs`` too."""
    count = len(weights) // LANES
    for j in range(len(matrix)):
        for k in range(count):
            spare[k] = plus_paired_product(0.0, rows(matrix[j])[k], rows(weights)[k])
        for m in range(j + 1):
            total, row = spread(0.0), rows(matrix[m])
            for k in range(count):
                total = plus_paired_product(total, spare[k], row[k])
            even, odd = unpaired(total)
            out[j, m] = out[m, j] = add_up(even + odd)


@helper
def invert(matrix: Floats, factors: Floats) -> None:
    """Invert a positive definite float64 matrix with padded rows, by sweeping each column."""
    size = len(matrix)
    for j in range(size):
        pivot = 1 / matrix[j, j]
        for row in range(size):
            factors[row] = matrix[row, j]
        # So that column j becomes the inverse's by the same subtraction as the others.
        matrix[j, j] += 1
        for m in range(0, size, LANES):
            swept = pivot * load(matrix, (j, m))
            for row in range(size):
                store(matrix, (row, m), load(matrix, (row, m)) - factors[row] * swept)
            store(matrix, (j, m), swept)
        matrix[j, j] = pivot


@helper
def dot(a: Rows, b: Rows, size: int) -> Any:
    one = two = three = four = spread(0.0)  # so that no sum waits for the one before
    for i in range(0, size, 4):
        one, two = one + a[i] * b[i], two + a[i + 1] * b[i + 1]
        three, four = three + a[i + 2] * b[i + 2], four + a[i + 3] * b[i + 3]
    return (one + two) + (three + four)


@helper
def add(a: Rows, factor: Any, b: Rows, size: int) -> None:
    """``a += factor * b``."""
    for i in range(size):
        a[i] += factor * b[i]
