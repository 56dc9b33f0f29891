"""Several floats as one value in numba, so that a loop can keep its sums in the processor's registers.

Every operation works lane by lane and rounds as IEEE 754 says, so results do not depend on how wide the
registers are. Offsets count elements from the start of a contiguous array, and are not checked.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

_FEATURES = os.environ.get("NUMBA_CPU_FEATURES") or binding.get_host_cpu_features().flatten()
WIDE_REGISTERS = "+avx512f" in _FEATURES
"""Whether the processor has AVX-512. It then needs more sums in flight to stay busy."""
LANES = 32 if WIDE_REGISTERS else 16
"""The floats in a vector. They fill two registers, so each number that is loaded serves two products."""
_LINE_LANES = 16  # the floats in a line of the cache
_INT = ir.IntType(32)
# Callers do not pass the first argument, which numba's own annotations would demand.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


class _Vector(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), LANES))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])


def _call(builder: Any, name: str, args: Any) -> Any:
    kind = args[0].type
    suffix = f"v{LANES}f{32 if kind.element == ir.FloatType() else 64}"
    shape = ir.FunctionType(kind, [kind] * len(args))
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.{suffix}"), args)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The elements from ``offset`` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        pointer = builder.bitcast(_address(context, builder, signature, args), kind.as_pointer())
        return builder.load(pointer, align=4, typ=kind)

    return _Vector(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Overwrite the elements from ``offset`` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = builder.bitcast(_address(context, builder, signature, args), args[2].type.as_pointer())
        builder.store(args[2], pointer, align=4)

    return types.void(array, types.intp, _Vector(array.dtype)), emit


def _in_one_register(builder: Any, pointer: Any) -> Any:
    """The same pointer, through an empty piece of assembly that the compiler cannot see into.

    Otherwise it addresses by base plus index, and on Intel processors each product becomes two operations.
    """
    return builder.asm(
        ir.FunctionType(pointer.type, [pointer.type]), "", "=r,0", [pointer], side_effect=False
    )


def _in_every_lane(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, LANES)(None))


@intrinsic
def spread(_: Any, array: Any, offset: Any) -> Any:
    """The element at ``offset``, in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _in_every_lane(builder, builder.load(_address(context, builder, signature, args)))

    return _Vector(array.dtype)(array, types.intp), emit


@extending.intrinsic(prefer_literal=True)
def _zero_rows(_: Any, array: Any, count: Any) -> Any:
    """A tuple of ``count`` zero vectors of the array's type. ``count`` must be a constant."""
    rows = types.UniTuple(_Vector(array.dtype), count.literal_value)
    return rows(array, count), lambda context, *_: context.get_constant_null(rows)


zero_rows: Callable[..., Any] = _zero_rows


@intrinsic
def load_rows(_: Any, array: Any, offset: Any, like: Any) -> Any:
    """As many vectors as the tuple ``like`` has, from ``offset`` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(like.dtype)
        first = builder.bitcast(_address(context, builder, signature, args), kind.as_pointer())
        places = [builder.gep(first, [_INT(row)]) for row in range(len(like))]
        return context.make_tuple(builder, like, [builder.load(place, align=4, typ=kind) for place in places])

    return like(array, types.intp, like), emit


@intrinsic
def add_outer(_: Any, array: Any, offset: Any, stride: Any, lanes: Any, sums: Any) -> Any:
    """The tuple ``sums``, with ``array[offset + i * stride] * lanes`` added to its vector ``i``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place, added = _in_one_register(builder, _address(context, builder, signature, args)), []
        for before in cgutils.unpack_tuple(builder, args[4]):
            added.append(
                _call(builder, "fmuladd", [_in_every_lane(builder, builder.load(place)), args[3], before])
            )
            place = builder.gep(place, [args[2]])
        return context.make_tuple(builder, sums, added)

    return sums(array, types.intp, types.intp, lanes, sums), emit


@intrinsic
def total(_: Any, a: Any) -> Any:
    """The sum of the lanes, taken by adding one half of them to the other until one is left."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        while (half := value.type.count // 2) > 0:
            low, high = (
                builder.shuffle_vector(value, value, ir.VectorType(_INT, half)(list(range(at, at + half))))
                for at in (0, half)
            )
            value = builder.fadd(low, high)
        return builder.extract_element(value, _INT(0))

    return a.dtype(a), emit


@intrinsic
def add_scaled(_: Any, scale: Any, rows: Any, sums: Any) -> Any:
    """The tuple ``sums``, with ``scale * rows[i]`` added to its vector ``i``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(*(cgutils.unpack_tuple(builder, each) for each in args[1:]), strict=True)
        return context.make_tuple(
            builder, sums, [_call(builder, "fmuladd", [args[0], *pair]) for pair in pairs]
        )

    return sums(scale, rows, sums), emit


def _prefetcher(level: int) -> Callable[..., Any]:
    """A function that asks for the vector at ``offset`` ahead of its use. It may lie past the array."""

    @intrinsic
    def fetch(_: Any, array: Any, offset: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            first = _address(context, builder, signature, args)
            shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
            function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
            for lane in range(0, LANES, _LINE_LANES):
                pointer = builder.bitcast(builder.gep(first, [_INT(lane)]), cgutils.voidptr_t)
                builder.call(function, [pointer, _INT(0), _INT(4 - level), _INT(1)])  # to read, as data

        return types.void(array, types.intp), emit

    return fetch


prefetch, prefetch_soon = _prefetcher(level=2), _prefetcher(level=1)
"""Into the second and the first level of the cache."""


@intrinsic
def any_nonzero(_: Any, a: Any) -> Any:
    """Whether some lane is not 0. NaN is not 0."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered("!=", args[0], args[0].type(None)), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(a), emit


@intrinsic
def zeros(_: Any, array: Any) -> Any:
    """Zeros of the array's type."""
    return _Vector(array.dtype)(array), lambda context, _, kind, __: context.get_constant_null(
        kind.return_type
    )


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, rounded once where the processor can."""
    return a(a, a, a), lambda _, builder, __, args: _call(builder, "fmuladd", args)


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    """The square root."""
    return a(a), lambda _, builder, __, args: _call(builder, "sqrt", args)


@intrinsic
def gate(_: Any, value: Any, sign: Any) -> Any:
    """0 where ``sign`` is at most 0, and ``value`` elsewhere. So ``gate(a, a)`` is a ReLU that keeps NaN."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = args[0].type(None)
        return builder.select(builder.fcmp_ordered("<=", args[1], zero), zero, args[0])

    return value(value, value), emit


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda _, builder, __, args: getattr(builder, instruction)(*args)

    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, _Vector) and a == b else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
