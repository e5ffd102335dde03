"""Compiled forms of the few helpers whose Python definitions Numba cannot make fast.

The definitions in `neurosim.kernels` and `primitives` say what each does, and run in a debugger.
"""

import functools
import platform
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic

from neurosim import kernels
from neurosim.compiler import primitives, processor

intrinsic: Any = numba_intrinsic  # its wrappers drop the first argument, which types cannot say

BYTE, HALF_WORD, WORD, REAL = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()
BYTES, HALF_WORDS, REALS = (ir.VectorType(kind, 8) for kind in (BYTE, HALF_WORD, REAL))
WIDTH = 16 if processor.has_wide_vectors() else 8


class _Call:
    """What an intrinsic's code generator gets, with the steps that several of them share."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.context, self.builder, self.kinds, self.values = (
            context,
            builder,
            signature.args,
            arguments,
        )

    def element(self, argument: int, index: Any, kind: Any = None) -> Any:
        """Point at an element of an array argument, or at a vector that starts there."""
        array = self.context.make_array(self.kinds[argument])
        pointer = self.builder.gep(
            array(self.context, self.builder, self.values[argument]).data, [index]
        )
        return self.builder.bitcast(pointer, kind.as_pointer()) if kind else pointer

    def repeated(self, number: Any, width: int) -> Any:
        first = number if number.type == REAL else self.builder.trunc(number, HALF_WORD)
        kind = ir.VectorType(first.type, width)
        vector = self.builder.insert_element(kind(None), first, WORD(0))
        return self.builder.shuffle_vector(vector, vector, _numbers([0] * width))

    def vector(self, argument: int, index: Any, count: Any, width: int) -> Any:
        """Load `width` float32 values, with 0 in place of all but the first `count`."""
        kind = ir.VectorType(REAL, width)
        loaded = self.builder.load(self.element(argument, index, kind), align=4)
        inside = self.builder.icmp_signed("<", _numbers(range(width)), self.repeated(count, width))
        return self.builder.select(inside, loaded, kind(None))

    def llvm(self, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
        kind = ir.FunctionType(result, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments, **flags)


def _numbers(values: Iterable[int]) -> Any:
    return ir.VectorType(HALF_WORD, len(values := list(values)))(values)


def _generator(emit: Any) -> Any:
    return lambda context, builder, signature, arguments: emit(
        _Call(context, builder, signature, arguments), builder, *arguments
    )


@intrinsic
def _call(typing: Any, table: Any, row: Any) -> Any:
    def emit(call: _Call, builder: Any, _: Any, row: Any) -> Any:
        first = builder.shl(row, WORD(1))
        address, frame = (
            builder.load(call.element(0, builder.add(first, WORD(i)))) for i in (0, 1)
        )
        return builder.call(
            builder.inttoptr(address, ir.FunctionType(WORD, [WORD]).as_pointer()), [frame]
        )

    return types.int64(table, types.int64), _generator(emit)


@intrinsic
def _where(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    kind = typing.unify_types(if_true, if_false)
    return kind(types.boolean, kind, kind), lambda _, builder, __, values: builder.select(*values)


@intrinsic
def _peak(typing: Any, so_far: Any, value: Any) -> Any:
    def emit(call: _Call, _: Any, *pair: Any) -> Any:
        return call.llvm("maxnum.f32", REAL, *pair, fastmath=["nnan", "nsz"])

    return types.float32(types.float32, types.float32), _generator(emit)


@intrinsic
def _prefetch(typing: Any, values: Any, first: Any, end: Any) -> Any:
    def emit(call: _Call, builder: Any, _: Any, first: Any, end: Any) -> Any:
        line = WORD(64 * 8 // values.dtype.bitwidth)
        with cgutils.for_range_slice(builder, first, end, line) as (index, _):
            to_second_cache = HALF_WORD(0), HALF_WORD(2), HALF_WORD(1)
            call.llvm("prefetch.p0", ir.VoidType(), call.element(0, index, BYTE), *to_second_cache)
        return call.context.get_dummy_value()

    return types.none(values, types.int64, types.int64), _generator(emit)


@intrinsic
def _atomic_read(typing: Any, words: Any, index: Any) -> Any:
    def emit(call: _Call, builder: Any, _: Any, index: Any) -> Any:
        return builder.load_atomic(call.element(0, index), "seq_cst", 8)

    return types.int64(words, types.int64), _generator(emit)


def _atomic_update(operation: str) -> Any:
    def emit(call: _Call, builder: Any, _: Any, index: Any, value: Any) -> Any:
        return builder.atomic_rmw(operation, call.element(0, index), value, "seq_cst")

    def update(typing: Any, words: Any, index: Any, value: Any) -> Any:
        return types.int64(words, types.int64, types.int64), _generator(emit)

    return intrinsic(update)


def _control_register(call: _Call, instruction: str, value: Any) -> Any:
    """Load or store x86's MXCSR. Other CPUs handle denormal numbers at full speed."""
    slot = cgutils.alloca_once_value(call.builder, value)
    if platform.machine().lower() in ("x86_64", "amd64"):
        call.llvm(f"x86.sse.{instruction}", ir.VoidType(), slot)
    return call.builder.load(slot)


