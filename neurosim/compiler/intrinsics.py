"""Compiled forms of the few helpers whose Python definitions Numba cannot make fast.

The definitions in `neurosim.kernels` and `primitives` say what each does, and run in a debugger.
"""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from neurosim import kernels
from neurosim.compiler import primitives, vectors
from neurosim.compiler.emitting import BYTE, HALF_WORD, REAL, WORD, Call, generator, intrinsic


@intrinsic
def _call(typing: Any, table: Any, row: Any) -> Any:
    def emit(call: Call, builder: Any, _: Any, row: Any) -> Any:
        first = builder.shl(row, WORD(1))
        address, frame = (
            builder.load(call.element(0, builder.add(first, WORD(i)))) for i in (0, 1)
        )
        return builder.call(
            builder.inttoptr(address, ir.FunctionType(WORD, [WORD]).as_pointer()), [frame]
        )

    return types.int64(table, types.int64), generator(emit)


@intrinsic
def _where(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    kind = typing.unify_types(if_true, if_false)
    return kind(types.boolean, kind, kind), lambda _, builder, __, values: builder.select(*values)


@intrinsic
def _peak(typing: Any, so_far: Any, value: Any) -> Any:
    def emit(call: Call, _: Any, *pair: Any) -> Any:
        return call.llvm("maxnum.f32", REAL, *pair, fastmath=["nnan", "nsz"])

    return types.float32(types.float32, types.float32), generator(emit)


@intrinsic
def _prefetch(typing: Any, values: Any, first: Any, end: Any) -> Any:
    def emit(call: Call, builder: Any, _: Any, first: Any, end: Any) -> Any:
        line = WORD(64 * 8 // values.dtype.bitwidth)
        with cgutils.for_range_slice(builder, first, end, line) as (index, _):
            to_second_cache = HALF_WORD(0), HALF_WORD(2), HALF_WORD(1)
            call.llvm("prefetch.p0", ir.VoidType(), call.element(0, index, BYTE), *to_second_cache)
        return call.context.get_dummy_value()

    return types.none(values, types.int64, types.int64), generator(emit)


@intrinsic
def _atomic_read(typing: Any, words: Any, index: Any) -> Any:
    def emit(call: Call, builder: Any, _: Any, index: Any) -> Any:
        return builder.load_atomic(call.element(0, index), "seq_cst", 8)

    return types.int64(words, types.int64), generator(emit)


def _atomic_update(operation: str) -> Any:
    def emit(call: Call, builder: Any, _: Any, index: Any, value: Any) -> Any:
        return builder.atomic_rmw(operation, call.element(0, index), value, "seq_cst")

    def update(typing: Any, words: Any, index: Any, value: Any) -> Any:
        return types.int64(words, types.int64, types.int64), generator(emit)

    return intrinsic(update)


def _control_register(call: Call, instruction: str, value: Any) -> Any:
    """Load or store x86's MXCSR. Other CPUs handle denormal numbers at full speed."""
    slot = cgutils.alloca_once_value(call.builder, value)
    if platform.machine().lower() in ("x86_64", "amd64"):
        call.llvm(f"x86.sse.{instruction}", ir.VoidType(), slot)
    return call.builder.load(slot)


@intrinsic
def _flush_denormals(typing: Any) -> Any:
    def emit(call: Call, builder: Any) -> Any:
        before = _control_register(call, "stmxcsr", HALF_WORD(0))
        _control_register(call, "ldmxcsr", builder.or_(before, HALF_WORD(0x8040)))
        return before

    return types.int32(), generator(emit)


@intrinsic
def _restore_denormals(typing: Any, setting: Any) -> Any:
    return types.int32(types.int32), generator(
        lambda call, _, setting: _control_register(call, "ldmxcsr", setting)
    )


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
    **vectors.LISTING,
}
