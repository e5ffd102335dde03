"""Compiled forms of the few helpers whose Python definitions Numba cannot make fast.

The definitions in `neurosim.kernels` and `steps` say what each does, and run in a debugger.
"""

import platform
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic

from neurosim import kernels
from neurosim.build import steps

intrinsic: Any = numba_intrinsic  # its wrappers drop the first argument, which types cannot say

BYTE, HALF_WORD, WORD, REAL = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()
BYTES, HALF_WORDS, REALS = (ir.VectorType(kind, 8) for kind in (BYTE, HALF_WORD, REAL))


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

    def repeated(self, number: Any) -> Any:
        first = self.builder.trunc(number, HALF_WORD)
        vector = self.builder.insert_element(HALF_WORDS(None), first, WORD(0))
        return self.builder.shuffle_vector(vector, vector, HALF_WORDS(None))

    def eight(self, argument: int, index: Any, count: Any) -> Any:
        """Load eight float32 values, with 0 in place of all but the first `count`."""
        loaded = self.builder.load(self.element(argument, index, REALS), align=4)
        inside = self.builder.icmp_signed("<", HALF_WORDS(list(range(8))), self.repeated(count))
        return self.builder.select(inside, loaded, REALS(None))

    def llvm(self, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
        kind = ir.FunctionType(result, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments, **flags)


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
def _list_eight(typing: Any, values: Any, first: Any, left: Any, positions: Any, count: Any) -> Any:
    """Append the places of the non-zero ones among eight values, with no branch."""

    def emit(call: _Call, builder: Any, _: Any, first: Any, left: Any, __: Any, count: Any) -> Any:
        found = builder.fcmp_unordered("!=", call.eight(0, first, left), REALS(None))
        mask = builder.zext(builder.bitcast(found, BYTE), WORD)
        table = call.context.insert_const_bytes(builder.module, _SET_BITS, "set_bits")
        row = builder.load(builder.gep(builder.bitcast(table, BYTES.as_pointer()), [mask]), align=1)
        places = builder.add(builder.zext(row, HALF_WORDS), call.repeated(first))
        builder.store(places, call.element(3, count, HALF_WORDS), align=4)
        return builder.add(count, builder.ctpop(mask))

    return types.int64(values, types.int64, types.int64, positions, types.int64), _generator(emit)


@intrinsic
def _sum_eight(typing: Any, values: Any, size: Any, sums: Any, first: Any, last: Any) -> Any:
    """Sum eight runs of at most eight values, by adding neighbours in three rounds."""

    def emit(call: _Call, builder: Any, _: Any, size: Any, __: Any, first: Any, last: Any) -> Any:
        runs = (call.llvm("smin.i64", WORD, builder.add(first, WORD(i)), last) for i in range(8))
        rows = [call.eight(0, builder.mul(run, size), size) for run in runs]
        in_halves = [0, 2, 8, 10, 4, 6, 12, 14], 1
        for lanes, gap in (in_halves, in_halves, ([0, 1, 2, 3, 8, 9, 10, 11], 4)):
            picks = HALF_WORDS(lanes), HALF_WORDS([lane + gap for lane in lanes])
            rows = [
                builder.fadd(*(builder.shuffle_vector(left, right, pick) for pick in picks))
                for left, right in zip(rows[::2], rows[1::2], strict=True)
            ]
        builder.store(rows[0], call.element(2, first, REALS), align=4)
        return first

    return types.int64(values, types.int64, sums, types.int64, types.int64), _generator(emit)


_ROUND_UP = kernels.LANES - 1


def _lanes(count: int) -> range:
    return range((count + _ROUND_UP) & ~_ROUND_UP)


def _list_nonzero(values: Any, positions: Any) -> int:
    count = 0
    for first in range(0, len(values), 8):
        count = _list_eight(values, first, len(values) - first, positions, count)
    return count


def _short_totals(values: Any, size: int, sums: Any) -> None:
    for first in range(0, len(sums), 8):
        _sum_eight(values, size, sums, first, len(sums) - 1)


INTRINSICS: dict[Any, Any] = {
    steps.call: _call,
    steps.atomic_read: _atomic_read,
    steps.atomic_add: _atomic_update("add"),
    steps.atomic_write: _atomic_update("xchg"),
    steps.flush_denormals: _flush_denormals,
    steps.restore_denormals: _restore_denormals,
    kernels.peak: _peak,
    kernels.where: _where,
}
VECTOR_VERSIONS: dict[Any, Any] = {
    kernels.list_nonzero: _list_nonzero,
    kernels.short_totals: _short_totals,
}
UNCHECKED_VERSIONS: dict[Any, Any] = {kernels.lanes: _lanes}
"""These run into the room after an array, which a check of indices would not allow."""