@intrinsic
def _flush_denormals(typing: Any) -> Any:
    def emit(call: _Call, builder: Any) -> Any:
        before = _control_register(call, "stmxcsr", HALF_WORD(0))
        _control_register(call, "ldmxcsr", builder.or_(before, HALF_WORD(0x8040)))
        return before

    return types.int32(), _generator(emit)


@intrinsic
def _restore_denormals(typing: Any, setting: Any) -> Any:
    return types.int32(types.int32), _generator(
        lambda call, _, setting: _control_register(call, "ldmxcsr", setting)
    )


_SET_BITS = np.array(
    [np.argsort([not mask >> bit & 1 for bit in range(8)], stable=True) for mask in range(256)],
    np.uint8,
).tobytes()
"""For each byte, the places of its set bits, then filler."""


@intrinsic
def _list_some(typing: Any, values: Any, first: Any, left: Any, positions: Any, count: Any) -> Any:
    """Append the places of the non-zero ones among a vector of values, with no branch."""

    def emit(call: _Call, builder: Any, _: Any, first: Any, left: Any, __: Any, count: Any) -> Any:
        loaded = call.vector(0, first, left, WIDTH)
        found = builder.fcmp_unordered("!=", loaded, loaded.type(None))
        mask = builder.zext(builder.bitcast(found, ir.IntType(WIDTH)), WORD)
        if WIDTH == 16:
            every = builder.add(_numbers(range(16)), call.repeated(first, 16))
            places = call.llvm("x86.avx512.mask.compress.v16i32", every.type, every, every, found)
        else:
            table = call.context.insert_const_bytes(builder.module, _SET_BITS, "set_bits")
            row = builder.gep(builder.bitcast(table, BYTES.as_pointer()), [mask])
            offsets = builder.zext(builder.load(row, align=1), HALF_WORDS)
            places = builder.add(offsets, call.repeated(first, 8))
        builder.store(places, call.element(3, count, places.type), align=4)
        return builder.add(count, builder.ctpop(mask))

    return types.int64(values, types.int64, types.int64, positions, types.int64), _generator(emit)


def _sum(call: _Call, count: Any, starts: dict[int, Any]) -> Any:
    """Add up the products of some arrays' elements in 16 running sums, and then those by halves."""
    builder, width = call.builder, kernels.LANES
    slot = cgutils.alloca_once_value(builder, ir.VectorType(REAL, width)([-0.0] * width))

    def add(offset: Any, left: Any) -> None:
        terms = (call.vector(n, builder.add(at, offset), left, width) for n, at in starts.items())
        builder.store(builder.fadd(builder.load(slot), functools.reduce(builder.fmul, terms)), slot)

    last = builder.and_(
        call.llvm("smax.i64", WORD, builder.sub(count, WORD(1)), WORD(0)), WORD(-16)
    )
    with cgutils.for_range_slice(builder, WORD(0), last, WORD(width)) as (offset, _):
        add(offset, WORD(width))
    add(last, builder.sub(count, last))
    sums = builder.load(slot)
    for half in (8, 4, 2, 1):
        picks = _numbers(range(half)), _numbers(range(half, 2 * half))
        sums = builder.fadd(*(builder.shuffle_vector(sums, sums, pick) for pick in picks))
    return builder.extract_element(sums, WORD(0))


@intrinsic
def _sum_from(typing: Any, values: Any, first: Any, count: Any) -> Any:
    signature = types.float32(values, types.int64, types.int64)
    assert values.dtype == types.float32
    return signature, _generator(lambda call, _, __, first, count: _sum(call, count, {0: first}))


@intrinsic
def _dot(typing: Any, values: Any, weights: Any, first: Any, count: Any) -> Any:
    def emit(call: _Call, *arguments: Any) -> Any:
        return _sum(call, arguments[-1], {0: WORD(0), 1: arguments[-2]})

    assert values.dtype == weights.dtype == types.float32
    return types.float32(values, weights, types.int64, types.int64), _generator(emit)


def _picked(builder: Any, vector: Any, places: Any) -> Any:
    """LLVM makes this one shuffle."""
    result = ir.VectorType(REAL, places.type.count)(None)
    for lane in map(HALF_WORD, range(places.type.count)):
        value = builder.extract_element(vector, builder.extract_element(places, lane))
        result = builder.insert_element(result, value, lane)
    return result


