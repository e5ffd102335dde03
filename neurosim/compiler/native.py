"""Has Numba lower a kernel to LLVM's language. It leans on Numba's internals.

Numba is kept from optimising and from making machine code, which would take most of the time.
"""

import collections
import contextlib
import functools
import gc
import itertools
import linecache
import re
import types as python_types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir as llvm_ir
from numba import types
from numba.core import codegen, compiler, compiler_lock, compiler_machinery, ir, registry
from numba.core.typed_passes import AnnotateTypes
from numba.core.untyped_passes import LiteralPropagationSubPipelinePass
from numba.np import arrayobj

from neurosim.compiler import source
from neurosim.compiler.emitting import HALF_WORD, WORD
from neurosim.compiler.intrinsics import VERSIONS
from neurosim.compiler.vectors import UNCHECKED_VERSIONS
from neurosim.errors import ValidationError

OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "_nrt": False,  # no allocation, hence no reference counts
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_FORBIDDEN = {
    "missing Environment": "needs the Python interpreter, as `print` does. Record a variable "
    "instead, or run the kernel as plain Python with NUMBA_DISABLE_JIT=1.",
    "_random_state(": "draws random numbers that no seed controls. Declare `stream = "
    "random_stream()`, and call `kernels.uniform(self.stream)` or `kernels.normal(self.stream)`.",
}
"""By a trace that it leaves in the compiled code: what would hang, or never repeat."""


def lowered(
    function: source.Function, layout: Any, distinct: bool, checked: bool, name: str, label: str
) -> llvm.ModuleRef:
    """Return a module with the function `name(frame) -> 1, or 0 if the kernel raised`."""
    pipeline = _DistinctArrays if distinct else _Lowering
    with compiler_lock.global_compiler_lock, _adapted():
        try:
            body = _jit(source.read(function), pipeline, checked, inline=False)
            body.compile(tuple(_type_of(item) for _, item in _nested(layout, ())))
            (compiled,) = body.overloads.values()
            assembly = _with_entry(compiled, layout, name)
        except Exception as error:  # Numba has no one kind for this
            raise ValidationError(refusal(function, label, error)) from error
    for trace, advice in _FORBIDDEN.items():
        if trace in assembly:
            raise ValidationError(f"The kernel {label} {advice}")
    return llvm.parse_assembly(assembly.replace("{ noinline }", "{ nounwind }"))


def refusal(function: source.Function, label: str, error: Exception) -> str:
    return (
        f"The kernel {label} does not compile{_place(function, str(error))}\nA kernel is "
        "loops and arithmetic on single elements. It cannot make new arrays, use text, or "
        "call a method or itself. To run it as plain Python, set NUMBA_DISABLE_JIT=1."
    )


def _place(function: source.Function, message: str) -> str:
    """Pick the innermost line of the kernel's file out of Numba's long message."""
    path = function.__code__.co_filename
    lines = re.findall(rf'{re.escape(Path(path).name)}(?:", line | \()(\d+)', message)
    if not lines:
        return "."
    return f", at {path}, line {lines[0]}:\n    {linecache.getline(path, int(lines[0])).strip()}"


def _with_entry(body: Any, layout: Any, name: str) -> str:
    context = body.target_context
    module = context.create_module(name)
    entry = llvm_ir.Function(module, llvm_ir.FunctionType(WORD, [WORD.as_pointer()]), name)
    builder = llvm_ir.IRBuilder(entry.append_basic_block())
    frame = _FrameReader(context, builder, entry.args[0])
    status, _ = context.call_conv.call_function(
        builder,
        context.declare_function(module, body.fndesc),
        body.signature.return_type,
        body.signature.args,
        frame.arguments(layout),
    )
    builder.ret(builder.zext(builder.not_(status.is_error), WORD))
    library = _Library(context.codegen(), name)
    library.add_ir_module(module)
    library.add_linking_library(body.library)
    library.finalize()
    return library.get_llvm_str()


def provide_runtime() -> None:
    """Register the C functions through which compiled code raises an exception."""
    with compiler_lock.global_compiler_lock:
        registry.cpu_target.target_context.refresh()


@contextlib.contextmanager
def _adapted() -> Iterator[None]:
    """Change two habits of Numba's, for as long as one kernel is compiled."""
    provide_runtime()
    kind = type(registry.cpu_target.target_context)
    usual_constant, usual_index = kind.make_constant_array, arrayobj.fix_integer_index

    def copied_in(context: Any, *arguments: Any) -> Any:
        """It would note the address of a large array, which another process cannot use."""
        return usual_constant(context.subtarget(allow_dynamic_globals=False), *arguments)

    def from_the_start(context: Any, builder: Any, kind: Any, index: Any, size: Any) -> Any:
        """No built-in kernel counts from the end, and allowing for that slows its loops."""
        if context.enable_boundscheck or not isinstance(context.active_code_library, _Library):
            return usual_index(context, builder, kind, index, size)
        return context.cast(builder, index, kind, types.intp)

    kind.make_constant_array, arrayobj.fix_integer_index = copied_in, from_the_start
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # it makes objects by the million, and few are garbage
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        kind.make_constant_array, arrayobj.fix_integer_index = usual_constant, usual_index


