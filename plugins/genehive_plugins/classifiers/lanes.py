"""Eight numbers at a time, for numba.

A scorer's rows are often a dozen numbers long. Loops over them spend their time on checks and
remainders, so rows are padded to whole lanes, which compile to the CPU's vector registers.
Lanes take ``+ - * / < >`` and ``abs``, and a plain number stands for eight copies of itself.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from genehive.contracts import Floats
from genehive_plugins.classifiers.block import LANES, address

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BITS = ir.VectorType(ir.IntType(64), LANES)
_PLACES = ir.VectorType(ir.IntType(32), LANES)
_SINGLES, _PAIRS = (ir.VectorType(ir.FloatType(), count) for count in (LANES, 2 * LANES))
_FIRST = ir.IntType(32)(0)
_FUSED = ("contract", "nsz")  # a * b + c becomes one instruction


class _Register(types.Type):
    """The numba type of lanes, of the mask that comparing them gives, or of ``rows``."""

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None


_LANES, _MASK, _ROWS = _Register("Lanes"), _Register("Mask"), _Register("Rows")


@register_model(_Register)
class _RegisterModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Register) -> None:
        mask = ir.VectorType(ir.IntType(1), LANES)
        held = {_LANES: _VECTOR, _MASK: mask, _ROWS: _VECTOR.as_pointer()}
        super().__init__(manager, kind, held[kind])


def padded_zeros(*shape: int) -> Floats:
    """Make an array whose rows hold whole lanes, each within one cache line."""
    padded = (*shape[:-1], -(-shape[-1] // LANES) * LANES)
    memory = np.zeros(np.prod(padded) + LANES)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + len(memory) - LANES].reshape(padded)


def _copies(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _FIRST)
    return builder.shuffle_vector(first, first, _PLACES([0] * LANES))


@lower_cast(types.Number, _Register)
def _from_number(context: Any, builder: Any, kind: Any, _: Any, value: Any) -> Any:
    return _copies(builder, context.cast(builder, value, kind, types.float64))


def _operation(signature: Any, *builtins: Any) -> Callable[[Any], Any]:
    """Turn ``emit(builder, *values)`` into a function for kernels, or into these built-ins."""

    def define(emit: Any) -> Any:
        def generic(_: Any, given: Any, __: Any) -> Any:
            return signature if not builtins or signature.args[0] in given else None

        for function in builtins or (emit,):
            typing = type("Typing", (AbstractTemplate,), {"key": function, "generic": generic})
            infer_global(function, types.Function(typing))
            lower_builtin(function, *signature.args)(lambda _, b, __, values: emit(b, *values))
        return emit

    return define


_BINARY, _COMPARISON = _LANES(_LANES, _LANES), _MASK(_LANES, _LANES)
_operation(_BINARY, operator.add, operator.iadd)(partial(ir.IRBuilder.fadd, flags=_FUSED))
_operation(_BINARY, operator.sub, operator.isub)(partial(ir.IRBuilder.fsub, flags=_FUSED))
_operation(_BINARY, operator.mul, operator.imul)(partial(ir.IRBuilder.fmul, flags=_FUSED))
_operation(_BINARY, operator.truediv)(ir.IRBuilder.fdiv)
_operation(_LANES(_LANES), operator.neg)(ir.IRBuilder.fneg)
_operation(_COMPARISON, operator.lt)(lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_operation(_COMPARISON, operator.gt)(lambda builder, a, b: builder.fcmp_ordered(">", a, b))


@_operation(_LANES(_LANES))
def spread(builder: Any, number: Any) -> Any:
    """Eight copies of a number."""
    return number


@_operation(_LANES(_LANES))
def counting(builder: Any, start: Any) -> Any:
    """``start``, ``start + 1``, and so on."""
    return builder.fadd(start, _VECTOR([float(step) for step in range(LANES)]))


@_operation(_LANES(_MASK, _LANES, _LANES))
def where(builder: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    """As ``np.where``."""
    return builder.select(mask, then, otherwise)


@_operation(_BINARY)
def larger(builder: Any, a: Any, b: Any) -> Any:
    """As ``np.maximum``."""
    return builder.select(builder.fcmp_ordered("<", a, b), b, a)


@_operation(_LANES(_LANES), abs)
def _absolute(builder: Any, lanes: Any) -> Any:
    return larger(builder, lanes, builder.fneg(lanes))


def _reduce(builder: Any, combine: Callable[[Any, Any], Any], vector: Any) -> Any:
    for distance in (4, 2, 1):
        swap = _PLACES([place ^ distance for place in range(LANES)])
        vector = combine(vector, builder.shuffle_vector(vector, vector, swap))
    return builder.extract_element(vector, _FIRST)


@_operation(types.float64(_LANES))
def largest(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, partial(larger, builder), lanes)


@_operation(types.float64(_LANES))
def add_up(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, builder.fadd, lanes)


@_operation(_LANES(_LANES, types.int64, types.int64, types.int64))
def tagged(builder: Any, lanes: Any, mask: Any, first: Any, step: Any) -> Any:
    """Finite lanes, with ``first``, ``first + step`` and so on in the low bits of ``mask``."""
    steps = builder.mul(_copies(builder, step), _BITS(list(range(LANES))))
    kept = builder.and_(builder.bitcast(lanes, _BITS), _copies(builder, builder.not_(mask)))
    return builder.bitcast(builder.or_(kept, builder.add(_copies(builder, first), steps)), _VECTOR)


@_operation(types.int64(types.float64))
def bits_of(builder: Any, number: Any) -> Any:
    """A number's bits, to read its tag from."""
    return builder.bitcast(number, _BITS.element)