@intrinsic
def _short_means(typing: Any, values: Any, size: Any, results: Any, first: Any, last: Any) -> Any:
    """Average a vector's worth of runs of up to eight values, adding neighbours three times."""

    def emit(call: _Call, builder: Any, _: Any, size: Any, __: Any, first: Any, last: Any) -> Any:
        halves = []
        for start in range(0, WIDTH, 8):
            runs = (builder.add(first, WORD(start + i)) for i in range(8))
            runs = (call.llvm("smin.i64", WORD, run, last) for run in runs)
            rows = [call.vector(0, builder.mul(run, size), size, 8) for run in runs]
            in_halves = [0, 2, 8, 10, 4, 6, 12, 14], 1
            for lanes, gap in (in_halves, in_halves, ([0, 1, 2, 3, 8, 9, 10, 11], 4)):
                picks = _numbers(lanes), _numbers(lane + gap for lane in lanes)
                rows = [
                    builder.fadd(*(builder.shuffle_vector(left, right, pick) for pick in picks))
                    for left, right in zip(rows[::2], rows[1::2], strict=True)
                ]
            halves += rows
        sums = builder.shuffle_vector(halves[0], halves[-1], _numbers(range(WIDTH)))
        share = call.repeated(builder.fdiv(REAL(1), builder.sitofp(size, REAL)), WIDTH)
        builder.store(builder.fmul(sums, share), call.element(2, first, sums.type), align=4)
        return first

    return types.int64(values, types.int64, results, types.int64, types.int64), _generator(emit)


@intrinsic
def _repeat_some(
    typing: Any, values: Any, start: Any, skip: Any, times: Any, results: Any, first: Any
) -> Any:
    """Fill a vector of results from `values[start:]`, each so many times, less the first `skip`."""

    def emit(
        call: _Call, builder: Any, _: Any, start: Any, skip: Any, times: Any, *rest: Any
    ) -> Any:
        kind = ir.VectorType(REAL, WIDTH)
        middles = builder.fadd(
            kind([n + 0.5 for n in range(WIDTH)]), call.repeated(builder.sitofp(skip, REAL), WIDTH)
        )
        share = call.repeated(builder.fdiv(REAL(1), builder.sitofp(times, REAL)), WIDTH)
        places = builder.fptosi(builder.fmul(middles, share), ir.VectorType(HALF_WORD, WIDTH))
        places = builder.and_(places, _numbers([WIDTH - 1] * WIDTH))
        loaded = builder.load(call.element(0, start, kind), align=4)
        builder.store(_picked(builder, loaded, places), call.element(4, rest[-1], kind), align=4)
        return start

    numbers = [types.int64] * 3
    return types.int64(values, *numbers, results, types.int64), _generator(emit)


def _lanes(count: int) -> range:
    return range((count + (WIDTH - 1)) & -WIDTH)


def _total(values: Any, nth: int, size: int) -> float:
    return _sum_from(values, kernels.row(nth, size), size)


def _list_nonzero(values: Any, positions: Any) -> int:
    count = 0
    for first in range(0, len(values), WIDTH):
        count = _list_some(values, first, len(values) - first, positions, count)
    return count


def _means(values: Any, size: int, results: Any) -> None:
    for first in range(0, len(results) if size <= 8 else 0, WIDTH):
        _short_means(values, size, results, first, len(results) - 1)
    for nth in range(len(results) if size > 8 else 0):
        results[nth] = kernels.mean(values, nth, size)


def _repeat(values: Any, times: int, results: Any) -> None:
    if times >= 4 * WIDTH:
        for nth in range(len(values)):
            for j in kernels.lanes(times):  # the next run overwrites what runs over
                results[nth * times + j] = values[nth]
        return
    for first in range(0, len(results), WIDTH):
        # A load that starts where the last store did need not wait for it.
        start = np.int64(np.uint32(first) // np.uint32(times)) if len(values) > WIDTH else 0
        _repeat_some(values, start, first - start * times, times, results, first)


VERSIONS: dict[Any, Any] = {
    primitives.call: _call,
    primitives.atomic_read: _atomic_read,
    primitives.atomic_add: _atomic_update("add"),
    primitives.atomic_write: _atomic_update("xchg"),
    primitives.flush_denormals: _flush_denormals,
    primitives.restore_denormals: _restore_denormals,
    kernels.peak: _peak,
    kernels.prefetch: _prefetch,
    kernels.where: _where,
    kernels.list_nonzero: _list_nonzero,
}
UNCHECKED_VERSIONS: dict[Any, Any] = {
    kernels.lanes: _lanes,
    kernels.total: _total,
    kernels.dot: _dot,
    kernels.means: _means,
    kernels.repeat: _repeat,
}
"""These run into the room after an array, which a check of indices would not allow."""
