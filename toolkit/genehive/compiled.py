"""What compiled scorers and filters share."""

import hashlib
import inspect
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from genehive.contracts import Ints, Subset

Function = TypeVar("Function", bound=Callable[..., Any])

# A kernel's helpers need no cache of their own. One that does not say otherwise is inlined if
# its first caller is.
called = numba.njit(error_model="numpy", forceinline=False)
inlined = numba.njit(error_model="numpy", forceinline=True)
# Merged before compiling. A function of its own has all that it calls optimised once more.
merged = numba.njit(inline="always")


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function with numba, cached on disk where any cache folder can be written."""
    options = {"nogil": True, "error_model": "numpy", **options}

    def decorate(function: Function) -> Function:
        try:
            compiled = numba.njit(cache=True, **options)(function)
        except RuntimeError:
            return cast(Function, numba.njit(**options)(function))
        # numba watches the function's own file only, but drops an index of another version unread.
        if hasattr(compiled, "_cache"):  # which it lacks under NUMBA_DISABLE_JIT
            compiled._cache._cache_file._version += _ingredients(function.__module__)
        return cast(Function, compiled)

    return decorate


@cache
def _ingredients(start: str) -> str:
    """A digest of all that a module's kernels can have compiled into them.

    That is its source and the numbers that it imports, and likewise for the modules that it uses:
    those of its own package, and any from which it takes a compiled function.
    """
    digest, names = hashlib.sha256(Path(__file__).read_bytes()), [start]
    for name in names:
        module = import_module(name)
        source = Path(getattr(module, "__file__", None) or "")
        digest.update(source.read_bytes() if source.is_file() else b"")
        for key, value in vars(module).items():
            if isinstance(value, int | float) and key.isupper():
                digest.update(repr(value).encode())
            home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
            # Which submodules a package holds depends on what else has been imported.
            if not isinstance(home, str) or home in names or home == f"{name}.{key}":
                continue
            own = home.partition(".")[0] == start.partition(".")[0]
            if own or numba.extending.is_jitted(value):
                names.append(home)
    return digest.hexdigest()


def flatten(subsets: Sequence[Subset]) -> tuple[Ints, Ints]:
    """Return ``genes`` and ``starts``, such that subset i is ``genes[starts[i]:starts[i + 1]]``."""
    starts = [0, *accumulate(map(len, subsets))]
    return np.fromiter(chain.from_iterable(subsets), np.int64, starts[-1]), np.array(starts)
