"""Vectors of 32 numbers for Numba kernels.

Numba vectorises long loops, but not a few accumulators that must stay in registers across a loop. These
types map to LLVM's own vectors, which it lowers to whatever the processor has. Every operation works lane
by lane and is exactly rounded, so all processors give the same bits.

A vector of float32 takes `+ - * /`; any vector takes `<` and `<=`, which give a mask for `where`. The
right operand may be a scalar.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 32
_INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


_FLOATS, _MASK = Vector(types.float32), Vector(types.boolean)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager[vector.dtype].get_value_type(), LANES))


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    """A vector as it is, or a scalar in every lane."""
    if isinstance(given, Vector):
        return value
    blank = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(blank, context.cast(builder, value, given, vector.dtype), _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INDEX, LANES), None))


def _define(function: Any, result: Callable[[Vector], Vector], emit: Callable[..., Any]) -> None:
    """Teach Numba `function(vector, vector or scalar)`."""

    @type_callable(function)
    def infer(context: Any) -> Any:
        return lambda a, b: result(a) if isinstance(a, Vector) else None

    @lower_builtin(function, Vector, Vector)
    @lower_builtin(function, Vector, types.Number)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, other = signature.args
        return emit(builder, values[0], _spread(context, builder, values[1], other, vector))


def _compare(builder: Any, sign: str, a: Any, b: Any) -> Any:
    whole = isinstance(a.type.element, ir.IntType)
    return (builder.icmp_unsigned if whole else builder.fcmp_ordered)(sign, a, b)


def lower_of(a: Any, b: Any) -> Any:
    """The smaller value in each lane. For kernels only."""


def higher_of(a: Any, b: Any) -> Any:
    """The larger value in each lane. For kernels only."""


_define(operator.add, lambda a: a, ir.IRBuilder.fadd)
_define(operator.sub, lambda a: a, ir.IRBuilder.fsub)
_define(operator.mul, lambda a: a, ir.IRBuilder.fmul)
_define(operator.truediv, lambda a: a, ir.IRBuilder.fdiv)
_define(operator.lt, lambda _: _MASK, lambda builder, a, b: _compare(builder, "<", a, b))
_define(operator.le, lambda _: _MASK, lambda builder, a, b: _compare(builder, "<=", a, b))
_define(lower_of, lambda a: a, lambda builder, a, b: builder.select(_compare(builder, "<", a, b), a, b))
_define(higher_of, lambda a: a, lambda builder, a, b: builder.select(_compare(builder, ">", a, b), a, b))


def _address(context: Any, builder: Any, array: Any, value: Any, start: Any) -> Any:
    data = context.make_array(array)(context, builder, value).data
    return builder.bitcast(
        builder.gep(data, [start]), context.get_value_type(Vector(array.dtype)).as_pointer()
    )


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The 32 items of a contiguous array from flat position `start`. Bounds are not checked."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return Vector(array.dtype)(array, types.intp), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """A number as float32 in every lane."""
    return _FLOATS(number), lambda context, builder, _, values: _spread(
        context, builder, values[0], number, _FLOATS
    )


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Floats from `chosen` where the mask holds, else from `other`. Either may be a scalar."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sides = (_spread(context, builder, values[i], signature.args[i], _FLOATS) for i in (1, 2))
        return builder.select(values[0], *sides)

    return _FLOATS(mask, chosen, other), emit


@intrinsic
def to_floats(_: Any, vector: Any) -> Any:
    """Bytes as floats."""
    return _FLOATS(vector), lambda context, builder, _, values: builder.uitofp(
        values[0], context.get_value_type(_FLOATS)
    )


@intrinsic
def to_bytes(_: Any, vector: Any) -> Any:
    """Floats from 0 to 255, rounded down to bytes."""
    result = Vector(types.uint8)
    return result(vector), lambda context, builder, _, values: builder.fptoui(
        values[0], context.get_value_type(result)
    )


@intrinsic
def lane_of(_: Any, vector: Any, lane: Any) -> Any:
    """The number in one lane."""
    return vector.dtype(vector, types.intp), lambda _, builder, __, values: builder.extract_element(*values)


@intrinsic
def best_lane(_: Any, vector: Any) -> Any:
    """The first lane with the largest value. No value may be negative, so they order as their bits do."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.VectorType(_INDEX, LANES))
        reduce = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_INDEX, [bits.type]), f"llvm.vector.reduce.umax.v{LANES}i32"
        )
        top = _spread(context, builder, builder.call(reduce, [bits]), types.uint32, Vector(types.uint32))
        hits = builder.bitcast(builder.icmp_unsigned("==", bits, top), ir.IntType(LANES))
        return builder.cttz(hits, cgutils.true_bit)

    return types.uint32(vector), emit


def _item(context: Any, builder: Any, array: Any, value: Any, index: Any, kinds: Any) -> Any:
    shape = cgutils.unpack_tuple(builder, context.make_array(array)(context, builder, value).shape)
    position = shape[0].type(0)
    for step, kind, size in zip(cgutils.unpack_tuple(builder, index), kinds, shape[:-1], strict=True):
        position = builder.add(builder.mul(position, size), context.cast(builder, step, kind, types.intp))
    return _address(context, builder, array, value, builder.mul(position, position.type(LANES)))


@intrinsic
def get(_: Any, array: Any, *index: Any) -> Any:
    """`array[*index, :]` of a contiguous array whose last axis is the 32 lanes. Bounds are not checked."""
    kinds = types.StarArgTuple.from_types(index)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_item(context, builder, array, values[0], values[1], kinds), align=1)

    return Vector(array.dtype)(array, kinds), emit


@intrinsic
def put(_: Any, vector: Any, array: Any, *index: Any) -> Any:
    """The reverse of `get`."""
    kinds = types.StarArgTuple.from_types(index)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[0], _item(context, builder, array, values[1], values[2], kinds), align=1)
        return context.get_dummy_value()

    return types.none(Vector(array.dtype), array, kinds), emit


def _across(combine: Callable[..., Any]) -> Any:
    def typer(_: Any, vector: Any, stride: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = values[0]
            for distance in (16, 8, 4, 2, 1):
                partners = ir.Constant(
                    ir.VectorType(_INDEX, LANES), [lane ^ distance for lane in range(LANES)]
                )
                combined = combine(builder, result, builder.shuffle_vector(result, result, partners))
                wanted = builder.icmp_signed("<=", values[1], values[1].type(distance))
                result = builder.select(wanted, combined, result)
            return result

        return _FLOATS(vector, types.intp), emit

    return intrinsic(typer)


# In each lane, the sum or the largest of the lanes that are a multiple of `stride`, a power of 2, away.
sum_across = _across(ir.IRBuilder.fadd)
max_across = _across(lambda builder, a, b: builder.select(_compare(builder, ">", a, b), a, b))


@intrinsic
def rough_log(_: Any, vector: Any) -> Any:
    """The natural logarithm of positive floats, to within 0.006, from their bits."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats = values[0].type
        bits = builder.bitcast(values[0], ir.VectorType(_INDEX, LANES))
        linear = builder.fmul(
            builder.sitofp(builder.sub(bits, bits.type(127 << 23)), floats), floats(2.0**-23)
        )
        fraction = builder.fmul(
            builder.sitofp(builder.and_(bits, bits.type(2**23 - 1)), floats), floats(2.0**-23)
        )
        bulge = builder.fmul(builder.fmul(fraction, builder.fsub(floats(1.0), fraction)), floats(0.346))
        return builder.fmul(builder.fadd(linear, bulge), floats(math.log(2)))

    return _FLOATS(vector), emit