@_operation(_BINARY)
def paired(builder: Any, first: Any, second: Any) -> Any:
    """Two single-precision numbers in each lane, as in a float32 array viewed as float64."""
    order = [place // 2 + place % 2 * LANES for place in range(2 * LANES)]
    halves = (builder.fptrunc(lanes, _SINGLES) for lanes in (first, second))
    pairs = builder.shuffle_vector(*halves, ir.VectorType(_FIRST.type, 2 * LANES)(order))
    return builder.bitcast(pairs, _VECTOR)


@_operation(_LANES(_LANES, _LANES, _LANES))
def plus_paired_product(builder: Any, *pairs: Any) -> Any:
    """``total + a * b`` for ``paired`` lanes: sixteen products for the price of eight."""
    total, a, b = (builder.bitcast(lanes, _PAIRS) for lanes in pairs)
    product = builder.fmul(a, b, flags=_FUSED)
    return builder.bitcast(builder.fadd(total, product, flags=_FUSED), _VECTOR)


@_operation(types.UniTuple(_LANES, 2)(_LANES))
def unpaired(builder: Any, lanes: Any) -> Any:
    pairs = builder.bitcast(lanes, _PAIRS)
    places = (_PLACES(list(range(first, 2 * LANES, 2))) for first in (0, 1))
    halves = [builder.fpext(builder.shuffle_vector(pairs, pairs, each), _VECTOR) for each in places]
    return cgutils.pack_array(builder, halves)


def load(array: Any, index: tuple[int, ...]) -> Any:
    """The lanes that start at ``array[index]``, in a NumPy array or one of a block."""


def store(array: Any, index: tuple[int, ...], lanes: Any) -> None:
    """Write lanes, starting at ``array[index]``."""


def rows(array: Floats) -> Any:
    """A contiguous array as a list of lanes, to read and write by index while the array lives."""


type_callable(rows)(lambda _: lambda array: _ROWS if array.layout == "C" else None)
type_callable(load)(lambda _: lambda array, index: _LANES)
type_callable(store)(lambda _: lambda array, index, lanes: types.none(array, index, _LANES))


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    if isinstance(kind, types.Record):
        return address(builder, signature, values, _VECTOR)
    array = context.make_array(kind)(context, builder, values[0])
    index = cgutils.unpack_tuple(builder, values[1])
    item = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(item, _VECTOR.as_pointer())


@lower_builtin(load, types.Any, types.BaseTuple)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_pointer(context, builder, signature, values), align=8)


@lower_builtin(store, types.Any, types.BaseTuple, _Register)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], _pointer(context, builder, signature, values), align=8)


@lower_builtin(rows, types.Array)
def _rows(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.bitcast(array.data, _VECTOR.as_pointer())


@_operation(_LANES(_ROWS, types.int64), operator.getitem)
def _get_row(builder: Any, first: Any, index: Any) -> Any:
    return builder.load(builder.gep(first, [index]), align=8)


@_operation(types.none(_ROWS, types.int64, _LANES), operator.setitem)
def _set_row(builder: Any, first: Any, index: Any, lanes: Any) -> None:
    builder.store(lanes, builder.gep(first, [index]), align=8)
