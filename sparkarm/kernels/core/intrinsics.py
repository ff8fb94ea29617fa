"""Processor instructions that Numba has no name for. LLVM finds them on any processor."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.extending import intrinsic

LANES = 16

_INT32 = ir.IntType(32)
_VECTOR = ir.VectorType(_INT32, LANES)


def _instruction(in_python: Callable[..., Any]) -> Any:
    """Mark an intrinsic, and say what it does when nothing is compiled."""
    return (lambda _: in_python) if config.DISABLE_JIT else intrinsic


def _lanes_at(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


@_instruction(lambda word: (int(word) % 2**64).bit_count())
def count_bits(_typing: Any, word: Any) -> Any:
    """`count_bits(word)`: how many bits of a 64-bit integer are set."""
    return types.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@_instruction(lambda word: int(word & -word).bit_length() - 1)
def lowest_bit(_typing: Any, word: Any) -> Any:
    """`lowest_bit(word)`: the position of the lowest bit that is set, in a word that has one."""
    never_zero = ir.IntType(1)(1)
    return types.int64(word), lambda _, builder, _signature, args: builder.cttz(*args, never_zero)


@_instruction(lambda array, index: None)
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)`: start to load an element that will soon be read."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        to_read, keep_close, is_data = _INT32(0), _INT32(3), _INT32(1)
        builder.call(function, [address, to_read, keep_close, is_data])

    return types.void(array, types.int64), generate


def _copy_slice(source: Any, start: int, target: Any, place: int) -> None:
    target[place : place + LANES] = source[start : start + LANES]


@_instruction(_copy_slice)
def copy_lanes(_typing: Any, source: Any, start: Any, target: Any, place: Any) -> Any:
    """`copy_lanes(source, start, target, place)`: copy `LANES` 32-bit values at once."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        values = builder.load(_lanes_at(context, builder, source, *args[:2]), align=4)
        builder.store(values, _lanes_at(context, builder, target, *args[2:]), align=4)

    return types.void(source, types.int64, target, types.int64), generate


@_instruction(lambda values, start, limit: sum(values[start : start + LANES] < limit))
def count_below(_typing: Any, values: Any, start: Any, limit: Any) -> Any:
    """`count_below(values, start, limit)`: how many of `LANES` 32-bit values are below a limit."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address = _lanes_at(context, builder, values, *args[:2])
        first = builder.insert_element(_VECTOR(None), args[2], _INT32(0))
        limits = builder.shuffle_vector(first, first, _VECTOR(None))
        below = builder.icmp_signed("<", builder.load(address, align=4), limits)
        return builder.zext(
            builder.ctpop(builder.bitcast(below, ir.IntType(LANES))), ir.IntType(64)
        )

    return types.int64(values, types.int64, types.int32), generate