class _Library(codegen.JITCodeLibrary):
    """Only links."""

    def _optimize_functions(self, module: llvm.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _NarrowLiterals(compiler_machinery.FunctionPass):
    """Makes `1 - 0.5 * x` float32 where x is, as in NumPy. Numba alone would widen it."""

    _name = "neurosim_narrow_literals"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                if isinstance(assignment.value, ir.Const | ir.Global | ir.FreeVar):
                    value = assignment.value.value
                    if type(value) is float and not (
                        0 < abs(value) < 1e-37 or 1e38 < abs(value) < np.inf
                    ):
                        assignment.value = ir.Const(np.float32(value), assignment.loc)
                    elif type(value) is int and abs(value) < 2**15:
                        assignment.value = ir.Const(np.int16(value), assignment.loc)
        return True


class _Lowering(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_NarrowLiterals, LiteralPropagationSubPipelinePass)
        pipeline.passes = [each for each in pipeline.passes if each[0] is not AnnotateTypes]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: source.Function) -> Any:
        context = self.state.targetctx
        self.state.library = _Library(context.codegen(), function.__name__)
        self.state.flags.no_compile, self.state.type_annotation = True, None
        result = super().compile_extra(function)
        handle = [None].append  # callers find a function by any built-in method of its own
        context.insert_user_function(handle, result.fndesc, [result.library])
        return result._replace(entry_point=handle)


class _DistinctArrays(_Lowering):
    def define_pipelines(self) -> list[Any]:
        self.state.flags.noalias = True
        return super().define_pipelines()


_helpers: dict[tuple[str, bool], Any] = {}


def _jit(original: source.Source, pipeline: Any, checked: bool, inline: bool) -> Any:
    """Compile a copy of the function, in which each helper that it calls is compiled too."""
    function, values = original.function, original.outside
    scope: dict[str, Any] = {"__name__": function.__module__, "__builtins__": __builtins__}
    for path, value in values.items():  # a module comes before its members
        if any(other.startswith(f"{path}.") for other in values):
            value = python_types.ModuleType(value.__name__)
        parent, _, member = path.rpartition(".")
        scope[path] = _helper(value, checked) if source.is_helper(value) else value
        if parent:
            setattr(scope[parent], member, scope[path])
    code = function.__code__
    cells = tuple(python_types.CellType(scope[name]) for name in code.co_freevars)
    copy = python_types.FunctionType(code, scope, None, original.defaults, cells)
    options: Any = OPTIONS | {"boundscheck": checked, "forceinline": inline}
    return numba.njit(pipeline_class=pipeline, **options)(copy)


def _helper(function: source.Function, checked: bool) -> Any:
    version = (VERSIONS if checked else VERSIONS | UNCHECKED_VERSIONS).get(function, function)
    if not source.is_helper(version):
        return version  # an intrinsic
    code = source.read(version)
    if (code.digest, checked) not in _helpers:
        _helpers[code.digest, checked] = _jit(code, _Lowering, checked, inline=True)
    return _helpers[code.digest, checked]


class _FrameReader:
    """Reads a frame, as `steps.Step` packed it, into typed arguments."""

    def __init__(self, context: Any, builder: Any, frame: Any) -> None:
        self._context, self._builder, self._frame = context, builder, frame
        self._positions = itertools.count()

    def _next(self, kind: Any) -> Any:
        place = self._builder.gep(self._frame, [WORD(next(self._positions))])
        return self._builder.load(self._builder.bitcast(place, kind.as_pointer()))

    def _count(self) -> Any:
        """Half a word cannot be negative, so an index built on it needs no wrap-around."""
        return self._builder.zext(self._next(HALF_WORD), WORD)

    def arguments(self, layout: Any) -> list[Any]:
        leaves = {path: self.read(item) for path, item in layout if item[0] != "group"}

        def built(path: Any, item: Any) -> Any:
            if item[0] != "group":
                return leaves[path]
            members = [built((*path, name), member) for name, member in item[1]]
            return self._context.make_tuple(self._builder, _type_of(item), members)

        return [built((name,), item) for name, item in _nested(layout, ())]

    def read(self, item: Any) -> Any:
        context, builder, kind = self._context, self._builder, _type_of(item)
        match item:
            case ("several", members):
                return context.make_tuple(builder, kind, [self.read(each) for each in members])
            case ("switch", value):
                return context.get_constant(kind, value)
            case ("count",):
                return self._count()
            case ("integer",):
                return self._next(WORD)
            case ("real",):
                return self._next(llvm_ir.FloatType())
            case ("array", _, 0):
                pointer = self._next(context.get_data_type(kind).as_pointer())
                return context.unpack_value(builder, kind, pointer)
        array = context.make_array(kind)(context, builder)
        data, shape = self._next(array.data.type), [self._count() for _ in range(kind.ndim)]
        strides = [WORD(np.dtype(item[1]).itemsize)]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        arrayobj.populate_array(array, data, shape, strides, strides[-1], meminfo=None)
        return array._getvalue()


def _nested(layout: Any, group: Any) -> tuple[Any, ...]:
    """Return the names and items of a group's members, each group with its own inside it."""
    return tuple(
        (path[-1], ("group", _nested(layout, path)) if item[0] == "group" else item)
        for path, item in layout
        if path[:-1] == group
    )


@functools.cache
def _type_of(item: Any) -> Any:
    if item[0] == "group":
        names = collections.namedtuple("View", [name for name, _ in item[1]])  # type: ignore[misc]
        return types.NamedTuple([_type_of(each) for _, each in item[1]], names)
    if item[0] == "several":
        return types.BaseTuple.from_types([_type_of(each) for each in item[1]])
    if item[0] == "array":
        element = numba.from_dtype(np.dtype(item[1]))
        return types.Array(element, item[2], "C") if item[2] else element
    return {"switch": types.boolean, "real": types.float32}.get(item[0], types.int64)
