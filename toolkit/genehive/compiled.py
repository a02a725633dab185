"""What compiled scorers and filters share."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain
from typing import Any, TypeVar, cast

import numba
import numpy as np

from genehive.contracts import Ints, Subset

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function with numba, cached on disk where any cache folder can be written.

    The cache does not notice edits to other files, so kernels that call each other share one.
    """
    options = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:
            return cast(Function, numba.njit(**options)(function))

    return decorate


def flatten(subsets: Sequence[Subset]) -> tuple[Ints, Ints]:
    """Return ``genes`` and ``starts``, such that subset i is ``genes[starts[i]:starts[i + 1]]``."""
    starts = [0, *accumulate(map(len, subsets))]
    return np.fromiter(chain.from_iterable(subsets), np.int64, starts[-1]), np.array(starts)
