"""Many arrays in one block of memory, which compiled code reaches through one record.

numba counts references to every array that a function is handed, which would double the solver's
time. A record is a bare pointer. Its ``array_field``s say where in the block their arrays are, and
compiled code indexes them as usual: with a whole number for each axis, never a negative one, and
for a single axis never a literal.
"""

import math
import operator
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable
from numpy.typing import DTypeLike, NDArray

Block = NDArray[np.void]
"""Its first item is the record. It holds no addresses, so it can be copied and pickled."""

LANES = 8
"""This many floats fill a cache line. Rows of floats are padded to whole pairs of lines."""

_WORD = ir.IntType(64)
_ITEMS: dict[types.Type, np.dtype] = {}


def array_field(item: DTypeLike, axes: int = 1) -> np.dtype:
    """The type of a field that stands for an array. ``start`` is in bytes from the field."""
    field = np.dtype([("start", "i8"), ("shape", "i8", (axes,)), ("item", item)])
    _ITEMS[numba.from_dtype(field)] = field["item"]
    return field


def make_block(record: np.dtype, **contents: Any) -> Block:
    """Fill a block's fields from numbers, arrays, and the shapes of arrays of zeros."""
    header, line = np.zeros(1, record)[0], 8 * LANES
    arrays = {name: value for name, value in contents.items() if record[name].names}
    size, starts = 0, {}
    for name, value in arrays.items():
        *rows, width = value if isinstance(value, tuple) else value.shape
        item = record[name]["item"]
        shape = header[name]["shape"] = (*rows, width + -width % (2 * LANES) * (item.kind == "f"))
        starts[name] = size
        size += -(-math.prod(shape) * item.itemsize // line) * line
    block = np.zeros((size + 2 * line) // record.itemsize + 2, record)
    block[0] = header
    first = record.itemsize + -(block.ctypes.data + record.itemsize) % line
    for name, value in contents.items():
        if name not in arrays:
            block[0][name] = value
            continue
        block[0][name]["start"] = first + starts[name] - _offset(record, name)
        if not isinstance(value, tuple):
            array_in(block, name)[..., : value.shape[-1]] = value
    return block


def array_in(block: Block, name: str) -> NDArray[Any]:
    """A view of one of the block's arrays, with its padding."""
    field, item = block[0][name], block.dtype[name]["item"]
    return np.ndarray(field["shape"], item, block, _offset(block.dtype, name) + field["start"])


def _offset(record: Any, name: str) -> int:
    return record.fields[name][1]


def address(builder: Any, signature: Any, values: Any, pointee: ir.Type) -> Any:
    """Emit a pointer to ``array[index]``, where those are the first two arguments."""
    (field, index, *_), (kind, index_kind, *_) = values, signature.args
    # Loops over a block are short. Unrolled or vectorised, they lose more on their remainders.
    builder.function.attributes.add("optsize")

    def word(place: int) -> Any:
        loaded = builder.load(
            builder.gep(builder.bitcast(field, _WORD.as_pointer()), [_WORD(place)])
        )
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        return loaded

    flat = index
    if not isinstance(index_kind, types.Integer):
        flat = builder.extract_value(index, 0)
        for axis in range(1, len(index_kind)):
            flat = builder.add(
                builder.mul(flat, word(1 + axis)), builder.extract_value(index, axis)
            )
    start = builder.gep(builder.bitcast(field, ir.IntType(8).as_pointer()), [word(0)])
    item = builder.gep(start, [builder.mul(flat, _WORD(_ITEMS[kind].itemsize))])
    return builder.bitcast(item, pointee.as_pointer())


@type_callable(operator.getitem)
def _type_of_item(_: Any) -> Any:
    return lambda array, index: numba.from_dtype(_ITEMS[array]) if array in _ITEMS else None


@type_callable(operator.setitem)
def _type_of_assignment(_: Any) -> Any:
    def typer(array: Any, index: Any, value: Any) -> Any:
        fits = array in _ITEMS and types.unliteral(value) == numba.from_dtype(_ITEMS[array])
        return types.none if fits else None

    return typer


@lower_builtin(operator.getitem, types.Record, types.Integer)
@lower_builtin(operator.getitem, types.Record, types.BaseTuple)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    item = context.get_value_type(signature.return_type)
    pointer = address(builder, signature, values, item)
    is_record = isinstance(signature.return_type, types.Record)
    return builder.bitcast(pointer, item) if is_record else builder.load(pointer)


@lower_builtin(operator.setitem, types.Record, types.Integer, types.Number)
@lower_builtin(operator.setitem, types.Record, types.BaseTuple, types.Number)
def _set_item(_: Any, builder: Any, signature: Any, values: Any) -> None:
    builder.store(values[2], address(builder, signature, values, values[2].type))
