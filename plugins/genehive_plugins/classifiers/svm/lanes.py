"""Eight numbers at a time, for numba.

The solver's rows are often a dozen numbers long. Loops over them spend their time on checks and
remainders, so rows are padded to whole ``Lanes``, which compile to the CPU's vector registers.
Wherever a function takes lanes, a plain number stands for eight copies of itself.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

from genehive.contracts import Floats

# An intrinsic is called without its first parameter, which a type checker cannot know.
intrinsic: Callable[[Any], Any] = extending.intrinsic

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_PLACES = ir.VectorType(ir.IntType(32), LANES)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _VECTOR)


def padded_zeros(*shape: int) -> Floats:
    """Make an array whose rows hold whole lanes, each within one cache line."""
    padded = (*shape[:-1], -(-shape[-1] // LANES) * LANES)
    memory = np.zeros(np.prod(padded) + LANES)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + len(memory) - LANES].reshape(padded)


def _vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if isinstance(kind, Lanes):
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _PLACES([0] * LANES))


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [_vector(context, builder, *each) for each in zip(values, signature.args, strict=True)]


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    index = cgutils.unpack_tuple(builder, values[1])
    item = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(item, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at ``array[index]``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return Lanes()(array, index), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes, starting at ``array[index]``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _vector(context, builder, values[2], signature.args[2])
        builder.store(vector, _address(context, builder, signature, values), align=8)

    return types.none(array, index, lanes), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """Eight copies of a number."""
    return Lanes()(number), lambda *arguments: _vectors(*arguments)[0]


@intrinsic
def counting(_: Any, start: Any) -> Any:
    """``start``, ``start + 1``, and so on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        steps = _VECTOR([float(step) for step in range(LANES)])
        return builder.fadd(_vectors(context, builder, signature, values)[0], steps)

    return Lanes()(start), emit


@intrinsic
def mul_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, c = _vectors(context, builder, signature, values)
        fused = ("contract", "nsz")
        return builder.fadd(builder.fmul(a, b, flags=fused), c, flags=fused)

    return Lanes()(a, b, c), emit


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``np.where(a < b, then, otherwise)``."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, then, otherwise = _vectors(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return Lanes()(a, b, then, otherwise), emit


@intrinsic
def at_largest(_: Any, keys: Any, payload: Any) -> Any:
    """``payload[keys.argmax()]``, for any one of the largest."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        for distance in (4, 2, 1):
            swap = _PLACES([place ^ distance for place in range(LANES)])
            others = [builder.shuffle_vector(each, each, swap) for each in values]
            larger = builder.fcmp_ordered(">", others[0], values[0])
            values = [builder.select(larger, *each) for each in zip(others, values, strict=True)]
        return builder.extract_element(values[1], ir.IntType(32)(0))

    return types.float64(keys, payload), emit
