"""Compiled forms of the helpers that work on whole vectors, and run into the room after an array.

Their sums have one order on every CPU.
"""

import functools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from neurosim import kernels
from neurosim.compiler.emitting import (
    BYTES,
    HALF_WORD,
    HALF_WORDS,
    REAL,
    WIDTH,
    WORD,
    Call,
    generator,
    intrinsic,
    numbers,
)

_SET_BITS = np.array(
    [np.argsort([not mask >> bit & 1 for bit in range(8)], stable=True) for mask in range(256)],
    np.uint8,
).tobytes()
"""For each byte, the places of its set bits, then filler."""


@intrinsic
def _list_some(typing: Any, values: Any, first: Any, left: Any, positions: Any, count: Any) -> Any:
    """Append the places of the non-zero ones among a vector of values, with no branch."""

    def emit(call: Call, builder: Any, _: Any, first: Any, left: Any, __: Any, count: Any) -> Any:
        loaded = call.vector(0, first, left, WIDTH)
        found = builder.fcmp_unordered("!=", loaded, loaded.type(None))
        mask = builder.zext(builder.bitcast(found, ir.IntType(WIDTH)), WORD)
        if WIDTH == 16:
            every = builder.add(numbers(range(16)), call.repeated(first, 16))
            places = call.llvm("x86.avx512.mask.compress.v16i32", every.type, every, every, found)
        else:
            table = call.context.insert_const_bytes(builder.module, _SET_BITS, "set_bits")
            row = builder.gep(builder.bitcast(table, BYTES.as_pointer()), [mask])
            offsets = builder.zext(builder.load(row, align=1), HALF_WORDS)
            places = builder.add(offsets, call.repeated(first, 8))
        builder.store(places, call.element(3, count, places.type), align=4)
        return builder.add(count, builder.ctpop(mask))

    return types.int64(values, types.int64, types.int64, positions, types.int64), generator(emit)


def _sum(call: Call, count: Any, starts: dict[int, Any]) -> Any:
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
        picks = numbers(range(half)), numbers(range(half, 2 * half))
        sums = builder.fadd(*(builder.shuffle_vector(sums, sums, pick) for pick in picks))
    return builder.extract_element(sums, WORD(0))


@intrinsic
def _sum_from(typing: Any, values: Any, first: Any, count: Any) -> Any:
    signature = types.float32(values, types.int64, types.int64)
    assert values.dtype == types.float32
    return signature, generator(lambda call, _, __, first, count: _sum(call, count, {0: first}))


@intrinsic
def _dot(typing: Any, values: Any, weights: Any, first: Any, count: Any) -> Any:
    def emit(call: Call, *arguments: Any) -> Any:
        return _sum(call, arguments[-1], {0: WORD(0), 1: arguments[-2]})

    assert values.dtype == weights.dtype == types.float32
    return types.float32(values, weights, types.int64, types.int64), generator(emit)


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

    def emit(call: Call, builder: Any, _: Any, size: Any, __: Any, first: Any, last: Any) -> Any:
        halves = []
        for start in range(0, WIDTH, 8):
            runs = (builder.add(first, WORD(start + i)) for i in range(8))
            runs = (call.llvm("smin.i64", WORD, run, last) for run in runs)
            rows = [call.vector(0, builder.mul(run, size), size, 8) for run in runs]
            in_halves = [0, 2, 8, 10, 4, 6, 12, 14], 1
            for lanes, gap in (in_halves, in_halves, ([0, 1, 2, 3, 8, 9, 10, 11], 4)):
                picks = numbers(lanes), numbers(lane + gap for lane in lanes)
                rows = [
                    builder.fadd(*(builder.shuffle_vector(left, right, pick) for pick in picks))
                    for left, right in zip(rows[::2], rows[1::2], strict=True)
                ]
            halves += rows
        sums = builder.shuffle_vector(halves[0], halves[-1], numbers(range(WIDTH)))
        share = call.repeated(builder.fdiv(REAL(1), builder.sitofp(size, REAL)), WIDTH)
        builder.store(builder.fmul(sums, share), call.element(2, first, sums.type), align=4)
        return first

    return types.int64(values, types.int64, results, types.int64, types.int64), generator(emit)


@intrinsic
def _repeat_some(
    typing: Any, values: Any, start: Any, skip: Any, times: Any, results: Any, first: Any
) -> Any:
    """Fill a vector of results from `values[start:]`, each so many times, less the first `skip`."""

    def emit(
        call: Call, builder: Any, _: Any, start: Any, skip: Any, times: Any, *rest: Any
    ) -> Any:
        kind = ir.VectorType(REAL, WIDTH)
        middles = builder.fadd(
            kind([n + 0.5 for n in range(WIDTH)]), call.repeated(builder.sitofp(skip, REAL), WIDTH)
        )
        share = call.repeated(builder.fdiv(REAL(1), builder.sitofp(times, REAL)), WIDTH)
        places = builder.fptosi(builder.fmul(middles, share), ir.VectorType(HALF_WORD, WIDTH))
        places = builder.and_(places, numbers([WIDTH - 1] * WIDTH))
        loaded = builder.load(call.element(0, start, kind), align=4)
        builder.store(_picked(builder, loaded, places), call.element(4, rest[-1], kind), align=4)
        return start

    wholes = [types.int64] * 3
    return types.int64(values, *wholes, results, types.int64), generator(emit)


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


LISTING: dict[Any, Any] = {kernels.list_nonzero: _list_nonzero}
UNCHECKED_VERSIONS: dict[Any, Any] = {
    kernels.lanes: _lanes,
    kernels.total: _total,
    kernels.dot: _dot,
    kernels.means: _means,
    kernels.repeat: _repeat,
}
"""A check of indices would not allow these."""
