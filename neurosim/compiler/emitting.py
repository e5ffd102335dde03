"""Types and steps that the writers of LLVM instructions share."""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic

from neurosim.compiler import processor

intrinsic: Any = numba_intrinsic  # its wrappers drop the first argument, which types cannot say

BYTE, HALF_WORD, WORD, REAL = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.FloatType()
BYTES, HALF_WORDS = ir.VectorType(BYTE, 8), ir.VectorType(HALF_WORD, 8)
WIDTH = 16 if processor.has_wide_vectors() else 8


class Call:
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
        return self.builder.shuffle_vector(vector, vector, numbers([0] * width))

    def vector(self, argument: int, index: Any, count: Any, width: int) -> Any:
        """Load `width` float32 values, with 0 in place of all but the first `count`."""
        kind = ir.VectorType(REAL, width)
        loaded = self.builder.load(self.element(argument, index, kind), align=4)
        inside = self.builder.icmp_signed("<", numbers(range(width)), self.repeated(count, width))
        return self.builder.select(inside, loaded, kind(None))

    def llvm(self, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
        kind = ir.FunctionType(result, [each.type for each in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments, **flags)


def numbers(values: Iterable[int]) -> Any:
    return ir.VectorType(HALF_WORD, len(values := list(values)))(values)


def generator(emit: Any) -> Any:
    return lambda context, builder, signature, arguments: emit(
        Call(context, builder, signature, arguments), builder, *arguments
    )
