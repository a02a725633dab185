"""The three ways in which the solver's parts are compiled into a kernel."""

from numba import njit
from numba.extending import register_jitable

# Counting references to the workspace's arrays would double the solver's time, hence _nrt.
called = register_jitable(error_model="numpy", _nrt=False)
inlined = register_jitable(error_model="numpy", _nrt=False, forceinline=True)
# Merged before compiling, where a function of its own would have the solver compiled once more.
merged = njit(inline="always")
