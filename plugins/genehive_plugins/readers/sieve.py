"""Takes the short decimals out of a block of text in one compiled pass, for large files.

Up to 15 digits are a whole number that a float holds exactly, as it does their power of ten, so
one division gives the correctly rounded value (Clinger 1990). Every other cell is handed back as
text, to be read as in a small file.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from genehive.compiled import kernel
from genehive.contracts import Bools, Floats, Ints

_MOST_DIGITS = 15
_POWERS = np.array([float(10**power) for power in range(_MOST_DIGITS + 1)])
_LINE_END, _MINUS, _ZERO = b"\n-0"


def sift(
    data: bytes, rows: int, verbatim: Bools, separator: str, decimal: str | None
) -> tuple[Floats, Ints, pa.Array] | None:
    """Return the numbers, then the places and the text of the cells that are left to read.

    Those include the ``verbatim`` columns. Returns None unless every line has every column.
    """
    size = rows * len(verbatim)
    numbers = np.empty(size)
    places = np.empty(size, np.int64)
    offsets = np.empty(size + 1, np.int64)
    text = np.empty(len(data), np.uint8)
    marks = ord(separator), ord("," if decimal == "comma" else ".")
    left = _sift(np.frombuffer(data, np.uint8), verbatim, *marks, numbers, places, offsets, text)
    if left < 0:
        return None
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text[: offsets[left]])]
    return numbers, places[:left], pa.Array.from_buffers(pa.large_string(), left, buffers)


@kernel()
def _sift(
    data: NDArray[np.uint8],
    verbatim: Bools,
    separator: int,
    mark: int,
    numbers: Floats,
    places: Ints,
    offsets: Ints,
    text: NDArray[np.uint8],
) -> int:
    # No loop runs past the end: the data end in a line end, at which each of them stops.
    # Unsigned indices spare numba its check for negative ones.
    one = np.uint64(1)
    at = np.uint64(0)
    left = column = offsets[0] = 0
    for place in range(len(numbers)):
        if at == len(data):
            return -1
        start = at
        negative = data[at] == _MINUS
        at += np.uint64(negative)
        whole = digits = decimals = 0
        while _ZERO <= data[at] <= _ZERO + 9:
            whole, digits = 10 * whole + (data[at] - _ZERO), digits + 1
            at += one
        if data[at] == mark and mark != separator:
            at += one
            while _ZERO <= data[at] <= _ZERO + 9:
                whole, decimals = 10 * whole + (data[at] - _ZERO), decimals + 1
                at += one
        ended = data[at] == separator or data[at] == _LINE_END
        if ended and 0 < digits + decimals <= _MOST_DIGITS and not verbatim[column]:
            numbers[place] = whole / _POWERS[decimals] * (1 - 2 * negative)
        else:
            at, end = start, offsets[left]
            while data[at] != separator and data[at] != _LINE_END:
                text[end] = data[at]
                at, end = at + one, end + 1
            places[left], offsets[left + 1] = place, end
            left += 1
        column += 1
        if (data[at] == _LINE_END) != (column == len(verbatim)):
            return -1
        column *= column < len(verbatim)
        at += one
    return left if at == len(data) else -1
